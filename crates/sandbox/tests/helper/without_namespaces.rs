//! A supervisor for this crate's tests that cannot make namespaces, as in Docker or on Ubuntu 24.04.

fn main() {
    #[cfg(target_os = "linux")]
    refuse_namespaces().expect("a seccomp filter");
    lair_sandbox::run_if_helper();
}

#[cfg(target_os = "linux")]
fn refuse_namespaces() -> Result<(), Box<dyn std::error::Error>> {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

    let (calls, refusal) =
        ([(libc::SYS_unshare, Vec::new())], SeccompAction::Errno(libc::EPERM.unsigned_abs()));
    let filter =
        SeccompFilter::new(calls.into(), SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}
