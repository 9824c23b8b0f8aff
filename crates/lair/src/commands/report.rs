//! `lair report`

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use lair_assessment::{Assessment, report};
use lair_runtime::Host;
use lair_terminal as terminal;
use lair_tui::export;

use crate::outcome::Failure;

#[derive(clap::Args)]
pub struct Args {
    /// The session's id, or the start of it [default: this workspace's newest]
    id: Option<String>,
    /// [default: by the ending of the file, else markdown]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// A new file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The workspace [default: the current folder]
    #[arg(short = 'C', value_name = "DIR")]
    workspace: Option<PathBuf>,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum Format {
    #[value(alias = "md")]
    Markdown,
    /// One page that loads nothing else
    Html,
    /// The records themselves
    Json,
}

impl Format {
    fn for_file(path: Option<&Path>) -> Self {
        match path.and_then(Path::extension).map(|ending| ending.to_ascii_lowercase()) {
            Some(ending) if ending == "html" || ending == "htm" => Self::Html,
            Some(ending) if ending == "json" => Self::Json,
            _ => Self::Markdown,
        }
    }
}

pub async fn run(Args { id, format, json, output, workspace }: Args, host: Arc<Host>) -> Result<(), Failure> {
    let runtime = crate::runtime::open(host)?;
    let session = runtime.find(id.as_deref(), workspace.as_deref().unwrap_or(Path::new(".")))?;
    let assessment = Assessment::of(runtime.store(), session.id)?;
    if assessment.runs.is_empty() {
        return Err(Failure::usage(format!(
            "session {} has called no command tool, so there is nothing to report. `lair tools audit` shows those that have",
            session.id.short()
        )));
    }
    let text = match format.or(json.then_some(Format::Json)).unwrap_or(Format::for_file(output.as_deref())) {
        Format::Markdown => report::markdown(&session, &assessment),
        Format::Html => report::html(&session, &assessment),
        Format::Json => terminal::json_line(&assessment),
    };
    match output {
        Some(path) => export::save(&path, &terminal::plain(&text)),
        None => terminal::print(&text),
    }
}
