//! The files that lair keeps out of its commits, because they hold secrets.

use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use lair_sandbox::{Policy, Sandbox};
use lair_secrets::{Secrets, is_secret_file};

use crate::{Error, Git, text};

const MAX_READ_BYTES: u64 = 1 << 20;

/// Those of `files` that are secret by name or content, or hold a key from lair's environment. It blocks.
pub(super) fn among<'a>(git: &Git, files: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    let keys = from_environment(git);
    let is_secret = |path: &&Path| {
        start_of(&git.folder().join(path)).is_some_and(|start| {
            is_secret_file(path, &start) || !keys.find(&String::from_utf8_lossy(&start)).is_empty()
        })
    };
    files.filter(is_secret).map(Path::to_owned).collect()
}

fn from_environment(git: &Git) -> Secrets {
    let keys = Secrets::default();
    for (name, value) in git.variables().filter(|(name, _)| lair_sandbox::looks_secret(name)) {
        keys.add_variable(name, value, true);
    }
    keys
}

/// Unstages the files into which a secret has been copied, from the environment or from one of the project's dotenv
/// files, and returns them. A value that is committed already is no secret.
pub(super) async fn unstage_copies(git: &Git) -> Result<Vec<PathBuf>, Error> {
    if git.resolve("HEAD").await?.is_none() {
        return Ok(Vec::new());
    }
    let changed = git.list(&["diff-index", "--cached", "-z", "--name-only", "HEAD"]).await?;
    let (for_search, repository) = (git.clone(), git.common_folder().await?);
    let copies = tokio::task::spawn_blocking(move || copies_in(&for_search, &repository, changed)).await?;
    let mut unstaged = Vec::new();
    for (name, values) in copies {
        let mut patterns = tempfile::NamedTempFile::new().map_err(Error::io("write to", git.folder()))?;
        patterns.write_all(values.join("\n").as_bytes()).map_err(Error::io("write to", git.folder()))?;
        // The values go in a file, since other users can read a command line.
        let search = ["grep", "-ohIF", "-f", &patterns.path().to_string_lossy(), "HEAD"];
        let committed = String::from_utf8_lossy(&git.output(&search).await?.stdout).into_owned();
        if values.iter().any(|value| !committed.contains(value)) {
            git.run(&["reset", "--quiet", "HEAD", "--", &format!(":(literal){name}")]).await?;
            unstaged.push(name.into());
        }
    }
    Ok(unstaged)
}

/// Each of the files that has secrets in it, with those. It blocks.
fn copies_in(git: &Git, repository: &Path, names: Vec<String>) -> Vec<(String, Vec<String>)> {
    let keys = from_environment(git);
    for folder in repository.parent().into_iter().chain([git.folder()]) {
        Sandbox::new(Policy::new(folder)).iter().for_each(|sandbox| keys.search_top(sandbox));
    }
    let secrets_in = |name: String| {
        let start = start_of(&git.folder().join(&name))?;
        let text = String::from_utf8_lossy(&start);
        let values: Vec<_> = keys.find(&text).into_iter().map(|found| text[found.range].to_owned()).collect();
        (!values.is_empty()).then_some((name, values))
    };
    names.into_iter().filter_map(secrets_in).collect()
}

/// `None` for a link, of which git stores only where it leads.
fn start_of(path: &Path) -> Option<Vec<u8>> {
    path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
    // A file that cannot be read is still judged by its name.
    Some(lair_host::files::read_start(path, MAX_READ_BYTES).unwrap_or_default())
}

/// Unstages these files and has git ignore them, so that the user's next `git add` leaves them out too.
pub(super) async fn ignore(git: &Git, files: &[PathBuf]) -> Result<(), Error> {
    if files.is_empty() {
        return Ok(());
    }
    let names: Vec<_> = files.iter().filter_map(|path| path.to_str()).collect();
    git.run(&[&["update-index", "--force-remove", "--"], &names[..]].concat()).await?;
    let info = git.common_folder().await?.join("info");
    let append = || -> io::Result<()> {
        fs::create_dir_all(&info)?;
        let mut exclude = File::options().append(true).create(true).open(info.join("exclude"))?;
        exclude.write_all(b"\n# lair left these out of the first commit, since they hold secrets.\n")?;
        files.iter().try_for_each(|path| exclude.write_all(&ignore_rule(path)))
    };
    append().map_err(Error::io("write to", &info))
}

fn ignore_rule(path: &Path) -> Vec<u8> {
    let escaped = path.as_os_str().as_bytes().iter().flat_map(|byte| match byte {
        b'\n' | b'\r' => vec![b'?'],
        b'*' | b'?' | b'[' | b'\\' | b' ' => vec![b'\\', *byte],
        _ => vec![*byte],
    });
    [b'/'].into_iter().chain(escaped).chain([b'\n']).collect()
}

/// What to tell the user, if any file was left out.
pub(crate) fn note(files: &[PathBuf]) -> Option<String> {
    let names: Vec<_> = files.iter().map(|path| path.display().to_string()).collect();
    (!names.is_empty())
        .then(|| format!("Not committed, since they seem to hold secrets: {}.", text::list(&names)))
}
