//! The command line of macOS's `sandbox-exec`. It is plain data, so it is built and tested everywhere.

use std::ffi::OsString;
use std::path::Path;

use super::mounts::pins;
use super::{Grant, Rule};

pub(crate) const PROGRAM: &str = "/usr/bin/sandbox-exec";

/// In a profile, the last rule that matches decides.
const BASE: &str = r#"(version 1)
(deny default)
(allow file-read* process-exec process-fork pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow file-write* file-ioctl
  (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper" "com.apple.FSEvents" "com.apple.system.logger"))
(allow system-socket (socket-domain AF_UNIX))
"#;

const NETWORK: &str = r#"(allow system-socket)
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.networkd" "com.apple.ocspd" "com.apple.trustd.agent"))
"#;

/// Everything before the program. Paths travel as parameters, so none can be read as part of the profile.
pub(crate) fn arguments(rules: &[Rule], network: bool) -> Vec<OsString> {
    let mut profile = [BASE, if network { NETWORK } else { "" }].concat();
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

    fn arguments_for(name: &str, network: bool) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        let workspace = root.path().join(name);
        std::fs::create_dir_all(workspace.join("sub/.git")).unwrap();
        let policy = Policy { hidden: vec![workspace.join("data")], ..Policy::new(&workspace) };
        let rules = crate::confine::rules(&Layout::new(&policy).unwrap(), Default::default());
        arguments(&rules, network).into_iter().map(|argument| argument.into_string().unwrap()).collect()
    }

    fn profile(arguments: &[String]) -> &str {
        &arguments[arguments.len() - 2]
    }

    #[test]
    fn exceptions_follow_the_folder_that_they_are_in() {
        let arguments = arguments_for("work", false);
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
        let arguments = arguments_for("work", false);
        let (name, _) =
            arguments.iter().find(|it| it.ends_with("/work/sub")).unwrap().split_once('=').unwrap();
        assert!(
            profile(&arguments).contains(&format!("(deny file-write-unlink (literal (param \"{name}\")))"))
        );
    }

    #[test]
    fn a_path_never_enters_the_profile() {
        let arguments = arguments_for("\")) (allow default", false);
        assert!(!profile(&arguments).contains("allow default"));
        assert_eq!(profile(&arguments).matches('(').count(), profile(&arguments).matches(')').count());
    }

    #[test]
    fn the_network_opens_only_on_request() {
        assert!(!profile(&arguments_for("work", false)).contains("(remote ip)"));
        assert!(profile(&arguments_for("work", true)).contains("(remote ip)"));
    }
}
