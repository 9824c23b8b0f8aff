//! `apply_patch`: changes to several files, made all together or not at all.

use std::{collections::BTreeSet, fs::Permissions, path::Path};

use lair_protocol::{Action, Arguments, CallKind, Description, ToolCall, ToolError, ToolOutput};
use lair_sandbox::Error;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Call, FileTools, Files,
    change::{EditFile, WriteFile},
    delete::DeleteFile,
    refused,
    target::{MAX_DIFF_BYTES, Target},
};
use crate::{
    edit,
    patch::{self, Change, Chunk, Section},
};

/// What each file's diff may have, however many there are.
const MIN_DIFF_BYTES: usize = 2_000;

/// Whether a model was trained to edit with patches: GPT from 5 on, wherever it is served.
pub fn prefers_patches(model: &str) -> bool {
    let id = model.split_once('/').map_or(model, |(_, id)| id).to_ascii_lowercase();
    let version =
        id.split_once("gpt-").and_then(|(_, rest)| rest.split(|it: char| !it.is_ascii_digit()).next());
    // Azure writes 3.5 as 35.
    id.contains("codex")
        || version.and_then(|version| version.parse().ok()).is_some_and(|it: u32| it >= 5 && it != 35)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ApplyPatch {
    patch: String,
}

impl Call for ApplyPatch {
    const ALIASES: lair_protocol::Aliases = super::aliases::PATCH;
    const NAME: &str = "apply_patch";
    const DESCRIPTION: &str = "Edit files; all changes apply or none.\n```\n*** Begin Patch\n*** Update File: PATH\n\
                               *** Move to: PATH (optional)\n@@ optional line above\n context\n-old\n+new\n\
                               *** Add File: PATH\n+line\n*** Delete File: PATH\n*** End Patch\n```";
    const READ_ONLY: bool = false;
    const GRAMMAR: Option<&str> = Some(patch::GRAMMAR);

    fn is_declared(shared: &FileTools) -> bool {
        shared.uses_patches
    }

    /// Codex also has a command of this name, which takes the patch as a here-document or as its argument.
    fn takes_over(shared: &FileTools, call: &ToolCall) -> Option<Arguments> {
        let Description { command, folder, .. } = crate::shell::describe_run(call)?;
        let line = command?;
        let (entered, line) = after_cd(&line).unwrap_or((String::new(), &line));
        let line = Some(line.trim_start()).filter(|line| line.starts_with(Self::NAME))?;
        let folder = shared.sandbox.resolve_read(Path::new(folder.as_deref().unwrap_or(".")).join(entered));
        let folder = folder.ok().filter(|folder| folder.is_dir())?;
        let folder = folder.strip_prefix(shared.sandbox.workspace()).unwrap_or(&folder).to_str()?;
        let argument =
            shlex::split(line).and_then(|words| <[String; 2]>::try_from(words).ok()).map(|[_, patch]| patch);
        let patch = patch::rooted(line, folder).or_else(|| patch::rooted(&argument?, folder))?;
        Some(Arguments::from_iter([("patch".to_owned(), patch.into())]))
    }

    fn describe(arguments: &Arguments) -> Description {
        let sections = arguments.get("patch").and_then(|patch| patch::parse(patch.as_str()?).ok());
        let mut description = Description::new(CallKind::Edit, "Edit", "");
        for (tool, kind, path, mut arguments) in sections.iter().flatten().flat_map(parts) {
            arguments["file_path"] = path.into();
            let call = ToolCall::from_value(String::new(), tool.to_owned(), arguments);
            let part = Action { description: Description::of_file(kind, "Edit", &call.arguments), call };
            if !description.paths.iter().any(|known| known == path) {
                description.paths.push(path.to_owned());
            }
            if !description.parts.contains(&part) {
                description.parts.push(part);
            }
        }
        description.subject = description.paths.join(", ");
        description
    }

    fn run(self, files: &Files) -> Result<ToolOutput, ToolError> {
        let sections = patch::parse(&self.patch)
            .map_err(|fault| ToolError(format!("No file was changed. The patch is malformed: {fault}.")))?;
        let mut plan = Plan { files, drafts: Vec::new() };
        let reports = sections.iter().map(|section| plan.add(section)).collect::<Result<Vec<_>, _>>();
        let reports = reports.and_then(|reports| Ok(reports.join("\n") + &plan.review()?));
        let mut output =
            ToolOutput::text(reports.map_err(|error| ToolError(format!("No file was changed. {error}")))?);
        output.diff = plan.diff();
        files.stop_if_interrupted()?;
        plan.carry_out()?;
        Ok(output)
    }
}

/// The folder and the rest of a line such as `cd FOLDER && REST`.
fn after_cd(line: &str) -> Option<(String, &str)> {
    let (first, rest) = line.split_once("&&")?;
    let [program, folder] = <[String; 2]>::try_from(shlex::split(first)?).ok()?;
    (program == "cd").then_some((folder, rest))
}

/// The calls of other tools that a section amounts to, each with its path and the text that a hook may judge.
fn parts<'a>(Section { path, change }: &Section<'a>) -> Vec<(&'static str, CallKind, &'a str, Value)> {
    let write = |path, content: &str| (WriteFile::NAME, CallKind::Edit, path, json!({"content": content}));
    let delete = (DeleteFile::NAME, CallKind::Delete, *path, json!({}));
    match change {
        Change::Add(content) => vec![write(*path, content)],
        Change::Delete => vec![delete],
        Change::Update { move_to, chunks } => {
            let old: Vec<_> = chunks.iter().flat_map(|chunk| chunk.old.iter().copied()).collect();
            let new: Vec<_> = chunks.iter().flat_map(|chunk| chunk.new.iter().copied()).collect();
            let (old, new) = (old.join("\n"), new.join("\n"));
            match move_to.filter(|to| to != path) {
                Some(to) => vec![delete, write(to, &new)],
                None => {
                    vec![(EditFile::NAME, CallKind::Edit, *path, json!({"old_text": old, "new_text": new}))]
                }
            }
        }
    }
}

/// The files as the sections so far would leave them. Nothing is written until all have been worked out.
struct Plan<'a> {
    files: &'a Files,
    drafts: Vec<Draft>,
}

struct Draft {
    target: Target,
    /// `None` if there is to be no such file.
    content: Option<Vec<u8>>,
    /// Those of the file that is moved here.
    permissions: Option<Permissions>,
}

impl Plan<'_> {
    /// Returns what to tell the model of it.
    fn add(&mut self, Section { path, change }: &Section) -> Result<String, ToolError> {
        self.files.stop_if_interrupted()?;
        let (files, index) = (self.files, self.draft(path)?);
        let draft = &mut self.drafts[index];
        match change {
            Change::Add(content) => draft.write(files, content),
            Change::Delete if draft.target.is_stale => Err(draft.target.stale("deleting it")),
            Change::Delete => draft.take(files, path).map(|_| format!("Deleted {}.", draft.target.name)),
            Change::Update { move_to, chunks } => {
                let edited = (!chunks.is_empty()).then(|| draft.edit(files, chunks)).transpose()?;
                let moved = move_to.map(|to| self.move_file(index, path, to)).transpose()?.flatten();
                Ok(edited.into_iter().chain(moved).collect::<Vec<_>>().join(" "))
            }
        }
    }

    /// The index of the draft for a path, however it is spelt.
    fn draft(&mut self, path: &str) -> Result<usize, ToolError> {
        let target = Target::open(self.files, path)?;
        if let Some(index) = self.drafts.iter().position(|draft| draft.target.real == target.real) {
            return Ok(index);
        }
        let content = target.exists().then(|| target.existing(self.files).map(Vec::from)).transpose()?;
        self.drafts.push(Draft { target, content, permissions: None });
        Ok(self.drafts.len() - 1)
    }

    /// `None` if both paths are the same file.
    fn move_file(&mut self, from: usize, path: &str, to: &str) -> Result<Option<String>, ToolError> {
        let to = self.draft(to)?;
        let Ok([from, to]) = self.drafts.get_disjoint_mut([from, to]) else { return Ok(None) };
        if to.content.is_some() {
            return Err(to
                .target
                .unchanged("it exists already. To move a file over it, delete it earlier in the patch."));
        }
        to.content = Some(from.take(self.files, path)?);
        to.permissions = from.permissions.take().or(from.target.permissions.clone());
        Ok(Some(format!("Moved {} to {}.", from.target.name, to.target.name)))
    }

    /// Drops the drafts that change nothing, and returns warnings about the others.
    fn review(&mut self) -> Result<String, ToolError> {
        self.drafts.retain(|draft| draft.content.as_deref() != draft.target.bytes());
        if self.drafts.is_empty() {
            return Err(ToolError("The patch would leave every file as it is.".into()));
        }
        self.drafts.iter().filter_map(|draft| Some(draft.target.review(draft.content.as_ref()?))).collect()
    }

    /// Of several files, each gets the header by which views tell them apart.
    fn diff(&self) -> Option<String> {
        let max_bytes = (MAX_DIFF_BYTES / self.drafts.len().max(1)).max(MIN_DIFF_BYTES);
        let diffs = self.drafts.iter().filter_map(|Draft { target, content, .. }| {
            let diff = target.diff(self.files, content.as_deref().unwrap_or_default(), max_bytes)?;
            Some(if self.drafts.len() == 1 {
                diff
            } else {
                format!("diff --git a/{0} b/{0}\n{diff}", target.name)
            })
        });
        Some(diffs.collect::<String>()).filter(|diff| !diff.is_empty())
    }

    /// Removals come last, so that a crash in the middle of a move leaves two copies and not none.
    fn carry_out(mut self) -> Result<(), ToolError> {
        let files = self.files;
        self.drafts.sort_by_key(|draft| (draft.content.is_none(), !draft.target.exists()));
        let new_folders = self.missing_folders();
        for (done, Draft { target, content, permissions }) in self.drafts.iter().enumerate() {
            if let Err(error) = put(files, target, content.as_deref(), permissions.as_ref()) {
                return Err(self.take_back(done, &new_folders, &error));
            }
        }
        for Draft { target, content, .. } in &self.drafts {
            content.iter().for_each(|content| target.record(files, content));
        }
        Ok(())
    }

    /// The folders that writing the files will make.
    fn missing_folders(&self) -> BTreeSet<&Path> {
        // Resolving the session's temporary folder makes it, so that it never counts as the patch's own.
        let is_missing =
            |folder: &&Path| self.files.sandbox.resolve_write(folder).is_ok_and(|real| !real.exists());
        self.drafts
            .iter()
            .flat_map(|draft| draft.target.real.ancestors().skip(1).take_while(is_missing))
            .collect()
    }

    /// Restores the first `done` files, and removes those of `new_folders` that are then empty, the deepest first.
    fn take_back(&self, done: usize, new_folders: &BTreeSet<&Path>, cause: &Error) -> ToolError {
        let targets = self.drafts[..done].iter().rev().map(|draft| &draft.target);
        let stuck: Vec<_> = targets
            .filter(|target| put(self.files, target, target.bytes(), target.permissions.as_ref()).is_err())
            .map(|target| target.name.as_str())
            .collect();
        for folder in new_folders.iter().rev() {
            let _ = self.files.sandbox.remove_empty_folder(folder);
        }
        ToolError(match stuck.as_slice() {
            [] => format!("No file was changed: {cause}."),
            stuck => format!(
                "The patch failed: {cause}. Its changes to {} could not be taken back.",
                stuck.join(", ")
            ),
        })
    }
}

fn put(
    files: &Files,
    target: &Target,
    content: Option<&[u8]>,
    permissions: Option<&Permissions>,
) -> Result<(), Error> {
    let Some(content) = content else { return files.sandbox.remove(&target.real) };
    files.sandbox.write(&target.real, content)?;
    if let Some((file, permissions)) =
        permissions.and_then(|it| Some((files.sandbox.open(&target.real).ok()?, it)))
    {
        // Some file systems have no permissions, and `mv` does not fail there either.
        let _ = file.set_permissions(permissions.clone());
    }
    Ok(())
}

impl Draft {
    fn content(&self, files: &Files) -> Result<&[u8], ToolError> {
        self.content.as_deref().ok_or_else(|| {
            self.target
                .existing(files)
                .err()
                .unwrap_or_else(|| self.target.unchanged("the patch has removed it earlier."))
        })
    }

    fn write(&mut self, files: &Files, content: &str) -> Result<String, ToolError> {
        let target = &self.target;
        // A model rewrites a file by deleting and adding it, and the file must keep its encoding then too.
        self.content = Some(target.overwrite(files, self.content.as_deref().or(target.bytes()), content)?);
        Ok(target.report_write(files, content))
    }

    fn edit(&mut self, files: &Files, chunks: &[Chunk]) -> Result<String, ToolError> {
        let change = |text: &str, secrets: &edit::FileSecrets| edit::apply_chunks(text, chunks, secrets);
        let (content, report) = self.target.revise(files, self.content(files)?, change)?;
        self.content = Some(content);
        Ok(format!("Edited {} {report}{}", self.target.name, self.target.note_if_stale()))
    }

    /// Removes the file that `path` names, and returns what it held.
    fn take(&mut self, files: &Files, path: &str) -> Result<Vec<u8>, ToolError> {
        // The draft is of the file that a link leads to, which must not go in the link's place.
        if files.sandbox.resolve_removal(path).map_err(refused)? != self.target.real {
            return Err(ToolError(format!("{path} is a symbolic link. Move or delete it with a command.")));
        }
        self.content(files)?;
        Ok(self.content.take().unwrap_or_default())
    }
}
