//! Carries a workspace's snapshots over to the place that it was moved to.

use std::{ffi::OsString, fs, path::Path};

use super::{Error, Snapshots, recovery};

impl Snapshots {
    /// Takes over the recordings of the same workspace at its old path.
    pub fn take_over(&self, old_workspace: &Path) -> Result<(), Error> {
        let old = Self {
            workspace: old_workspace.to_owned(),
            folder: self.all.join(super::folder_name(old_workspace)),
            ..self.clone()
        };
        if !old.exist() || old.folder == self.folder {
            return Ok(());
        }
        let (from, to) = (old.vault()?, self.open_settled(&|| false)?);
        // A turn during which the workspace was moved could not store its last changes, so they are found here.
        recovery::close_dead(&Self { folder: old.folder.clone(), ..self.clone() }, &from)?;
        let relocate = |path: &mut OsString| {
            if let Ok(rest) = Path::new(path).strip_prefix(old_workspace) {
                *path = self.workspace.join(rest).into();
            }
        };
        for mut step in from.steps("true", [])? {
            step.changes.gaps.iter_mut().for_each(|(path, _)| relocate(path));
            step.checkouts.iter_mut().for_each(|checkout| relocate(&mut checkout.top));
            for change in &mut step.changes.changes {
                relocate(&mut change.path);
                // A damaged copy stays missing, and is named when it is wanted.
                let ids = change.from.chunks().iter().chain(change.to.chunks());
                ids.flat_map(|id| from.chunk(id)).try_for_each(|chunk| to.put_chunk(&chunk).map(drop))?;
            }
            to.put_step(&step)?;
        }
        for id in from.all::<i64>("SELECT id FROM recordings", [])? {
            to.execute("INSERT OR IGNORE INTO recordings VALUES (?1, 0)", [id])?;
        }
        to.sync()?;
        fs::remove_dir_all(&old.folder).map_err(Error::io(&old.folder))
    }
}
