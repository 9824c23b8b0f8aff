//! Follows one turn, and credits it with what its file tools write and what changes while its commands run.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
};

use super::{
    Error, RecordingId, Snapshots, Stop, Unsaved, backup, collect, compare, disk,
    heads::{self, Heads},
    model::{Author, Change, Changes, Checkout, Item, Step},
    pulse::Pulse,
    recovery,
    root::{Root, Update},
    scan::Pass,
    vault::Vault,
};

/// After a pull between two turns, git has the old versions of more files than are worth a copy.
const MAX_COPIED_FOR_OTHERS: usize = 1_000;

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
    writes: Writes,
    heads: Heads,
    unsaved: Unsaved,
}

/// What file tools do.
#[derive(Default)]
struct Writes {
    /// What the paths held that one is writing now, and since when it has been.
    touched: BTreeMap<PathBuf, Item>,
    since: i64,
    /// What they have put in each path that no scan has seen since.
    done: HashMap<PathBuf, Item>,
}

/// What a command can do to a repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitAccess {
    Read,
    /// It may commit and switch branches. If it deletes a repository, that is put back.
    Write,
    /// The user has let it out of the sandbox.
    Any,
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
        // Without it, cleaning only knows less.
        let _ = collect::identity(&snapshots.workspace)
            .map(|it| fs::write(snapshots.folder.join(collect::IDENTITY), it));
        let path = id.pulse_file(&snapshots.folder);
        let pulse = Pulse::start(&path).map_err(Error::io(&path))?;
        vault.commit()?;
        Ok(Self {
            snapshots: snapshots.clone(),
            id,
            pulse,
            roots: Vec::new(),
            commands: 0,
            running_since: None,
            writes: Writes::default(),
            heads: Heads::default(),
            unsaved: Unsaved::default(),
        })
    }

    pub fn id(&self) -> RecordingId {
        self.id
    }

    /// Whether a command has run, so that the whole workspace is saved.
    pub fn has_scanned(&self) -> bool {
        self.roots.iter().any(|root| root.baseline.is_some())
    }

    /// Saves all that a command could destroy, and returns what it could not save. After an error, no command counts
    /// as running.
    pub fn before_command(
        &mut self,
        git: GitAccess,
        stop: impl Fn() -> bool + Sync,
    ) -> Result<Unsaved, Error> {
        self.find_roots()?;
        match self.sync(&stop) {
            Err(Error::Damaged) => self.start_afresh(&stop)?,
            synced => synced?,
        }
        // The user may have saved a file while that scan was under way.
        if git != GitAccess::Read && !self.pin_git() || self.roots.iter().all(Root::is_watched) {
            self.sync(&stop)?;
        }
        self.unsaved
            .fit(&self.snapshots.workspace, &Vec::from_iter(self.roots.iter().map(|root| &*root.path)))?;
        if git != GitAccess::Read {
            self.prepare_repositories(git)?;
        }
        self.set_running(self.running_since.or(Some(super::now())))?;
        self.commands += 1;
        Ok(self.unsaved.clone())
    }

    /// From the next command on, also covers a folder that holds the workspace.
    pub fn cover(&mut self, folder: &Path) -> Result<(), Error> {
        self.find_roots()?;
        if !self.roots.iter().any(|root| folder.starts_with(&root.path)) {
            self.roots.retain(|root| root.path == self.snapshots.workspace || !root.path.starts_with(folder));
            self.roots.push(Root::watched(folder.to_owned()));
        }
        Ok(())
    }

    fn find_roots(&mut self) -> Result<(), Error> {
        if self.roots.is_empty() {
            self.roots =
                self.snapshots.roots()?.into_iter().map(|path| Root::watched(path.clone())).collect();
        }
        Ok(())
    }

    /// Stores what the command has changed. Returns the repositories that it deleted, and that are now back.
    pub fn after_command(&mut self, git: GitAccess) -> Result<Vec<PathBuf>, Error> {
        self.commands = self.commands.saturating_sub(1);
        let synced = self.sync(&|| false);
        let repaired = if git == GitAccess::Write { self.repair_repositories()? } else { Vec::new() };
        synced?;
        if git != GitAccess::Read {
            // Starting a new branch changes no file, so no scan notices it.
            let checkouts = self.heads.refresh(&self.snapshots, self.heads.known());
            self.note(checkouts.into_iter().filter(|it| it.before != it.after).collect())?;
        }
        if self.commands == 0 {
            self.set_running(None)?;
        }
        Ok(repaired)
    }

    /// Saves what has changed meanwhile, since a command that is still running could destroy it. It is meant to be
    /// called often, and does nothing without a watcher.
    pub fn keep_up(&mut self) -> Result<(), Error> {
        let due = (0..self.roots.len()).filter(|&index| self.roots[index].has_changes_due()).collect();
        self.scan(due, &|| false)
    }

    /// Saves a real path that a file tool is about to change, also outside the covered folders.
    pub fn before_write(&mut self, path: &Path) -> Result<(), Error> {
        if !self.snapshots.reaches(path) {
            return Ok(());
        }
        if self.running_since.is_some() {
            self.sync(&|| false)?;
        }
        if self.writes.touched.is_empty() {
            self.writes.since = super::now();
        }
        let vault = self.snapshots.vault()?;
        let mut found = BTreeMap::new();
        for path in path.ancestors().skip(1).take_while(|folder| !folder.exists()).chain([path]) {
            let item = disk::inspect(&vault, path, self.snapshots.limits.displaced)?;
            if item.gap().is_some() {
                return Err(Error::CannotCopy(path.to_owned()));
            }
            vault.put_touched(self.id, path, &item)?;
            found.insert(path.to_owned(), item);
        }
        vault.commit()?;
        // The first item for a path is the one that counts.
        found.append(&mut self.writes.touched);
        self.writes.touched = found;
        Ok(())
    }

    /// Stores what has been written since [`before_write`](Self::before_write).
    pub fn after_writes(&mut self) -> Result<(), Error> {
        if self.writes.touched.is_empty() {
            return Ok(());
        }
        let vault = self.snapshots.vault()?;
        let changes = recovery::written(&self.snapshots, &vault, &self.writes.touched)?;
        let done: Vec<_> =
            changes.iter().map(|change| (change.path().to_owned(), change.to.clone())).collect();
        let checkouts = self.heads.unchanged(&self.snapshots, heads::tops_of(&changes));
        vault.put_step(&self.step(self.writes.since, checkouts, changes.into()))?;
        vault.execute("DELETE FROM touched WHERE recording = ?1", [self.id.0])?;
        vault.commit()?;
        self.writes.touched.clear();
        self.writes.done.extend(done);
        Ok(())
    }

    /// Stores what is left of the turn's own changes. From here on, [`keep_up`](Self::keep_up) only saves versions.
    pub fn end_turn(&mut self) -> Result<(), Error> {
        self.after_writes()?;
        if self.running_since.is_some() || self.roots.iter().all(Root::is_watched) {
            self.sync(&|| false)?;
        }
        self.commands = 0;
        self.set_running(None)
    }

    pub fn finish(mut self) -> Result<(), Error> {
        self.end_turn()?;
        let vault = self.snapshots.vault()?;
        vault.close_recording(self.id)?;
        vault.commit().map(|()| self.id.remove_files(&self.snapshots.folder))
    }

    fn sync(&mut self, stop: Stop) -> Result<(), Error> {
        let due = (0..self.roots.len()).filter(|&index| self.roots[index].may_have_changed()).collect();
        self.scan(due, stop)
    }

    /// Brings these roots' baselines up to date. What differs is the turn's if a command is running, and else only kept.
    fn scan(&mut self, due: Vec<usize>, stop: Stop) -> Result<(), Error> {
        if due.is_empty() {
            return Ok(());
        }
        let vault = Vault::open(&self.snapshots.folder, stop)?;
        let (mut heads, mut updates) = (self.heads.clone(), Vec::new());
        for &index in &due {
            let mut update = self.roots[index].scan(&self.snapshots, &vault, stop)?;
            vault.put_baseline(self.id, &self.snapshots.workspace, &update.baseline)?;
            self.store_changes(&vault, &self.roots[index], &mut update, &mut heads)?;
            updates.push(update);
        }
        vault.commit()?;
        self.heads = heads;
        for (index, update) in due.into_iter().zip(updates) {
            let root = &mut self.roots[index];
            root.accept(&update, self.id);
            self.writes.done.retain(|path, _| !path.starts_with(&root.path) || root.is_postponed(path));
            self.unsaved.add(update.scanned.unsaved);
        }
        Ok(())
    }

    fn store_changes(
        &self,
        vault: &Vault,
        root: &Root,
        update: &mut Update,
        heads: &mut Heads,
    ) -> Result<(), Error> {
        let mut changes = self.writes.taken_from(std::mem::take(&mut update.changes));
        let began = self.running_since.filter(|_| root.baseline.is_some());
        if began.is_some() || changes.len() <= MAX_COPIED_FOR_OTHERS {
            root.copy_from_git(&self.snapshots, vault, self.id, &mut changes)?;
        }
        let Some(began) = began else {
            // The user may have switched branches.
            heads.refresh(&self.snapshots, &heads.known() & &heads::tops_of(&changes));
            let is_mid_turn = root.baseline.is_some();
            changes.retain(|change| change.from.is_saved() || is_mid_turn && change.from == Item::Absent);
            return vault.put_step(&Step::new(Author::Unknown, update.since, changes));
        };
        let checkouts = heads.refresh(&self.snapshots, heads::tops_of(&changes));
        let gaps = compare::moved_in(&changes, self.id.0);
        vault.put_step(&self.step(began, checkouts, Changes { gaps, ..changes.into() }))
    }

    /// A step of the turn's own that ends now.
    fn step(&self, began: i64, checkouts: Vec<Checkout>, changes: Changes) -> Step {
        Step { checkouts, ..Step::new(Author::Turn(self.id), began, changes) }
    }

    /// Notes what each repository has checked out, and makes the backups.
    fn prepare_repositories(&mut self, access: GitAccess) -> Result<(), Error> {
        let nested = self.unsaved.repositories.iter().filter_map(|repository| repository.parent());
        let tops: BTreeSet<_> =
            nested.chain(heads::top_of(&self.snapshots.workspace)).map(Path::to_owned).collect();
        if access == GitAccess::Write {
            let backups = self.id.backups(&self.snapshots.folder);
            for repository in tops.iter().filter_map(|top| self.snapshots.git(top)?.common_folder()) {
                // The user has approved writing to it, so one that is too large to copy does not stop the command.
                let _ = backup::make(&backups, &repository, self.snapshots.room());
            }
        }
        self.heads.refresh(&self.snapshots, tops.clone());
        let checkouts = self.heads.unchanged(&self.snapshots, tops);
        self.note(checkouts)
    }

    fn repair_repositories(&self) -> Result<Vec<PathBuf>, Error> {
        let backups = self.id.backups(&self.snapshots.folder);
        let present: Vec<_> = self.unsaved.repositories.iter().map(PathBuf::as_path).collect();
        backup::repair(&backups, self.running_since.unwrap_or(self.id.0), &present)
            .map_err(Error::io(&backups))
    }

    /// Stores a step that changes no file.
    fn note(&self, checkouts: Vec<Checkout>) -> Result<(), Error> {
        if checkouts.is_empty() {
            return Ok(());
        }
        let vault = self.snapshots.vault()?;
        vault.put_step(&self.step(super::now(), checkouts, Changes::default()))?;
        vault.commit()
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

    fn set_running(&mut self, since: Option<i64>) -> Result<(), Error> {
        self.pulse.set_running(since).map_err(Error::io(&self.snapshots.folder))?;
        self.running_since = since;
        Ok(())
    }
}

impl Writes {
    /// A scan also finds what file tools wrote, which has steps of its own.
    fn taken_from(&self, mut changes: Vec<Change>) -> Vec<Change> {
        changes.retain_mut(|change| match self.done.get(change.path()) {
            _ if self.touched.contains_key(change.path()) => false,
            Some(written) => {
                change.from = written.clone();
                change.from != change.to
            }
            None => true,
        });
        changes
    }
}
