//! What a run's trials add up to.

mod html;
mod statistics;

use std::collections::BTreeMap;

use lair_protocol::{Usage, text};
use serde::Serialize;

use crate::{Outcome, Trial};

/// A difference that equal variants show more often than this is within the noise.
const NOISE: f64 = 0.05;

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub summary: Summary,
    pub trials: Vec<Trial>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "summary")]
pub struct Summary {
    /// Of the first variant.
    pub tasks: usize,
    pub solved: usize,
    pub variants: Vec<Score>,
    /// Each further variant against the first.
    pub comparisons: Vec<Comparison>,
    /// The cause for each task that is broken.
    pub broken: BTreeMap<String, String>,
    /// The number of trials that an outage, the budget or an interrupt has left open.
    pub unfinished: usize,
    /// The number of trials whose task has no verify command.
    pub unjudged: usize,
    pub is_over_budget: bool,
    /// Of all trials, counted or not, and of those that a crash has cut off.
    pub usage: Usage,
}

/// It counts only the trials that were judged.
#[derive(Serialize)]
pub struct Score {
    pub variant: String,
    pub tasks: usize,
    /// The tasks that every trial solved.
    pub solved: usize,
    pub trials: usize,
    /// The mean of the tasks' own rates.
    pub rate: f64,
    /// Repeats of a task are not independent, so this rests on the number of tasks.
    pub interval: [f64; 2],
    pub usage: Usage,
    /// What all trials used, over the number that were solved.
    pub dollars_per_solved: Option<f64>,
    pub tokens_per_solved: Option<u64>,
    pub steps_per_trial: f64,
    pub seconds_per_trial: f64,
    pub failed_edits: u32,
    /// The trials that ended as done, and were not solved.
    pub false_claims: usize,
}

#[derive(Serialize)]
pub struct Comparison {
    pub variant: String,
    pub against: String,
    /// The number of tasks that both were judged on.
    pub tasks: usize,
    /// The tasks that it solved more often, and less often.
    pub better: Vec<String>,
    pub worse: Vec<String>,
    pub p_value: f64,
    pub is_noise: bool,
}

impl Report {
    pub(crate) fn new(labels: &[&str], trials: Vec<Trial>, usage: Usage) -> Self {
        let variants: Vec<_> = labels.iter().map(|label| Score::new(label, &trials)).collect();
        let (tasks, solved) = variants.first().map_or((0, 0), |first| (first.tasks, first.solved));
        let comparisons =
            labels.iter().skip(1).map(|label| Comparison::new(label, labels[0], &trials)).collect();
        let with = |outcome| trials.iter().filter(move |trial| trial.outcome == outcome);
        let summary = Summary {
            tasks,
            solved,
            variants,
            comparisons,
            broken: with(Outcome::Broken).map(|trial| (trial.task.clone(), trial.cause.clone())).collect(),
            unfinished: with(Outcome::Unfinished).count(),
            unjudged: with(Outcome::Unjudged).count(),
            is_over_budget: trials.iter().any(Trial::is_over_budget),
            usage,
        };
        Self { summary, trials }
    }

    pub fn is_complete(&self) -> bool {
        self.summary.unfinished == 0
    }
}

impl Summary {
    /// What the table does not show.
    pub fn remarks(&self) -> Vec<String> {
        let broken =
            self.broken.iter().map(|(task, cause)| format!("{task} is broken, and does not count: {cause}"));
        let how = if self.is_over_budget { "With a higher --max-cost, the" } else { "The" };
        let unfinished = (self.unfinished > 0).then(|| {
            format!(
                "Unfinished trials, which do not count: {}. {how} same command goes on with them.",
                self.unfinished
            )
        });
        let unjudged = (self.unjudged > 0).then(|| {
            format!(
                "Trials without a judge: {}. Their patches are in predictions-N.jsonl, beside the report.",
                self.unjudged
            )
        });
        self.comparisons
            .iter()
            .map(Comparison::sentence)
            .chain(broken)
            .chain(unfinished)
            .chain(unjudged)
            .collect()
    }
}

impl Score {
    pub const HEADINGS: [&str; 10] = [
        "Variant",
        "Tasks",
        "Solved",
        "95% interval",
        "$/solved",
        "Tokens/solved",
        "Steps/trial",
        "Failed edits",
        "Time/trial",
        "False claims",
    ];

    fn new(label: &str, all: &[Trial]) -> Self {
        let (trials, rates): (Vec<_>, _) = (judged(label, all).collect(), rates(label, all));
        let rate = rates.values().fold(0.0, |sum, rate| sum + rate) / rates.len().max(1) as f64;
        let solved = trials.iter().filter(|trial| trial.outcome == Outcome::Solved).count();
        let mean = |figure: fn(&Trial) -> f64| {
            trials.iter().fold(0.0, |sum, trial| sum + figure(trial)) / trials.len().max(1) as f64
        };
        let mut usage = Usage::default();
        trials.iter().for_each(|trial| usage += trial.usage);
        Self {
            variant: label.to_owned(),
            tasks: rates.len(),
            solved: rates.values().filter(|rate| **rate >= 1.0).count(),
            trials: trials.len(),
            rate,
            interval: statistics::interval(rate, rates.len()),
            usage,
            dollars_per_solved: usage.cost_usd.filter(|_| solved > 0).map(|cost| cost / solved as f64),
            tokens_per_solved: tokens(&usage).checked_div(solved as u64),
            steps_per_trial: mean(|trial| trial.steps.into()),
            seconds_per_trial: mean(|trial| trial.seconds),
            failed_edits: trials.iter().map(|trial| trial.failed_edits).sum(),
            false_claims: trials
                .iter()
                .filter(|it| it.claimed_success && it.outcome == Outcome::Unsolved)
                .count(),
        }
    }

    pub fn cells(&self) -> [String; 10] {
        let ([low, high], none) = (self.interval.map(|rate| rate * 100.0), || "-".to_owned());
        let mut cells = [
            self.variant.clone(),
            self.tasks.to_string(),
            format!("{:.0}%", self.rate * 100.0),
            format!("{low:.0}% to {high:.0}%"),
            self.dollars_per_solved.map_or_else(none, text::dollars),
            self.tokens_per_solved.map_or_else(none, text::count),
            format!("{:.1}", self.steps_per_trial),
            self.failed_edits.to_string(),
            format!("{:.0} s", self.seconds_per_trial),
            format!("{} of {}", self.false_claims, self.trials),
        ];
        if self.tasks == 0 {
            cells[2..].fill_with(none);
        }
        cells
    }
}

impl Comparison {
    fn new(label: &str, against: &str, trials: &[Trial]) -> Self {
        let (own, theirs) = (rates(label, trials), rates(against, trials));
        let tasks = |differs: fn(&f64, &f64) -> bool| -> Vec<String> {
            let found =
                own.iter().filter(|(task, rate)| theirs.get(*task).is_some_and(|other| differs(rate, other)));
            found.map(|(task, _)| task.to_string()).collect()
        };
        let (better, worse) = (tasks(f64::gt), tasks(f64::lt));
        let p_value = statistics::chance(better.len(), worse.len());
        Self {
            variant: label.into(),
            against: against.into(),
            tasks: own.keys().filter(|task| theirs.contains_key(*task)).count(),
            better,
            worse,
            p_value,
            is_noise: p_value > NOISE,
        }
    }

    fn sentence(&self) -> String {
        let Self { variant, against, tasks, better, worse, p_value, is_noise } = self;
        if *tasks == 0 {
            return format!("No task was judged for both {against} and {variant}.");
        }
        let chance = if *p_value < 0.001 { "p < 0.001".to_owned() } else { format!("p = {p_value:.3}") };
        let (better, worse) = (better.len(), worse.len());
        let verdict = if *is_noise { "within the noise" } else { "more than noise" };
        format!(
            "Task by task against {against}, {variant} wins {better} and loses {worse}. That is {verdict} ({chance})."
        )
    }
}

fn judged<'a>(label: &'a str, trials: &'a [Trial]) -> impl Iterator<Item = &'a Trial> {
    trials.iter().filter(move |trial| trial.variant == label && trial.outcome.counts())
}

/// The share of a variant's trials that solved each task.
fn rates<'a>(label: &'a str, trials: &'a [Trial]) -> BTreeMap<&'a str, f64> {
    let mut counts = BTreeMap::<_, (f64, f64)>::new();
    for trial in judged(label, trials) {
        let (solved, all) = counts.entry(trial.task.as_str()).or_default();
        *solved += f64::from(trial.outcome == Outcome::Solved);
        *all += 1.0;
    }
    counts.into_iter().map(|(task, (solved, all))| (task, solved / all)).collect()
}

fn tokens(usage: &Usage) -> u64 {
    usage.input_tokens.saturating_add(usage.output_tokens)
}
