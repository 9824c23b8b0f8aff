//! A run as Markdown: what the user reads in the morning, and what a pull request says. Models wrote much of it, so
//! all of their text is escaped, quoted or fenced.

use lair_protocol::{
    Verdict,
    text::{dollars, usage},
    transcript::{fenced, literal, quoted},
};

use crate::{Outlook, Review, RunState, Standing, Status, StepState, TaskState, TaskStatus, text};

/// How much of each failed attempt's evidence is shown.
const EVIDENCE_BYTES: usize = 1_500;

/// Markdown blocks. One with nothing in it is left out.
#[derive(Default)]
struct Page(Vec<String>);

impl Page {
    fn add(&mut self, block: impl Into<String>) {
        self.0.extend(Some(block.into()).filter(|block| !block.trim().is_empty()));
    }

    fn list(&mut self, heading: &str, items: impl IntoIterator<Item = impl AsRef<str>>) {
        let items: Vec<_> = items.into_iter().map(|item| format!("- {}", literal(item.as_ref()))).collect();
        if !items.is_empty() {
            self.add(heading);
            self.add(items.join("\n"));
        }
    }
}

impl Status {
    /// How the run stands, in a sentence or two.
    pub fn headline(&self) -> String {
        let (summary, tally) = (&self.summary, self.summary.tally);
        let tasks = if tally.total == 1 { "task" } else { "tasks" };
        let missing =
            if self.missing().is_empty() { "" } else { " The reviewer finds the specification not met." };
        let (name, state, branch) = (&summary.name, text::word(&summary.state), &summary.branch);
        format!("{name}: {state}. {} of {} {tasks} landed on {branch}.{missing}", tally.landed, tally.total)
    }

    /// What the user should know before they merge, a sentence or a few each.
    pub fn concerns(&self, outlook: &Outlook) -> Vec<String> {
        let mut concerns = self.doubts();
        concerns.extend(self.flags().map(|(task, flag)| format!("The task {task} {flag}")));
        concerns.extend(self.merge_failure.iter().map(|cause| format!("The last merge failed: {cause}")));
        if self.tip != self.base {
            concerns.extend(outlook.moved.iter().chain(&outlook.skipped).cloned());
        }
        concerns
    }

    /// Those of the concerns that need no answer, and are about the work itself.
    pub fn doubts(&self) -> Vec<String> {
        let named = |label: &str, names: &[String]| {
            (!names.is_empty()).then(|| format!("{label}: {}", text::list(names)))
        };
        let excused: Vec<_> =
            self.failing.iter().filter(|name| !self.unexcused.contains(name)).cloned().collect();
        let mut doubts =
            Vec::from_iter(self.missing().iter().map(|it| format!("Missing, says the reviewer: {it}")));
        doubts.extend(self.tasks.iter().flat_map(TaskStatus::doubts));
        doubts.extend(named("Still failing, as before the run", &self.unexcused));
        doubts.extend(named("Known failures", &excused));
        doubts.extend(named("Flaky", &self.flaky));
        doubts.extend(self.open_questions.iter().map(|question| format!("Open question: {question}")));
        doubts.extend(self.lack_of_review().map(str::to_owned));
        doubts
    }

    fn lack_of_review(&self) -> Option<&'static str> {
        let has_ended =
            matches!(self.summary.state, RunState::Done | RunState::TestsFailing | RunState::Failed);
        match &self.final_review {
            Some(last) if last.review.is_none() => {
                Some("The reviewer gave no verdict on the specification as a whole.")
            }
            None if has_ended && self.spec.is_some() && self.tip != self.base => {
                Some("No reviewer has read the branch against the specification.")
            }
            _ => None,
        }
    }

    pub fn report(&self, outlook: &Outlook) -> String {
        let mut page = Page::default();
        page.add(format!("# {}", literal(&self.headline())));
        page.add(self.summary.reason.as_deref().map(quoted).unwrap_or_default());
        let troubles = self.tasks.iter().filter_map(|task| task.trouble(&self.summary.name));
        page.list("## Read this first", troubles.chain(self.concerns(outlook)));
        if !self.tasks.is_empty() {
            let rows: String = self.tasks.iter().map(|task| format!("\n{}", row(task.cells()))).collect();
            page.add(format!(
                "## Tasks\n\n| Task | State | Attempts | Proof | Review |\n|---|---|---|---|---|{rows}"
            ));
        }
        self.tasks.iter().filter(|task| task.attempts > 0).for_each(|task| task.add_to(&mut page));
        page.list("## The run", self.facts());
        page.0.join("\n\n") + "\n"
    }

    fn facts(&self) -> Vec<String> {
        let (checks, mut facts) = (self.checks, Vec::new());
        let is_met = self.final_review.iter().flat_map(|last| &last.review).any(|review| review.is_accepted);
        facts.extend(is_met.then(|| "The reviewer finds the specification met.".to_owned()));
        facts.extend(self.verify.iter().map(|it| {
            format!("Checks of merged results: {} passed, {} failed ({it})", checks.passed, checks.failed)
        }));
        let first_lines = self.notes.iter().filter_map(|note| note.lines().next());
        facts.extend(first_lines.map(|line| line.trim_end_matches(':').to_owned()));
        facts.extend(
            self.merged.iter().map(|merged| format!("Merged into {} as {:.8}.", merged.into, merged.commit)),
        );
        let budget = self.budget.map(|budget| format!(" of {}", dollars(budget))).unwrap_or_default();
        facts.push(format!("Used: {}{budget}", usage(&self.summary.tally.usage)));
        facts
    }
}

impl TaskStatus {
    /// The verdict of its proof, and that of its reviewer, in a word or two each.
    pub fn verdicts(&self) -> [String; 2] {
        [verdict_word(self.proof.as_ref().map(|proof| proof.verdict)), review_word(self.review.as_ref())]
    }

    /// Why it waits for the user, if it does.
    fn trouble(&self, run: &str) -> Option<String> {
        Some(match self.state {
            TaskState::Failed => {
                format!("The task {} failed: {}", self.id, self.evidence.as_ref()?.lines().next()?)
            }
            TaskState::Asking => {
                let (id, question) = (&self.id, &self.questions.last()?.text);
                format!("The task {id} asks: {question} — To answer: lair team answer {run} {id} TEXT")
            }
            _ => return None,
        })
    }

    fn doubts(&self) -> Vec<String> {
        let (id, has_landed) = (&self.id, self.state == TaskState::Landed);
        let mut doubts = Vec::from_iter(self.notes.iter().map(|note| format!("{id}: {note}")));
        let skipped = self.steps.iter().filter(|step| has_landed && step.state == StepState::Skipped);
        doubts.extend(skipped.map(|step| format!("The task {id} skipped a step: {}", step.describe())));
        if !has_landed && !self.earlier_commits.is_empty() {
            doubts.push(format!("The task {id} was sent back, and the branch still has its earlier work."));
        }
        doubts
    }

    fn cells(&self) -> [String; 5] {
        let [proof, review] = self.verdicts();
        [self.id.clone(), text::word(&self.state), self.attempts.to_string(), proof, review]
    }

    fn add_to(&self, page: &mut Page) {
        let state = (self.state != TaskState::Landed).then(|| format!(" ({})", text::word(&self.state)));
        let (id, title) = (literal(&self.id), literal(&self.task.title));
        page.add(format!("### {id}: {title}{}", state.unwrap_or_default()));
        if self.state == TaskState::Landed && self.changed.is_empty() {
            page.add("It changed no file.");
        }
        if let Some(summary) = &self.summary {
            page.add(format!("Its Kobold says:\n\n{}", quoted(&escaped(summary))));
        }
        if let Some(proof) = &self.proof {
            page.add(format!("Proof:\n\n{}", proof.receipt().to_markdown()));
        }
        if let Some(review) = &self.review {
            let verdict =
                if review.is_accepted { "The reviewer accepts it" } else { "The reviewer rejects it" };
            match review.reasons.is_empty() {
                true => page.add(format!("{verdict}.")),
                false => page.list(&format!("{verdict}:"), &review.reasons),
            }
        }
        page.list("Assumptions:", &self.assumptions);
        let answer = |answer: &Option<String>| {
            answer.as_ref().map_or("No answer yet.".to_owned(), |it| format!("Answer: {it}"))
        };
        page.list(
            "Questions:",
            self.questions.iter().map(|it| format!("{} — {}", it.text, answer(&it.answer))),
        );
        page.list("Reopened with:", &self.feedback);
        page.list(
            "Changed, though its plan does not name them:",
            lair_protocol::text::at_most(self.undeclared.clone(), 30),
        );
        page.list("Left out:", &self.notes);
        page.add(standings(&self.standings));
        let objections = self.standings.iter().zip(1..).flat_map(|(standing, number)| {
            standing.objections().map(move |objection| format!("Attempt {number}: {objection}"))
        });
        page.list("", objections);
        for failed in &self.failed_attempts {
            let evidence = fenced("text", &text::clip(&failed.evidence, EVIDENCE_BYTES));
            page.add(format!("Attempt {} did not land:\n\n{evidence}", failed.attempt));
        }
        if let Some(branch) = &self.branch {
            page.add(format!("Its work is on {}.", literal(branch)));
        }
    }
}

impl Standing {
    pub const HEADINGS: [&str; 8] =
        ["Attempt", "Model", "Verdict", "New tests", "Review", "Lines", "Cost", "Session"];

    /// `number` counts from 1.
    pub fn cells(&self, number: usize) -> [String; 8] {
        let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".to_owned());
        [
            format!("{number}{}", if self.is_winner { " (winner)" } else { "" }),
            self.model.clone(),
            verdict_word(self.verdict),
            or_dash((self.tests_tried > 0).then(|| format!("{} of {}", self.tests_passed, self.tests_tried))),
            review_word(self.review.as_ref()),
            self.lines.to_string(),
            or_dash(self.usage.cost_usd.map(dollars)),
            or_dash(self.session.map(|session| session.short())),
        ]
    }
}

fn standings(standings: &[Standing]) -> String {
    if standings.is_empty() {
        return String::new();
    }
    let rows = standings.iter().zip(1..).map(|(standing, number)| row(standing.cells(number)));
    let heading = [row(Standing::HEADINGS.map(str::to_owned)), "|---".repeat(Standing::HEADINGS.len()) + "|"];
    heading.into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

fn row<const N: usize>(cells: [String; N]) -> String {
    format!("| {} |", cells.map(|cell| literal(&cell).replace('|', "\\|")).join(" | "))
}

fn verdict_word(verdict: Option<Verdict>) -> String {
    verdict.map_or_else(|| "-".to_owned(), |verdict| text::word(&verdict))
}

fn review_word(review: Option<&Review>) -> String {
    review.map_or("-", |review| if review.is_accepted { "accepted" } else { "rejected" }).to_owned()
}

/// The lines stay apart.
fn escaped(text: &str) -> String {
    text.lines().map(literal).collect::<Vec<_>>().join("\n")
}
