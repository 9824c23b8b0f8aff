//! Links a release with `hot-code.ld`, if the linker can read it. docs/performance.md says what that saves.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

const SCRIPT: &str = "hot-code.ld";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={SCRIPT}");
    if var("PROFILE") != "release" || var("CARGO_CFG_TARGET_OS") != "linux" {
        return Ok(());
    }
    // Cargo remembers the argument, and mends only a path in this folder when a checkout has moved.
    let folder = PathBuf::from(var("OUT_DIR"));
    fs::write(folder.join(SCRIPT), fs::read(SCRIPT)?)?;
    let argument = format!("-T{}", folder.join(SCRIPT).display());
    if links_with(&argument, &folder)? {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

/// lld and GNU ld do, gold does not, and only a try tells which linker `cc` runs.
fn links_with(argument: &str, folder: &Path) -> io::Result<bool> {
    fs::write(folder.join("empty.rs"), "fn main() {}")?;
    let mut rustc = Command::new(var("RUSTC"));
    rustc.arg(folder.join("empty.rs")).arg("--out-dir").arg(folder);
    rustc.args(["--target", &var("TARGET"), &format!("-Clink-arg={argument}")]);
    rustc.args(var("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    Ok(rustc.stderr(Stdio::null()).status().is_ok_and(|status| status.success()))
}

fn var(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
