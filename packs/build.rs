//! Lists `agents/*.md` for embedding, so that adding an agent takes no Rust.

use std::path::PathBuf;
use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=agents");
    let folder = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("agents");
    let mut rows = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".md")) {
            rows.push(format!("({name:?}, include_str!({path:?}))"));
        }
    }
    rows.sort();
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("agents.rs"), format!("&[{}]", rows.join(",")))?;
    Ok(())
}
