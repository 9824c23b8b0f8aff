//! `lair mcp`

mod browse;
mod call;
mod login;
mod manage;
mod serve;

use std::{process::ExitCode, sync::Arc};

use lair_config::{Settings, mcp::Standing};
use lair_mcp::{Server, Servers};
use lair_runtime::Host;

pub(super) use self::call::arguments;
use super::config;
use crate::{
    flags::{AgentFlags, WorkspaceFlags},
    outcome::{Failure, Outcome},
    output,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a server to the settings
    Add(manage::Add),
    /// Remove a server from lair's own settings
    Remove(Named),
    /// List the servers and whether they may start, without starting any
    List(manage::List),
    /// Start servers and list their tools
    Tools(browse::Args),
    /// Call a tool
    Call(call::Call),
    /// List servers' resources
    Resources(browse::Args),
    /// Print a resource
    Read(call::Read),
    /// List servers' prompts
    Prompts(browse::Args),
    /// Print a prompt, such as for `lair run -`
    Prompt(call::Prompt),
    /// Sign in to a remote server with a browser
    Login(login::Args),
    /// Delete a remote server's tokens
    Logout(Named),
    /// Offer lair's command tools to an MCP client, on standard input and output
    Serve(Box<AgentFlags>),
}

#[derive(clap::Args)]
struct Named {
    /// As in `lair mcp list`
    server: String,
    #[command(flatten)]
    place: WorkspaceFlags,
}

pub async fn run(args: Args, host: Arc<Host>) -> Outcome {
    match args.action {
        Action::Add(args) => manage::add(args, &host)?,
        Action::Remove(named) => manage::remove(&named, &host)?,
        Action::List(args) => manage::list(&args, &host)?,
        Action::Tools(args) => return browse::tools(&args, &host).await,
        Action::Call(args) => return call::call(args, &host).await,
        Action::Resources(args) => return browse::resources(&args, &host).await,
        Action::Read(args) => call::read(&args, &host).await?,
        Action::Prompts(args) => return browse::prompts(&args, &host).await,
        Action::Prompt(args) => call::prompt(&args, &host).await?,
        Action::Login(args) => login::login(&args, &host).await?,
        Action::Logout(named) => login::logout(&named, &host)?,
        Action::Serve(flags) => return serve::serve(&flags, host).await,
    }
    Ok(ExitCode::SUCCESS)
}

impl Named {
    /// Loads the settings without printing their warnings, which would mostly be about other servers.
    fn settings(&self, host: &Host) -> Result<Settings, Failure> {
        let project = self.place.project(host)?;
        let loaded = lair_config::load(host, project.workspace(), &self.place.overrides())?;
        if loaded.settings.mcp_servers.iter().all(|server| server.name != self.server) {
            output::warn_all(&loaded.warnings);
        }
        Ok(loaded.settings)
    }

    fn entry<'a>(&self, settings: &'a Settings) -> Result<&'a lair_config::mcp::Server, Failure> {
        settings.mcp_servers.iter().find(|server| server.name == self.server).ok_or_else(|| {
            let names = settings.mcp_servers.iter().map(|server| &*server.name);
            let hint = match lair_config::nearest(&self.server, names) {
                Some(meant) => format!("Did you mean {meant}?"),
                None => "`lair mcp list` shows them".to_owned(),
            };
            Failure::usage(format!("there is no MCP server {:?}. {hint}", self.server))
        })
    }

    /// Returns all servers, after checking that the named one may start.
    fn servers(&self, host: &Host) -> Result<Servers, Failure> {
        let settings = self.settings(host)?;
        let entry = self.entry(&settings)?;
        if !matches!(entry.standing, Standing::Ready(_)) {
            let disabled = || format!("the MCP server {} is disabled in {}", entry.name, entry.source);
            return Err(Failure::usage(entry.problem().unwrap_or_else(disabled)));
        }
        lair_runtime::mcp_servers(host, &settings)
    }

    /// Does `work` with the server, and then closes it.
    async fn with<T>(
        &self,
        host: &Host,
        work: impl AsyncFnOnce(&Server) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let servers = self.servers(host)?;
        let server = servers.iter().find(|server| server.name() == self.server);
        let result =
            work(server.ok_or_else(|| Failure::failed("the server is gone from the settings"))?).await;
        servers.close().await;
        result
    }
}
