//! Decides which hosts a command reaches.

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use lair_http::proxy::{Refusal, Wanted};
use lair_http::{HttpSettings, Route};
use lair_protocol::{HostRule, Permission, mint_id};
use tokio::sync::{mpsc, oneshot};

use super::registries::{self, Registry};
use crate::{Policy, lock};

const MAX_REFUSALS_KEPT: usize = 8;

type Grants = Arc<dyn Fn() -> Vec<Permission> + Send + Sync>;

/// A session's, which its copies share.
pub(crate) struct Gate {
    policy: Policy,
    registries: OnceLock<Vec<Registry>>,
    pub grants: Mutex<Option<Grants>>,
    passes: Mutex<HashMap<String, Weak<Pass>>>,
    /// Programs try again and again, so the user is not asked twice about these.
    declined: Mutex<HashSet<Permission>>,
    asking: tokio::sync::Mutex<()>,
}

/// What one command may reach beyond the session's hosts, and what it has tried.
#[derive(Default)]
pub(crate) struct Pass {
    /// The proxy knows the command by this.
    pub password: String,
    hosts: Mutex<Vec<HostRule>>,
    /// Someone listens here while the command can be approved more.
    pub requests: Mutex<Option<mpsc::UnboundedSender<HostRequest>>>,
    /// The hosts that were approved while it waited.
    pub approved: Mutex<Vec<HostRule>>,
    /// Each host, with the cause unless it was simply not allowed.
    pub refused: Mutex<Vec<(HostRule, Option<String>)>>,
}

/// A running command waits for this permission. To drop the request refuses it.
pub struct HostRequest {
    pub permission: Permission,
    answer: oneshot::Sender<bool>,
}

impl HostRequest {
    pub fn answer(self, is_approved: bool) {
        let _ = self.answer.send(is_approved);
    }
}

impl Gate {
    pub fn new(policy: &Policy) -> Arc<Self> {
        let (registries, grants, passes, declined, asking) = Default::default();
        Arc::new(Self { policy: policy.clone(), registries, grants, passes, declined, asking })
    }

    /// `approved` are the hosts that the command was started with.
    pub fn pass(&self, approved: &[HostRule]) -> Arc<Pass> {
        let hosts = approved.iter().filter_map(|host| self.need(host)).flat_map(|need| hosts_of(&need));
        let hosts = Mutex::new(hosts.collect());
        let pass = Arc::new(Pass { password: mint_id("pass"), hosts, ..Pass::default() });
        let mut passes = lock(&self.passes);
        passes.retain(|_, pass| pass.strong_count() > 0);
        passes.insert(pass.password.clone(), Arc::downgrade(&pass));
        pass
    }

    pub fn granted(&self) -> Vec<Permission> {
        let grants = lock(&self.grants).clone();
        grants.map(|grants| grants()).unwrap_or_default()
    }

    /// The hosts of the settings, of the session's grants, and of this command.
    pub fn allowed(&self, pass: Option<&Pass>) -> Vec<HostRule> {
        let mut hosts: Vec<HostRule> = self.granted().iter().flat_map(hosts_of).collect();
        for entry in &self.policy.hosts {
            match entry.as_str() {
                HostRule::REGISTRIES => hosts.extend(self.registries().iter().map(|it| it.host.clone())),
                entry => hosts.extend(entry.parse()),
            }
        }
        hosts.extend(pass.into_iter().flat_map(|pass| lock(&pass.hosts).clone()));
        hosts
    }

    /// The hosts that any command may reach now.
    pub fn in_use(&self) -> Vec<HostRule> {
        let mut hosts = self.allowed(None);
        let passes: Vec<_> = lock(&self.passes).values().filter_map(Weak::upgrade).collect();
        hosts.extend(passes.iter().flat_map(|pass| lock(&pass.hosts).clone()));
        hosts
    }

    /// The local services among them. A plain connection does not say which command made it.
    pub fn services(&self) -> Vec<HostRule> {
        self.in_use().into_iter().filter(HostRule::is_loopback).collect()
    }

    pub fn has_issued(&self, password: &str) -> bool {
        lock(&self.passes).contains_key(password)
    }

    /// Whether one of `allowed` is where this package manager downloads from.
    pub fn has_registry_of(&self, tool: &str, allowed: &[HostRule]) -> bool {
        let is_its =
            |host: &HostRule| self.registries().iter().any(|it| it.tool == tool && host.covers(&it.host));
        allowed.iter().any(is_its)
    }

    /// `None` if every command reaches the host already.
    pub fn need(&self, host: &HostRule) -> Option<Permission> {
        if self.allows(host, None) {
            return None;
        }
        let (registries, host) = (self.registries(), host.simplified());
        if !registries.iter().any(|registry| registry.host == host) {
            return Some(Permission::Host(host.to_string()));
        }
        let mut hosts: Vec<_> = registries.iter().map(|registry| registry.host.to_string()).collect();
        hosts.dedup();
        Some(Permission::Registries(hosts))
    }

    fn allows(&self, host: &HostRule, pass: Option<&Pass>) -> bool {
        self.allowed(pass).iter().any(|rule| rule.covers(host))
    }

    fn registries(&self) -> &[Registry] {
        self.registries.get_or_init(|| registries::find(&self.policy))
    }

    /// The proxy's question.
    pub async fn judge(&self, Wanted { host, is_secure, password }: Wanted) -> Result<Route, Refusal> {
        let pass = password.as_ref().and_then(|password| lock(&self.passes).get(password)?.upgrade());
        let is_allowed = match pass.as_deref() {
            pass if self.allows(&host, pass) => true,
            Some(pass) => self.ask(&host, pass).await,
            None if password.is_none() => return Err(Refusal::NeedsPassword),
            None => false,
        };
        let mut cause = None;
        if is_allowed {
            match self.route(&host, is_secure, pass.as_deref()).await {
                Ok(route) => return Ok(route),
                Err(error) => cause = Some(error),
            }
        }
        let host = host.simplified();
        let text = cause.clone().unwrap_or_else(|| format!("{host} is not allowed"));
        pass.inspect(|pass| pass.note_refusal(host, cause));
        Err(Refusal::Denied(text))
    }

    async fn ask(&self, host: &HostRule, pass: &Pass) -> bool {
        // The answer for a connection beside this one may cover it too.
        let _one_at_a_time = self.asking.lock().await;
        let Some(permission) = self.need(host).filter(|_| !self.allows(host, Some(pass))) else {
            return true;
        };
        let requests = lock(&pass.requests).clone().filter(|_| !lock(&self.declined).contains(&permission));
        let (answer, answered) = oneshot::channel();
        let request = HostRequest { permission: permission.clone(), answer };
        let _ = requests.map(|requests| requests.send(request));
        match answered.await {
            Ok(true) => {
                lock(&pass.hosts).extend(hosts_of(&permission));
                lock(&pass.approved).push(host.simplified());
                return true;
            }
            Ok(false) => _ = lock(&self.declined).insert(permission),
            Err(_) => {}
        }
        false
    }

    /// The way to a host that is allowed.
    pub async fn route(
        &self,
        host: &HostRule,
        is_secure: bool,
        pass: Option<&Pass>,
    ) -> Result<Route, String> {
        // A company's own registry often has a private address, and the user has named it in their own settings.
        let is_users =
            self.registries().iter().any(|registry| registry.is_named && registry.host.covers(host));
        let is_opened = |address: SocketAddr| {
            is_users || address.to_string().parse().is_ok_and(|address| self.allows(&address, pass))
        };
        let settings = HttpSettings::from_env(|name| Some(self.policy.var(name)?.to_str()?.to_owned()));
        settings.route(host, is_secure, is_opened).await.map_err(|error| error.to_string())
    }
}

impl Pass {
    fn note_refusal(&self, host: HostRule, cause: Option<String>) {
        let mut refused = lock(&self.refused);
        if refused.len() < MAX_REFUSALS_KEPT && refused.iter().all(|(known, _)| *known != host) {
            refused.push((host, cause));
        }
    }
}

fn hosts_of(permission: &Permission) -> Vec<HostRule> {
    match permission {
        Permission::Host(host) => Vec::from_iter(host.parse()),
        Permission::Registries(hosts) => hosts.iter().flat_map(|host| host.parse()).collect(),
        _ => Vec::new(),
    }
}
