//! Command tools. But for those in `real`, these tests run stand-ins that send nothing.

mod exec;
mod mcp_serve;
mod own;
mod real;
mod report;
mod scope;

use std::{fs, os::unix::fs::PermissionsExt};

use lair_testkit::{Step, call, json, say};
use serde_json::Value;

use crate::support::{Lair, Run};

/// Runs `script` in place of the program `name`. Nothing else is on the `PATH` before it.
pub fn stand_in(lair: &mut Lair, name: &str, script: &str) {
    let program = lair.write(format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:/usr/bin:/bin", lair.path("bin").display());
    lair.set_env("PATH", path);
}

/// `nmap` and `sqlmap` only print their arguments, and leave the file `started`.
pub fn with_stand_ins() -> Lair {
    let mut lair = Lair::new();
    let script = format!("touch '{}'; echo \"ran with $*\"", lair.path("started").display());
    for name in ["nmap", "sqlmap"] {
        stand_in(&mut lair, name, &script);
    }
    lair
}

/// One field of each entry of the audit log.
pub fn audited(lair: &Lair, field: &str) -> Vec<Value> {
    let log = lair.run(&["tools", "audit", "--json"]).exits(0).json();
    log.as_array().unwrap().iter().map(|entry| entry[field].clone()).collect()
}

fn scan(target: &str) -> Step {
    call("nmap_scan", json!({"target": target, "scan_type": "quick"}))
}

/// A turn of the `security` agent, whose scope is 127.0.0.1.
fn assess(lair: &Lair, steps: impl IntoIterator<Item = Step>, flags: &[&str]) -> Run {
    let flags = [&["--agent", "security", "--scope", "127.0.0.1"], flags].concat();
    let (run, _) = lair.task(steps.into_iter().chain([say("Done.")]), &flags);
    run.exits(0);
    run
}
