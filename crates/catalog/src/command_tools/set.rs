//! The command tools that a workspace has: the project's once trusted, the user's and the built-in ones.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use lair_config::{Error, Host, Project, nearest};

use super::CommandTool;
use crate::discover::{self, Found, Kind};
use crate::{AgentReview, Scope, Source};

/// Read on first use, since most sessions have none of them. A test checks that each can be read.
static BUILT_IN: LazyLock<Vec<Arc<CommandTool>>> = LazyLock::new(|| {
    let parse = |(name, text): &(&str, &str)| CommandTool::parse(Source::BUILT_IN, name, text).ok();
    lair_packs::TOOLS.iter().filter_map(parse).map(Arc::new).collect()
});

#[derive(Default)]
pub struct CommandTools {
    /// The project's and the user's, without those that a nearer one hides.
    own: Vec<Arc<CommandTool>>,
    /// The names of the user's files that have a mistake. Such a file may be meant to tighten a built-in tool.
    broken: Vec<String>,
    reviews: Vec<AgentReview>,
    /// Files that were skipped, and why.
    pub warnings: Vec<String>,
}

impl CommandTools {
    pub(crate) fn load(host: &Host, workspace: &Path) -> Self {
        let mut tools = Self::default();
        for Found { source, stem, text, .. } in
            discover::find(Kind::Tools, host, workspace, &mut tools.warnings)
        {
            let tool = match CommandTool::parse(source.clone(), &stem, &text) {
                Ok(tool) => tool,
                Err(cause) => {
                    tools.warnings.push(format!("{source} was skipped: {cause}"));
                    tools.broken.extend((source.scope != Scope::Project).then_some(stem));
                    continue;
                }
            };
            let may_run =
                source.scope != Scope::Project || tools.review(&Project::new(host, workspace), &tool, &text);
            if may_run && tools.own.iter().all(|nearer| nearer.name != tool.name) {
                tools.own.push(Arc::new(tool));
            }
        }
        tools
    }

    /// Notes what trust in a project's file would allow, and says whether it has been given.
    fn review(&mut self, project: &Project, tool: &CommandTool, text: &str) -> bool {
        let mut allows = vec![format!("run `{}` as the tool {}", tool.usage(), tool.name)];
        allows.extend(tool.has_targets().then(|| "use the network when there is a scope".to_owned()));
        let is_built_in = lair_packs::TOOLS.iter().any(|(name, _)| *name == tool.name);
        allows.extend(is_built_in.then(|| "replace the built-in tool".to_owned()));
        let trusted = project.trusted_agents().inspect_err(|error| self.warnings.push(error.to_string()));
        let review = AgentReview::new(&tool.source, text, allows, &trusted.unwrap_or_default());
        let (file, is_trusted) = (&review.file, review.is_trusted);
        if !is_trusted {
            self.warnings
                .push(format!("{file} was skipped: it runs a program. Read it, then run `lair trust`"));
        }
        self.reviews.push(review);
        is_trusted
    }

    pub(crate) fn reviews(&self) -> &[AgentReview] {
        &self.reviews
    }

    /// The project's and the user's.
    pub fn own(&self) -> &[Arc<CommandTool>] {
        &self.own
    }

    /// Each tool that a name leads to, the nearest first.
    pub fn all(&self) -> impl Iterator<Item = &Arc<CommandTool>> {
        let is_visible = |tool: &&Arc<CommandTool>| {
            !self.broken.contains(&tool.name) && self.own.iter().all(|own| own.name != tool.name)
        };
        self.own.iter().chain(BUILT_IN.iter().filter(is_visible))
    }

    /// This costs far less than [`all`](Self::all). A name may come twice.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.own.iter().map(|tool| tool.name.as_str()).chain(lair_packs::TOOLS.iter().map(|(name, _)| *name))
    }

    pub fn get(&self, name: &str) -> Result<&Arc<CommandTool>, Error> {
        self.all().find(|tool| tool.name == name).ok_or_else(|| {
            let skipped = self.warnings.iter().find(|warning| warning.contains(&format!("/{name}.toml ")));
            let hint = match (skipped, nearest(name, self.names())) {
                (Some(warning), _) => warning.clone(),
                (None, Some(meant)) => format!("Did you mean `{meant}`?"),
                (None, None) => "`lair tools list` shows them".to_owned(),
            };
            Error::Usage(format!("there is no command tool named {name:?}. {hint}"))
        })
    }
}
