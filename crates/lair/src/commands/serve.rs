//! `lair serve`

use std::{io, process::ExitCode, sync::Arc};

use lair_providers::SecretString;
use lair_runtime::Host;
use lair_server::{Options, Server};
use lair_terminal::{self as terminal, Signals, exit::INTERRUPTED};

use crate::{
    flags::AgentFlags,
    outcome::{Failure, Outcome},
    output,
};

#[derive(clap::Args)]
#[command(
    after_help = "-C is the root that all workspaces lie under. The token is LAIR_TOKEN, else a new one."
)]
pub struct Args {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port; 0 takes a free one
    #[arg(long, default_value_t = 5000)]
    port: u16,
    /// Ask for no token. Only on a loopback address
    #[arg(long)]
    no_auth: bool,
    /// Stop when standard input closes, for a program that starts lair
    #[arg(long)]
    exit_with_stdin: bool,
    #[command(flatten)]
    agent: AgentFlags,
}

pub async fn run(args: Args, host: Arc<Host>) -> Outcome {
    let flags = args.agent.overrides();
    let mut settings = args.agent.place.load(&host, &flags)?.settings;
    let skipped = settings.server.skipped_tokens.iter();
    output::warn_all(skipped.map(|cause| format!("a token is left out: {cause}")));
    let standard = host.var("OTEL_EXPORTER_OTLP_ENDPOINT").map(str::to_owned);
    settings.server.otlp_endpoint = settings.server.otlp_endpoint.or(standard);

    let given = host.var("LAIR_TOKEN").map(str::trim).filter(|token| !token.is_empty()).map(str::to_owned);
    let minted = (given.is_none() && !args.no_auth).then(|| lair_protocol::mint_id("lair"));
    let token = given.or(minted.clone()).filter(|_| !args.no_auth).map(SecretString::from);
    let root = args.agent.place.workspace(&host)?;
    let (runtime, teams) = crate::runtime::open_with_teams(host)?;
    let options = Options { host: args.host, port: args.port, root, settings, flags, token, teams };
    let mut signals = Signals::new()?;
    let server = Server::bind(runtime, options).await?;

    // Only a newly made token is printed, because this output may end up in a log.
    let query = minted.map(|token| format!("?token={token}")).unwrap_or_default();
    terminal::print(&format!("{}{query}", server.url()))?;
    if !server.address().ip().is_loopback() {
        terminal::warn(
            "other machines can reach this server, over plain HTTP. Put a proxy with TLS before it",
        );
    }
    terminal::note("Open this address in a browser. Ctrl-C stops the server.");

    let (stop, stopped) = tokio::sync::oneshot::channel();
    let mut serving =
        tokio::spawn(server.run(lair_compat::protocols(), async { stopped.await.unwrap_or_default() }));
    tokio::select! {
        _ = signals.next() => {}
        _ = end_of_input(), if args.exit_with_stdin => {}
        ended = &mut serving => return ended.map(|()| ExitCode::SUCCESS).map_err(Failure::failed),
    }
    let _ = stop.send(());
    tokio::select! {
        _ = serving => Ok(ExitCode::SUCCESS),
        _ = signals.next() => Ok(INTERRUPTED.into()),
    }
}

async fn end_of_input() {
    let _ = tokio::task::spawn_blocking(|| io::copy(&mut io::stdin(), &mut io::sink())).await;
}
