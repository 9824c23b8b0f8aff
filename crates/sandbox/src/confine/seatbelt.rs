//! The command line of macOS's `sandbox-exec`. It is plain data, so it is built and tested everywhere.

use std::ffi::OsString;
use std::path::Path;

use super::mounts::pins;
use super::{Grant, Rule};

pub(crate) const PROGRAM: &str = "/usr/bin/sandbox-exec";

/// In a profile, the last rule that matches decides. The system gives the extension for terminals only to the sandbox
/// that has opened one. Java asks for the processor's grade in a way that counts as a write.
const BASE: &str = r#"(version 1)
(deny default)
(allow file-read* process-exec process-fork pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow file-write-data file-ioctl
  (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
(deny file-read-data (regex #"^/dev/ttys[0-9]+$"))
(allow file-read-data file-write* (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper" "com.apple.FSEvents" "com.apple.PowerManagement.control")
  (global-name "com.apple.system.logger" "com.apple.system.notification_center")
  (global-name "com.apple.cfprefsd.agent" "com.apple.cfprefsd.daemon") (local-name "com.apple.cfprefsd.agent"))
(allow system-socket (socket-domain AF_UNIX))
"#;

/// These services judge certificates. They can fetch a URL that a certificate names, so they are closed to a command
/// that may reach no host.
const TLS: &str = r#"(allow mach-lookup
  (global-name "com.apple.SecurityServer" "com.apple.ocspd" "com.apple.trustd" "com.apple.trustd.agent"))
"#;

const NETWORK: &str = r#"(allow system-socket)
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.networkd"))
"#;

/// What a profile leaves open of the network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    All,
    /// These ports of the host's loopback: lair's proxy, and the local services that are allowed.
    Ports {
        ports: Vec<u16>,
        has_hosts: bool,
    },
}

impl Reach {
    fn rules(&self) -> String {
        let Self::Ports { ports, has_hosts } = self else { return [NETWORK, TLS].concat() };
        let open =
            ports.iter().map(|port| format!("(allow network-outbound (remote tcp \"localhost:{port}\"))\n"));
        open.chain(has_hosts.then(|| TLS.to_owned())).collect()
    }
}

/// Everything before the program. Paths travel as parameters, so none can be read as part of the profile.
pub(crate) fn arguments(rules: &[Rule], reach: &Reach) -> Vec<OsString> {
    let mut profile = BASE.to_owned() + &reach.rules();
    let mut arguments = Vec::new();
    let mut parameter = |path: &Path| {
        let name = format!("P{}", arguments.len() / 2);
        let mut definition = OsString::from(format!("{name}="));
        definition.push(path);
        arguments.extend(["-D".into(), definition]);
        format!("(param \"{name}\")")
    };
    for rule in rules {
        let path = format!("(subpath {})", parameter(rule.path()));
        profile += &match rule.grant {
            Grant::Write => format!("(allow file-read* file-write* network-bind network-outbound {path})\n"),
            Grant::Read => format!("(allow file-read* {path})\n(deny file-write* {path})\n"),
            Grant::Hide => format!("(deny file-read* file-write* network-outbound {path})\n"),
        };
    }
    // Rules go by path, so what is guarded must not be moved out from under them.
    let present: Vec<_> = rules.iter().filter(|rule| rule.path().exists()).cloned().collect();
    for folder in pins(&present) {
        profile += &format!("(deny file-write-unlink (literal {}))\n", parameter(&folder));
    }
    arguments.extend(["-p".into(), profile.into(), "--".into()]);
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Policy;
    use crate::layout::Layout;

    const CLOSED: Reach = Reach::Ports { ports: Vec::new(), has_hosts: false };

    fn arguments_for(name: &str, reach: Reach) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        let workspace = root.path().join(name);
        std::fs::create_dir_all(workspace.join("sub/.git")).unwrap();
        let policy = Policy { hidden: vec![workspace.join("data")], ..Policy::new(&workspace) };
        let rules = crate::confine::rules(&Layout::new(&policy).unwrap(), Default::default());
        arguments(&rules, &reach).into_iter().map(|argument| argument.into_string().unwrap()).collect()
    }

    fn profile(arguments: &[String]) -> &str {
        &arguments[arguments.len() - 2]
    }

    #[test]
    fn exceptions_follow_the_folder_that_they_are_in() {
        let arguments = arguments_for("work", CLOSED);
        let position = |action: &str, suffix: &str| {
            let (name, _) =
                arguments.iter().find(|it| it.ends_with(suffix)).unwrap().split_once('=').unwrap();
            profile(&arguments).find(&format!("({action} (subpath (param \"{name}\")))")).unwrap()
        };
        let workspace = position("allow file-read* file-write* network-bind network-outbound", "/work");
        assert!(workspace < position("deny file-write*", "/work/.git"));
        assert!(workspace < position("deny file-read* file-write* network-outbound", "/work/data"));
    }

    #[test]
    fn a_folder_that_holds_a_guarded_path_cannot_be_renamed() {
        let arguments = arguments_for("work", CLOSED);
        let (name, _) =
            arguments.iter().find(|it| it.ends_with("/work/sub")).unwrap().split_once('=').unwrap();
        assert!(
            profile(&arguments).contains(&format!("(deny file-write-unlink (literal (param \"{name}\")))"))
        );
    }

    #[test]
    fn a_path_never_enters_the_profile() {
        let arguments = arguments_for("\")) (allow default", CLOSED);
        assert!(!profile(&arguments).contains("allow default"));
        assert_eq!(profile(&arguments).matches('(').count(), profile(&arguments).matches(')').count());
    }

    #[test]
    fn the_network_opens_only_on_request() {
        assert!(!profile(&arguments_for("work", CLOSED)).contains("(remote ip)"));
        assert!(profile(&arguments_for("work", Reach::All)).contains("(remote ip)"));
    }

    #[test]
    fn single_hosts_open_only_their_ports_and_the_judges_of_certificates() {
        let arguments = arguments_for("work", Reach::Ports { ports: vec![5432, 50_000], has_hosts: true });
        let remote: Vec<_> = profile(&arguments).lines().filter(|line| line.contains("(remote ")).collect();
        assert_eq!(
            remote,
            [5432, 50_000].map(|port| format!("(allow network-outbound (remote tcp \"localhost:{port}\"))"))
        );
        assert!(profile(&arguments).contains("trustd") && !profile(&arguments).contains("mDNSResponder"));
        assert!(!profile(&arguments_for("work", CLOSED)).contains("trustd"));
    }
}
