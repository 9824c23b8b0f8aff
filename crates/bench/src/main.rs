//! Measures lair beside other agents and tools. `scripts/bench.sh` builds and runs it, and
//! `docs/performance.md` explains each row.

#![allow(clippy::print_stdout, clippy::print_stderr)]

mod cluster;
mod contender;
mod cost;
mod load;
mod measure;
mod peers;
mod proof;
mod report;
mod scale;
mod team;

use std::{path::PathBuf, process::ExitCode};

use report::Report;

pub struct Setup {
    /// A build as users get it.
    pub lair: PathBuf,
    /// The folder that has the `codex` and `pi` commands.
    pub peers: PathBuf,
    /// Where scratch folders are made. It should be on an ordinary disk, not in memory.
    pub scratch: PathBuf,
}

type Comparison = fn(&Setup, &mut Report);

const PARTS: [(&str, Comparison); 7] = [
    ("peers", peers::compare),
    ("cost", cost::compare),
    ("scale", scale::compare),
    ("proof", proof::compare),
    ("load", load::compare),
    ("team", team::compare),
    ("cluster", cluster::compare),
];

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [lair, peers, scratch, parts @ ..] = arguments.as_slice() else {
        eprintln!(
            "usage: lair-bench LAIR PEERS_BIN SCRATCH [peers] [cost] [scale] [proof] [load] [team] [cluster]"
        );
        return ExitCode::from(2);
    };
    let setup = Setup { lair: lair.into(), peers: peers.into(), scratch: scratch.into() };
    let mut report = Report::default();
    for (name, compare) in PARTS {
        // The cluster runs only by name, since it needs another build.
        if parts.iter().any(|part| part == name) || parts.is_empty() && name != "cluster" {
            compare(&setup, &mut report);
        }
    }
    println!("{report}");
    if report.has_miss() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
