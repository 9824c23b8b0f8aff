//! Links a release with `hot-code.ld`, if the linker can read it. docs/performance.md says what that saves.

use std::{
    env,
    path::PathBuf,
    process::{Command, Stdio},
};

fn main() {
    println!("cargo::rerun-if-changed=hot-code.ld");
    let script = format!("-T{}/hot-code.ld", var("CARGO_MANIFEST_DIR"));
    if var("PROFILE") == "release" && var("CARGO_CFG_TARGET_OS") == "linux" && links_with(&script) {
        println!("cargo::rustc-link-arg-bins={script}");
    }
}

/// lld and GNU ld do, mold and gold do not, and only a try tells which one `cc` runs.
fn links_with(argument: &str) -> bool {
    let folder = PathBuf::from(var("OUT_DIR"));
    let mut rustc = Command::new(var("RUSTC"));
    rustc.current_dir(&folder).args([
        "empty.rs",
        "--target",
        &var("TARGET"),
        &format!("-Clink-arg={argument}"),
    ]);
    rustc.args(var("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    std::fs::write(folder.join("empty.rs"), "fn main() {}").is_ok()
        && rustc.stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}

fn var(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
