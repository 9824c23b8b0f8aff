//! What a confined session starts from.
//!
//! Its user can write anything in the workspace, at any moment, and lair reads as the operator. So nothing there
//! is read except through the sandbox: no settings, agents, skills or MCP entries, and nothing in the folders above.

use std::{os::unix::ffi::OsStrExt, path::Path};

use lair_agent::Toolbox;
use lair_catalog::Catalog;
use lair_config::{Host, Instructions, Loaded, Overrides};
use lair_sandbox::Sandbox;

use crate::Error;

const SHELL_TOOLS: [&str; 2] = ["run_command", "check_command"];

const NO_WAY_OUT: &str = "Commands have no network, and cannot run unsandboxed.";
const ONLY_HOSTS: &str = "Commands reach only the hosts that this server lists, and cannot run unsandboxed.";
const NO_SHELL: &str =
    "You cannot run commands, since this server has no sandbox for them. Use the file tools.";

/// The operator's settings, without what leads out of the sandbox.
pub(crate) fn settings(host: &Host, project: &Path, flags: &Overrides) -> Result<Loaded, Error> {
    // MCP servers start here: in the workspace, `npx` or `python -m` would run the user's code outside the sandbox.
    let name = blake3::hash(project.as_os_str().as_bytes()).to_hex();
    let stand_in = host.data_dir().join("confined").join(&name[..32]);
    let mut loaded = lair_config::load(host, &stand_in, flags)?;
    // The warnings are about the operator's files, which this user can neither see nor mend.
    loaded.warnings.clear();
    let settings = &mut loaded.settings;
    // They are what the operator has set up for their own work in another program.
    settings.hooks.retain(|hook| hook.claude_matcher.is_none());
    (settings.relay.inbox, settings.relay.outbox) = (None, None);
    settings.mcp_servers.retain(|server| settings.sandbox.shared_servers.contains(&server.name));
    if !settings.mcp_servers.is_empty() {
        lair_host::files::create_private_dir(&stand_in)?;
    }
    Ok(loaded)
}

/// The built-in agents and skills, and those in lair's settings folder. Not those that other programs keep in
/// the operator's home.
pub(crate) fn catalog(host: &Host) -> Result<Catalog, Error> {
    let homeless = Host::new([("LAIR_HOME".into(), host.config_dir().into())])?;
    let no_project = Path::new("");
    let mut catalog = Catalog::load(&homeless, no_project);
    catalog.agent_warnings.clear();
    catalog.skill_warnings.clear();
    catalog.tools.warnings.clear();
    Ok(catalog)
}

/// Reads the instruction files of one folder. `prefix` is its path from the workspace.
pub(crate) fn instructions(sandbox: &Sandbox, folder: &Path, prefix: &str) -> Instructions {
    Instructions::opened_by(prefix, |name| sandbox.open(&sandbox.resolve_read(folder.join(name)).ok()?).ok())
}

/// Takes the shell away if nothing can confine it. Returns what the model must know of its commands.
pub(crate) async fn fit_shell(
    sandbox: &Sandbox,
    has_hosts: bool,
    tools: &mut Toolbox,
) -> Option<&'static str> {
    tools.names().into_iter().find(|name| SHELL_TOOLS.contains(name))?;
    if sandbox.check_commands().await.is_ok() {
        return Some(if has_hosts { ONLY_HOSTS } else { NO_WAY_OUT });
    }
    tools.retain(|name| !SHELL_TOOLS.contains(&name));
    Some(NO_SHELL)
}
