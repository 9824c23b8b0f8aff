//! The one walk behind listing and searching: parallel, honouring ignore files, following no links.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use ignore::{DirEntry, WalkBuilder, WalkState};
use lair_protocol::{ToolError, text::counted};

use super::{Files, confined::Filter, missing, pattern::Pattern, refused};

const TIME_LIMIT: Duration = Duration::from_secs(30);

pub(super) const IGNORED_NOTE: &str = "Ignored files are skipped unless directory names their folder.";

pub(super) struct Walk<'a> {
    files: &'a Files,
    start: PathBuf,
    pattern: Option<Pattern>,
    pub max_depth: Option<usize>,
    pub time_limit: Duration,
}

impl<'a> Walk<'a> {
    pub fn new(files: &'a Files, directory: Option<&str>, pattern: Option<&str>) -> Result<Self, ToolError> {
        let start = files.sandbox.resolve_read(directory.unwrap_or(".")).map_err(refused)?;
        match start.try_exists() {
            Ok(true) => {}
            Ok(false) => return Err(missing::explain(files, &start)),
            Err(error) => return Err(files.unreadable(&start, error)),
        }
        let pattern = pattern.filter(|pattern| !pattern.is_empty()).map(Pattern::new).transpose()?;
        Ok(Self { files, start, pattern, max_depth: None, time_limit: TIME_LIMIT })
    }

    /// Shows each entry to a visitor, of which every thread gets its own. Returns notes on what was missed.
    pub fn run<V: FnMut(&DirEntry) + Send>(&self, visitor: impl Fn() -> V) -> Result<Vec<String>, ToolError> {
        let deadline = Instant::now() + self.time_limit;
        let (timed_out, unreadable) = (&AtomicBool::new(false), &AtomicUsize::new(0));
        self.builder().build_parallel().run(|| {
            let mut visit = visitor();
            Box::new(move |entry| {
                match entry {
                    Ok(entry) if self.selects(&entry) => visit(&entry),
                    Err(error) if error.is_io() => _ = unreadable.fetch_add(1, Relaxed),
                    _ => {}
                }
                if Instant::now() > deadline {
                    timed_out.store(true, Relaxed);
                    return WalkState::Quit;
                }
                if self.files.interrupted.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
            })
        });
        self.files.stop_if_interrupted()?;
        let mut notes = Vec::new();
        if timed_out.load(Relaxed) {
            notes.push(format!("[Stopped after {} s. Name a smaller directory.]", self.time_limit.as_secs()));
        }
        if let count @ 1.. = unreadable.load(Relaxed) {
            notes.push(format!("[{} could not be read.]", counted(count, "folder")));
        }
        Ok(notes)
    }

    fn builder(&self) -> WalkBuilder {
        let sandbox = Arc::clone(&self.files.sandbox);
        let mut builder = WalkBuilder::new(&self.start);
        if sandbox.is_confined() {
            let filter = Filter::new(sandbox);
            builder.standard_filters(false).max_depth(self.max_depth);
            builder.filter_entry(move |entry| filter.admits(entry.path(), is_folder(entry)));
            return builder;
        }
        // A system folder may have a private one below it, about which nobody was asked.
        let is_public = !self.start.starts_with(sandbox.workspace()) && !self.files.is_private(&self.start);
        let shared = self.files.shared.clone();
        let admits = move |path: &Path| {
            sandbox.is_readable(path)
                && !sandbox.is_kept_from_model(path)
                && !(is_public && shared.is_private(path))
        };
        let in_repository = self.start.ancestors().any(|folder| folder.join(".git").exists());
        builder
            .hidden(false)
            .git_global(false)
            .require_git(in_repository)
            .parents(in_repository)
            .max_depth(self.max_depth)
            .filter_entry(move |entry| entry.file_name() != ".git" && admits(entry.path()));
        if !in_repository {
            // No repository marks where the rules end, so the workspace does: a `*` in ~/.gitignore hides nothing.
            let above = self.start.ancestors().skip(1);
            let above: Vec<_> =
                above.filter(|folder| folder.starts_with(self.files.sandbox.workspace())).collect();
            for folder in above.into_iter().rev() {
                for rules in [".gitignore", ".ignore"].map(|name| folder.join(name)) {
                    if rules.is_file() {
                        builder.current_dir(folder).add_ignore(rules);
                    }
                }
            }
        }
        builder
    }

    fn selects(&self, entry: &DirEntry) -> bool {
        if entry.depth() == 0 {
            return !is_folder(entry);
        }
        self.pattern.as_ref().is_none_or(|pattern| {
            pattern.matches(entry.path(), [&self.start, self.files.sandbox.workspace()])
        })
    }
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}
