//! A session's servers, and the tools that they give an agent.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use lair_config::mcp::Standing;
use lair_config::{Host, Settings};
use lair_http::{Connections, HttpSettings};
use lair_keys::Keys;
use lair_protocol::mcp::FIND_TOOL;
use lair_protocol::text::estimate_tokens;
use lair_protocol::{Tool, ToolSpec};
use tokio::sync::OnceCell;

use crate::offer::Offer;
use crate::search::{Call, Find};
use crate::{Error, Listing, Server, Shared, names};

/// Some providers take no more than 128 tools, however small.
const MAX_DECLARED: usize = 64;
/// What a provider puts around each tool.
const BYTES_PER_TOOL: usize = 60;

/// Dropping it, and the tools that it gave, ends its servers.
pub struct Servers {
    members: Vec<Member>,
    token_budget: usize,
}

struct Member {
    server: Arc<Server>,
    /// How its first start went, which fixes what the session declares.
    first: OnceCell<Result<Arc<Listing>, Error>>,
}

impl Servers {
    /// The servers of `settings` that may start. None is started yet. `helper` is as in a sandbox's policy.
    pub fn new(host: &Host, settings: &Settings, helper: PathBuf) -> Self {
        let http = Connections::new(HttpSettings::from_env(|name| host.var(name).map(str::to_owned)));
        let shared = Arc::new(Shared { helper, http, keys: Keys::new(host) });
        let configured = &settings.mcp_servers;
        let prefixes = names::of_servers(&configured.iter().map(|server| &*server.name).collect::<Vec<_>>());
        let members = configured.iter().zip(prefixes).filter_map(|(server, prefix)| {
            let Standing::Ready(launch) = &server.standing else { return None };
            let server = Arc::new(Server::new(server.name.clone(), prefix, launch.clone(), shared.clone()));
            Some(Member { server, first: OnceCell::new() })
        });
        Self { members: members.collect(), token_budget: settings.mcp_tool_tokens }
    }

    /// Uses each of `running` instead of its own server of that name.
    pub fn sharing(mut self, running: &[Arc<Server>]) -> Self {
        for member in &mut self.members {
            let is_same =
                |it: &&Arc<Server>| it.name == member.server.name && it.prefix == member.server.prefix;
            member.server = running.iter().find(is_same).unwrap_or(&member.server).clone();
        }
        self
    }

    pub fn get(&self, name: &str) -> Option<Arc<Server>> {
        self.members.iter().find(|member| member.server.name == name).map(|member| member.server.clone())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Server> {
        self.members.iter().map(|member| &*member.server)
    }

    /// Starts, side by side, the servers that have not been tried, and returns warnings about them.
    pub async fn start(&self) -> Vec<String> {
        join_all(self.members.iter().map(Member::start)).await.concat()
    }

    /// The tools of the started servers that an agent `may_use`. `before` is what the session declared last,
    /// which stays declared while a server is down: a changed list would void the provider's cache.
    /// Nothing confines a server, so a plan gets only the tools that say that they change nothing.
    pub fn tools(
        &self,
        may_use: impl Fn(&str) -> bool + Send + Sync + 'static,
        before: &[ToolSpec],
        is_read_only: bool,
    ) -> Vec<Arc<dyn Tool>> {
        let specs = self.members.iter().flat_map(|member| member.specs(before, is_read_only));
        let specs: Vec<_> = specs.filter(|spec| may_use(&spec.name)).collect();
        let is_one_down = self.members.iter().any(|member| member.first.get().is_some_and(Result::is_err));
        let kept = before.iter().find(|spec| spec.name == FIND_TOOL && is_one_down).cloned();
        let for_later = Find::for_later_tools();
        let search = (kept.clone().filter(|kept| *kept != for_later))
            .or_else(|| self.is_over_budget(&specs).then(|| Find::describe(&specs)));
        let may_change = self.listings().any(|(_, listing)| listing.may_change);

        let is_declared = search.is_none();
        let find = search.or(kept).or(may_change.then_some(for_later));
        let offer = Arc::new(Offer {
            servers: self.members.iter().map(|member| member.server.clone()).collect(),
            may_use: Box::new(may_use),
            is_read_only,
            first: specs.clone(),
            told: find.is_some().then(|| specs.clone().into()),
        });
        let mut tools: Vec<_> = specs.into_iter().filter_map(|spec| offer.tool(spec, is_declared)).collect();
        if let Some(spec) = find {
            tools.extend([Arc::new(Find { spec, offer }) as Arc<dyn Tool>, Arc::new(Call)]);
        }
        tools
    }

    /// The tools of each server that came up, by its name.
    pub fn listings(&self) -> impl Iterator<Item = (&str, &Listing)> {
        self.members
            .iter()
            .filter_map(|member| Some((member.server.name(), &**member.first.get()?.as_ref().ok()?)))
    }

    pub async fn close(&self) {
        join_all(self.iter().map(Server::close)).await;
    }

    fn is_over_budget(&self, specs: &[ToolSpec]) -> bool {
        let bytes = |spec: &ToolSpec| {
            BYTES_PER_TOOL + spec.name.len() + spec.description.len() + spec.parameters.to_string().len()
        };
        specs.len() > MAX_DECLARED
            || estimate_tokens(specs.iter().map(bytes).sum()) > self.token_budget as u64
    }
}

impl Member {
    async fn start(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let start = async {
            let listing = self.server.listing().await;
            warnings = listing
                .as_ref()
                .map_or_else(|error| vec![error.to_string()], |listing| listing.warnings.clone());
            listing
        };
        self.first.get_or_init(|| start).await;
        warnings
    }

    fn specs(&self, before: &[ToolSpec], is_read_only: bool) -> Vec<ToolSpec> {
        let Some(Ok(listing)) = self.first.get() else { return self.server.own(before) };
        let tools = listing.tools.iter().filter(|tool| tool.claims_to_only_read || !is_read_only);
        tools.map(|tool| tool.spec.clone()).collect()
    }
}
