//! Launch, steps, memory and request size, beside Codex and pi.

use lair_testkit::Scratch;

use crate::{
    Setup,
    contender::Contender,
    measure::{self, RUNS, Run, median},
    report::{Baseline, Report},
};

const LONG_TASK: usize = 500;

pub fn compare(setup: &Setup, report: &mut Report) {
    let [lair, codex, pi] = rounds(setup, [Contender::Lair, Contender::Codex, Contender::Pi], 9, 0);
    let launch = |runs: &[Run]| median(runs, |run| run.to_first_request);
    let bytes = |runs: &[Run]| median(runs, |run| run.first_request_bytes);
    report.ratio("Launch to first request, ms", launch(&lair), ("Codex", launch(&codex)), 0.05);
    report.ratio("First request, bytes", bytes(&lair), ("Codex", bytes(&codex)), 0.25);
    report.aside("First request, bytes", bytes(&lair), ("pi", bytes(&pi)));
    report.ratio("Peak memory for one reply, MiB", memory(&lair), leanest(&codex, &pi), 0.25);

    let all = [Contender::Lair, Contender::LairUnsandboxed, Contender::Codex, Contender::Pi];
    let [lair, unsandboxed, codex, pi] = rounds(setup, all, RUNS, LONG_TASK);
    let step = |runs: &[Run]| median(runs, |run| run.per_step);
    report.ratio("A step of 500, sandbox off, ms", step(&unsandboxed), ("pi", step(&pi)), 0.33);
    report.ratio("A step of 500, sandbox on, ms", step(&lair), ("pi", step(&pi)), 0.25);
    report.aside("A step of 500, sandbox on, ms", step(&lair), ("Codex", step(&codex)));
    report.ratio("Peak memory for 500 steps, MiB", memory(&lair), leanest(&codex, &pi), 0.25);

    let printing = |line: &str| {
        let scratch = workspace(setup);
        let steps = || vec![Contender::Lair.shell(format!("{line}; echo end-$((6*7))"))];
        let run =
            |_| measure::run(steps(), "end-42", |model| Contender::Lair.command(setup, &scratch, model));
        memory(&(0..RUNS).map(run).collect::<Vec<_>>())
    };
    let flood = printing("yes a line of output | head -c 200000000");
    report.excess(
        "Peak memory when a command prints 200 MB, MiB",
        flood,
        ("one line", printing("true")),
        10.0,
    );
}

fn memory(runs: &[Run]) -> f64 {
    median(runs, |run| run.peak_mib)
}

fn leanest(codex: &[Run], pi: &[Run]) -> Baseline<'static> {
    if memory(codex) < memory(pi) { ("Codex", memory(codex)) } else { ("pi", memory(pi)) }
}

/// The contenders take turns, so that a slow moment of the machine hits them alike. Each first has a run that does
/// not count, in which it sets up its home folder.
fn rounds<const N: usize>(
    setup: &Setup,
    contenders: [Contender; N],
    rounds: usize,
    steps: usize,
) -> [Vec<Run>; N] {
    let homes = contenders.map(|_| workspace(setup));
    let mut runs = contenders.map(|_| Vec::new());
    for round in 0..=rounds {
        for ((contender, scratch), runs) in contenders.iter().zip(&homes).zip(&mut runs) {
            eprintln!("{contender:?}, {steps} steps, round {round} of {rounds}");
            let run = echo(setup, *contender, scratch, if round == 0 { steps.min(1) } else { steps });
            runs.extend((round > 0).then_some(run));
        }
    }
    runs
}

fn echo(setup: &Setup, contender: Contender, scratch: &Scratch, steps: usize) -> Run {
    let script = (1..=steps).map(|step| contender.shell(format!("echo out-$(({step}*7))")));
    let proof = if steps == 0 { "go".to_owned() } else { format!("out-{}", steps * 7) };
    measure::run(script.collect(), &proof, |model| contender.command(setup, scratch, model))
}

fn workspace(setup: &Setup) -> Scratch {
    let scratch = Scratch::new(&setup.scratch);
    scratch.write("README.md", "A workspace.\n");
    scratch.commit_all();
    scratch
}
