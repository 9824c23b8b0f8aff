//! Follows one turn, and credits it with what its file tools write and what changes while its commands run.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    path::{Path, PathBuf},
};

use super::{
    Error, RecordingId, Snapshots, Stop, Unsaved, collect, compare, disk,
    model::{Author, Change, Changes, Head, Item, Step},
    pulse::Pulse,
    recovery,
    root::{Root, Update},
    scan::{Pass, budget},
    stamp,
    vault::Vault,
};

/// The time of one turn. If it is dropped unfinished, it ends as if by a crash.
pub struct Recording {
    snapshots: Snapshots,
    id: RecordingId,
    pulse: Pulse,
    /// Empty before the first command: file tools say what they change, and need no scan.
    roots: Vec<Root>,
    /// Subagents run commands side by side.
    commands: usize,
    /// Since when changes count as a command's. It outlasts the command if they could not be stored.
    running_since: Option<i64>,
    /// What the paths held that a file tool is now writing, and since when it has been.
    touched: BTreeMap<PathBuf, Item>,
    touched_since: i64,
    /// What file tools have put in each path since the last scan.
    written: HashMap<PathBuf, Item>,
    head: Option<Head>,
    unsaved: Unsaved,
}

impl Recording {
    pub(super) fn begin(snapshots: &Snapshots, vault: Vault) -> Result<Self, Error> {
        let id = RecordingId(super::now());
        vault.execute("INSERT INTO recordings (id) VALUES (?1)", [id.0])?;
        let label = snapshots.folder.join(collect::LABEL);
        if !label.exists() {
            fs::write(&label, snapshots.workspace.as_os_str().as_encoded_bytes())
                .map_err(Error::io(&label))?;
        }
        let path = id.pulse_file(&snapshots.folder);
        let pulse = Pulse::start(&path).map_err(Error::io(&path))?;
        vault.commit()?;
        let (snapshots, head) = (snapshots.clone(), snapshots.head());
        let (roots, commands, running_since, touched, touched_since, written, unsaved) = Default::default();
        Ok(Self {
            snapshots,
            id,
            pulse,
            roots,
            commands,
            running_since,
            touched,
            touched_since,
            written,
            head,
            unsaved,
        })
    }

    pub fn id(&self) -> RecordingId {
        self.id
    }

    /// Saves all that a command could destroy, and returns what it could not save. After an error, no command counts
    /// as running. `may_write_git` says that the command could remove objects from the repository.
    pub fn before_command(
        &mut self,
        may_write_git: bool,
        stop: impl Fn() -> bool + Sync,
    ) -> Result<Unsaved, Error> {
        if self.roots.is_empty() {
            self.roots =
                self.snapshots.roots()?.into_iter().map(|path| Root::watched(path.to_owned())).collect();
        }
        match self.sync(&stop) {
            Err(Error::Damaged) => self.start_afresh(&stop)?,
            synced => synced?,
        }
        // The user may have saved a file while that scan was under way.
        if may_write_git && !self.pin_git() || self.roots.iter().all(Root::is_watched) {
            self.sync(&stop)?;
        }
        let unsaved = self.unsaved()?;
        self.set_running(self.running_since.or(Some(super::now())))?;
        self.commands += 1;
        Ok(unsaved)
    }

    /// Stores what the command has changed.
    pub fn after_command(&mut self, may_write_git: bool) -> Result<(), Error> {
        self.commands = self.commands.saturating_sub(1);
        self.sync(&|| false)?;
        if may_write_git {
            self.note_switch()?;
        }
        if self.commands == 0 { self.set_running(None) } else { Ok(()) }
    }

    /// Saves a real path that a file tool is about to change, also outside the covered folders.
    pub fn before_write(&mut self, path: &Path) -> Result<(), Error> {
        if !self.snapshots.reaches(path) {
            return Ok(());
        }
        if self.running_since.is_some() {
            self.sync(&|| false)?;
        }
        if self.touched.is_empty() {
            self.touched_since = super::now();
        }
        let vault = Vault::open(&self.snapshots.folder, &|| false)?;
        let mut found = Vec::new();
        for path in path.ancestors().skip(1).take_while(|folder| !folder.exists()).chain([path]) {
            let item = disk::inspect(&vault, path, self.snapshots.limits.displaced)?;
            if item.gap().is_some() {
                return Err(Error::CannotCopy(path.to_owned()));
            }
            vault.put_touched(self.id, path, &item)?;
            found.push((path.to_owned(), item));
        }
        vault.commit()?;
        found.into_iter().for_each(|(path, item)| _ = self.touched.entry(path).or_insert(item));
        Ok(())
    }

    /// Stores what has been written since [`before_write`](Self::before_write).
    pub fn after_writes(&mut self) -> Result<(), Error> {
        if self.touched.is_empty() {
            return Ok(());
        }
        let vault = Vault::open(&self.snapshots.folder, &|| false)?;
        let changes = recovery::written(&self.snapshots, &vault, &self.touched)?;
        let written: Vec<_> =
            changes.iter().map(|change| (change.path().to_owned(), change.to.clone())).collect();
        vault.put_step(&self.step(self.touched_since, changes.into(), &self.head))?;
        vault.execute("DELETE FROM touched WHERE recording = ?1", [self.id.0])?;
        vault.commit()?;
        self.touched.clear();
        self.written.extend(written);
        Ok(())
    }

    pub fn finish(mut self) -> Result<(), Error> {
        self.after_writes()?;
        if self.running_since.is_some() {
            self.sync(&|| false)?;
        }
        let vault = Vault::open(&self.snapshots.folder, &|| false)?;
        recovery::close(vault, self.id)
    }

    /// Brings the baselines up to date. What differs is the turn's if a command is running, and else only kept.
    fn sync(&mut self, stop: Stop) -> Result<(), Error> {
        let due: Vec<_> =
            (0..self.roots.len()).filter(|&index| self.roots[index].may_have_changed()).collect();
        if due.is_empty() {
            return Ok(());
        }
        let vault = Vault::open(&self.snapshots.folder, stop)?;
        let (mut head, mut updates) = (self.head.clone(), Vec::new());
        for &index in &due {
            let root = &self.roots[index];
            let mut update = root.scan(&self.snapshots, &vault, stop)?;
            update.store(&self.snapshots, &vault, self.id)?;
            self.store_changes(&vault, root, &mut update, &mut head)?;
            updates.push(update);
        }
        vault.commit()?;
        self.head = head;
        self.written.clear();
        for (index, update) in due.into_iter().zip(updates) {
            let is_turns = self.running_since.is_some() && self.roots[index].pass == Pass::Later;
            self.roots[index].accept(&update);
            self.add_unsaved(update.scanned.unsaved, is_turns);
        }
        Ok(())
    }

    fn store_changes(
        &self,
        vault: &Vault,
        root: &Root,
        update: &mut Update,
        head: &mut Option<Head>,
    ) -> Result<(), Error> {
        let mut changes = self.without_file_tools(std::mem::take(&mut update.changes));
        if !changes.is_empty() && root.baseline.is_some() {
            *head = self.snapshots.head();
        }
        let Some(began) = self.running_since.filter(|_| root.baseline.is_some()) else {
            changes.retain(|change| change.from.is_saved());
            return if changes.is_empty() {
                Ok(())
            } else {
                vault.put_step(&Step::new(Author::Unknown, update.since, changes))
            };
        };
        root.copy_from_git(&self.snapshots, vault, self.id, &mut changes)?;
        if changes.is_empty() {
            return Ok(());
        }
        let gaps = compare::moved_in(&changes, self.id.0);
        vault.put_step(&self.step(began, Changes { gaps, ..changes.into() }, head))
    }

    /// A scan also finds what file tools wrote, which has steps of its own.
    fn without_file_tools(&self, mut changes: Vec<Change>) -> Vec<Change> {
        changes.retain_mut(|change| match self.written.get(change.path()) {
            _ if self.touched.contains_key(change.path()) => false,
            Some(written) => {
                change.from = written.clone();
                change.from != change.to
            }
            None => true,
        });
        changes
    }

    fn step(&self, began: i64, changes: Changes, after: &Option<Head>) -> Step {
        let heads = self.head.clone().zip(after.clone()).map(<[Head; 2]>::from);
        Step { heads, ..Step::new(Author::Turn(self.id), began, changes) }
    }

    /// Starting a new branch changes no file, so no scan notices it.
    fn note_switch(&mut self) -> Result<(), Error> {
        let head = self.snapshots.head();
        if head != self.head {
            let vault = Vault::open(&self.snapshots.folder, &|| false)?;
            vault.put_step(&self.step(super::now(), Changes::default(), &head))?;
            vault.commit()?;
            self.head = head;
        }
        Ok(())
    }

    /// Returns false if the files that git holds have to be copied after all.
    fn pin_git(&mut self) -> bool {
        for root in self.roots.iter_mut().filter(|root| root.relies_on_git) {
            let pinned = root.pinned(&self.snapshots.folder, self.id);
            if self.snapshots.git(&root.path).is_some_and(|git| git.pin(&pinned).is_ok()) {
                root.relies_on_git = false;
            } else {
                root.pass = Pass::WithoutGit;
            }
        }
        self.roots.iter().all(|root| !root.relies_on_git)
    }

    fn start_afresh(&mut self, stop: Stop) -> Result<(), Error> {
        let vault = self.snapshots.replace_damaged(stop)?;
        vault.execute("INSERT INTO recordings (id) VALUES (?1)", [self.id.0])?;
        vault.commit()?;
        self.roots.iter_mut().for_each(|root| *root = Root::watched(root.path.clone()));
        self.sync(stop)
    }

    /// The turn may go on changing what it has made itself, however large.
    fn add_unsaved(&mut self, found: Unsaved, is_turns: bool) {
        let is_others = |path: &PathBuf| !is_turns || stamp::was_made_before(path, self.id.0);
        self.unsaved.files.extend(found.files.into_iter().filter(is_others));
        self.unsaved.repositories.extend(found.repositories.into_iter().filter(is_others));
    }

    fn unsaved(&mut self) -> Result<Unsaved, Error> {
        let Unsaved { files, repositories } = &mut self.unsaved;
        budget::gather(&self.snapshots.workspace, files);
        files.retain(|path| path.symlink_metadata().is_ok());
        repositories.retain(|path| path.symlink_metadata().is_ok());
        let holds_a_root = |path: &PathBuf| self.roots.iter().any(|root| root.path.starts_with(path));
        if files.len().max(repositories.len()) > budget::MAX_GUARDED || files.iter().any(holds_a_root) {
            return Err(Error::TooLarge(self.snapshots.workspace.clone()));
        }
        Ok(self.unsaved.clone())
    }

    fn set_running(&mut self, since: Option<i64>) -> Result<(), Error> {
        self.pulse.set_running(since).map_err(Error::io(&self.snapshots.folder))?;
        self.running_since = since;
        Ok(())
    }
}
