//! An entry with its variables expanded: all that starting a server takes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lair_host::expand_tilde;
use lair_host::files;
use secrecy::SecretString;

use super::seal::Seal;
use super::written::{WORKSPACE_VAR, Written, is_secret_name, variables_in};
use crate::settings::expand::expand_text;
use crate::settings::kind::{HIDDEN, is_url};
use crate::{Host, dotenv};

/// What every server gets of lair's environment, beside `LC_*`: enough to find programs, caches and the network.
const BASICS: &str = "HOME LANG LOGNAME PATH SHELL TERM TMPDIR TZ USER XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME \
                      XDG_RUNTIME_DIR HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy \
                      NODE_EXTRA_CA_CERTS SSL_CERT_DIR SSL_CERT_FILE";

/// Hiding a shorter value, such as "1" or "true", would garble messages.
const MIN_SECRET_BYTES: usize = 6;

pub struct Launch {
    pub transport: Transport,
    /// How long a request may go without an answer or a sign of progress.
    pub timeout: Duration,
    pub startup_timeout: Duration,
    secrets: Vec<String>,
    seal: Seal,
}

pub enum Transport {
    Stdio(Program),
    Http(Remote),
}

pub struct Program {
    /// The program, and then its arguments.
    pub command: Vec<String>,
    pub folder: PathBuf,
    /// Its whole environment.
    pub env: Vec<(OsString, OsString)>,
}

pub struct Remote {
    pub url: String,
    pub headers: BTreeMap<String, SecretString>,
    pub oauth: OAuth,
}

/// Without any of these, lair registers itself with the server's authorization server.
pub struct OAuth {
    pub grant: Grant,
    pub client_id: Option<String>,
    pub client_secret: Option<SecretString>,
    pub client_metadata_url: Option<String>,
    pub scopes: Vec<String>,
    /// 0 is any free one.
    pub callback_port: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grant {
    /// A person signs in with a browser.
    AuthorizationCode,
    /// The client's id and secret are enough.
    ClientCredentials,
}

impl Launch {
    pub(super) fn new(written: &Written, host: &Host, seal: Seal) -> Result<Self, String> {
        let mut expander = Expander::new(host, seal.workspace());
        let transport = match &written.url {
            Some(url) => Transport::Http(expander.remote(url, written)?),
            None => Transport::Stdio(expander.program(written, seal.is_projects())?),
        };
        let mut secrets = expander.secrets;
        secrets.retain(|secret| secret.len() >= MIN_SECRET_BYTES);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Ok(Self {
            transport,
            timeout: written.timeout,
            startup_timeout: written.startup_timeout,
            secrets,
            seal,
        })
    }

    /// Fails if a script of the workspace that the entry names is no longer the one that was trusted.
    pub fn check_scripts(&self) -> Result<(), String> {
        self.seal.check()
    }

    /// The values in the entry that are secret.
    pub fn secrets(&self) -> &[String] {
        &self.secrets
    }

    /// What a server or a library said, without the entry's secrets.
    pub fn redact(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN))
    }
}

impl fmt::Debug for Launch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Launch").finish_non_exhaustive()
    }
}

/// Expands an entry's values, and notes which of them are secret.
pub(super) struct Expander<'a> {
    host: &'a Host,
    workspace: &'a Path,
    secrets: Vec<String>,
}

impl<'a> Expander<'a> {
    pub fn new(host: &'a Host, workspace: &'a Path) -> Self {
        Self { host, workspace, secrets: Vec::new() }
    }

    fn text(&mut self, text: &str) -> Result<String, String> {
        let secret = variables_in(text).into_iter().filter(|name| is_secret_name(name));
        self.secrets.extend(secret.filter_map(|name| self.host.var(&name).map(str::to_owned)));
        let lookup =
            |name: &str| if name == WORKSPACE_VAR { self.workspace.to_str() } else { self.host.var(name) };
        expand_text(text, lookup).map_err(|name| format!("it needs the variable {name}, which is not set"))
    }

    fn secret(&mut self, text: &str) -> Result<String, String> {
        let value = self.text(text)?;
        // A server may quote the token of "Bearer TOKEN" alone.
        self.secrets.extend(value.rsplit(' ').next().map(str::to_owned));
        Ok(value)
    }

    /// No shell stands between lair and a server, so `~` is expanded here.
    pub fn word(&mut self, text: &str) -> Result<String, String> {
        let word = self.text(text)?;
        if word != "~" && !word.starts_with("~/") {
            return Ok(word);
        }
        Ok(expand_tilde(Path::new(&word), self.host.user_home()).to_string_lossy().into_owned())
    }

    pub fn folder(&mut self, written: &Written) -> Result<PathBuf, String> {
        written
            .cwd
            .as_ref()
            .map_or(Ok(self.workspace.to_owned()), |cwd| Ok(self.workspace.join(self.word(cwd)?)))
    }

    fn program(&mut self, written: &Written, is_projects: bool) -> Result<Program, String> {
        let is_basic = |name: &str| name.starts_with("LC_") || BASICS.split(' ').any(|basic| basic == name);
        let mut env = self.host.environment();
        env.retain(|(name, _)| name.to_str().is_some_and(is_basic));
        // A project's server is trusted to run the project's packages, and may need its active `.venv`.
        let whole_path = self.host.vars().find(|(name, _)| is_projects && *name == "PATH");
        env.extend(whole_path.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let mut own =
            written.env_file.as_ref().map_or(Ok(Vec::new()), |file| self.env_file(file, is_projects))?;
        for (name, value) in &written.env {
            own.push((name.clone(), self.text(value)?));
        }
        let secret = own.iter().filter(|(name, value)| is_secret_name(name) || has_password(value));
        self.secrets.extend(secret.map(|(_, value)| value.clone()));
        env.extend(own.into_iter().map(|(name, value)| (name.into(), value.into())));

        let command = written.command.iter().map(|word| self.word(word)).collect::<Result<Vec<_>, _>>()?;
        self.secrets.extend(command.iter().filter(|word| has_password(word)).cloned());
        Ok(Program { command, folder: self.folder(written)?, env })
    }

    /// Lines of `NAME=value`, as in a `.env` file.
    fn env_file(&mut self, name: &str, is_projects: bool) -> Result<Vec<(String, String)>, String> {
        let file = self.workspace.join(self.word(name)?);
        if is_projects && files::resolve_within(self.workspace, &file).is_err() {
            return Err(format!("its `env_file` {name:?} is no file of the project"));
        }
        let text = files::read_text(&file).map_err(|error| error.to_string())?;
        let text = text.ok_or_else(|| format!("its `env_file` {name:?} does not exist"))?;
        let set = dotenv::variables(&text).into_iter().filter(|variable| variable.is_set);
        Ok(set.map(|variable| (variable.name.to_owned(), variable.value().into_owned())).collect())
    }

    fn remote(&mut self, url: &str, written: &Written) -> Result<Remote, String> {
        let url = self.text(url)?;
        if !is_url(&url) {
            return Err("its `url` must start with http:// or https://".to_owned());
        }
        self.secrets.extend(url.split_once('?').map(|(_, query)| query.to_owned()));
        self.secrets.extend(has_password(&url).then(|| url.clone()));
        let headers =
            written.headers.iter().map(|(name, value)| Ok((name.clone(), self.secret(value)?.trim().into())));
        let headers = headers.collect::<Result<_, String>>()?;
        Ok(Remote { url, headers, oauth: self.oauth(&written.oauth)? })
    }

    fn oauth(&mut self, fields: &BTreeMap<String, String>) -> Result<OAuth, String> {
        let client_secret = fields.get("client_secret").map(|text| self.secret(text)).transpose()?;
        let mut field = |name: &str| fields.get(name).map(|text| self.text(text)).transpose();
        let port = field("callback_port")?.map_or(Ok(0), |port| port.parse());
        Ok(OAuth {
            grant: match field("grant")?.as_deref() {
                None | Some("authorization_code") => Grant::AuthorizationCode,
                Some("client_credentials") => Grant::ClientCredentials,
                Some(_) => {
                    return Err("its `oauth.grant` must be authorization_code or client_credentials".into());
                }
            },
            client_id: field("client_id")?,
            client_secret: client_secret.map(Into::into),
            client_metadata_url: field("client_metadata_url")?,
            scopes: field("scopes")?.unwrap_or_default().split_whitespace().map(str::to_owned).collect(),
            callback_port: port.map_err(|_| "its `oauth.callback_port` must be a port's number")?,
        })
    }
}

fn has_password(text: &str) -> bool {
    let authority = text.split_once("://").and_then(|(_, rest)| rest.split('/').next());
    authority.is_some_and(|authority| authority.contains('@'))
}
