//! Lists `agents/*.md`, `tools/*.toml` and `skills/*/` for embedding, so that adding one takes no Rust.

use std::path::{Path, PathBuf};
use std::{env, error::Error, fs, io};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=skills");
    let (packs, out) = (PathBuf::from(env::var("CARGO_MANIFEST_DIR")?), PathBuf::from(env::var("OUT_DIR")?));

    for (kind, ending) in [("agents", ".md"), ("tools", ".toml")] {
        println!("cargo::rerun-if-changed={kind}");
        let mut rows = String::new();
        for (name, path) in entries(&packs.join(kind))? {
            rows.extend(name.strip_suffix(ending).map(|name| format!("({name:?}, include_str!({path:?})),")));
        }
        fs::write(out.join(format!("{kind}.rs")), format!("&[{rows}]"))?;
    }

    let mut skills = String::new();
    for (name, folder) in entries(&packs.join("skills"))? {
        let text = folder.join("SKILL.md");
        if text.is_file() {
            let files = bundled(&folder, "")?;
            skills +=
                &format!("Skill {{ name: {name:?}, text: include_str!({text:?}), files: &[{files}] }},");
        }
    }
    fs::write(out.join("skills.rs"), format!("&[{skills}]"))?;
    Ok(())
}

fn bundled(folder: &Path, prefix: &str) -> io::Result<String> {
    let mut rows = String::new();
    for (name, path) in entries(folder)? {
        let name = format!("{prefix}{name}");
        if path.is_dir() {
            rows += &bundled(&path, &format!("{name}/"))?;
        } else if name != "SKILL.md" {
            rows += &format!("({name:?}, include_bytes!({path:?})),");
        }
    }
    Ok(rows)
}

/// In order, without hidden files.
fn entries(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        entries.push((entry.file_name().to_string_lossy().into_owned(), entry.path()));
    }
    entries.retain(|(name, _)| !name.starts_with('.'));
    entries.sort();
    Ok(entries)
}
