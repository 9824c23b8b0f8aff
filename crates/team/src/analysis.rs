//! From a specification to a plan: Wyrm's survey, and Wyvern's graph of tasks.

use std::sync::Arc;

use lair_catalog::Catalog;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::{
    Assignment, Error, LocalExecutor, Outcome, Plan, Preparation, Priority, SessionEntry, Setback, Survey,
    state::Run, text, tools::hand_in,
};

/// How often Wyvern is asked again when it ends its turn without a plan that can be used.
const MAX_REMINDERS: u32 = 2;
const MAX_QUESTIONS: usize = 20;

/// What a role needs to study the run's branch.
pub(crate) struct AnalysisJob {
    pub local: Arc<LocalExecutor>,
    pub assignment: Assignment,
    pub commit: String,
    pub preparation: Preparation,
    pub report: Box<dyn Fn(SessionEntry) + Send + Sync>,
    pub stop: CancellationToken,
}

/// A role's result, or why there is none yet: a setback, or `None` if it was stopped.
pub(crate) type Studied<T> = Result<T, Option<Setback>>;

/// A plan, and the questions that Wyvern would have asked.
pub(crate) type Planned = (Plan, Vec<String>);

impl AnalysisJob {
    pub async fn survey(self) -> Result<Studied<Survey>, Error> {
        let found = Arc::new(Mutex::new(None));
        let slot = found.clone();
        let tool = hand_in("submit_survey", "Hand in the survey.", move |form: SurveyForm| {
            let SurveyForm { summary, stack, agents, verify, setup } = form;
            let [verify, setup] =
                [Some(verify), setup].map(|line| line.filter(|line| !line.trim().is_empty()));
            *slot.lock() = Some(Survey { summary, stack, agents, verify, setup });
            Ok(())
        });
        Ok(self.consult(tool, |_| None).await?.map(|answer| {
            let in_prose =
                || Survey { summary: text::clip(&answer, 4_000).into_owned(), ..Survey::default() };
            found.lock().take().unwrap_or_else(in_prose)
        }))
    }

    /// A plan with a fault goes back to Wyvern.
    pub async fn plan(self, run: Run, catalog: Arc<Catalog>) -> Result<Studied<Planned>, Error> {
        let latest = Arc::new(Mutex::new(Err("none was handed in".to_owned())));
        let slot = latest.clone();
        let accept = Arc::new(move |value: Value| {
            let checked = read_plan(value, &run, &catalog);
            *slot.lock() = checked.clone();
            checked.map(drop)
        });
        let submit = accept.clone();
        let tool = hand_in("submit_plan", "Hand in the whole graph of tasks.", move |plan: PlanForm| {
            submit(json!(plan)).map_err(|faults| {
                format!("The plan was refused. Correct it, and hand it in again:\n{faults}")
            })
        });
        let mut reminders = 0..MAX_REMINDERS;
        let follow_up = |answer: &str| {
            // Small models tend to write the plan out instead of calling the tool.
            let is_missing = latest.lock().is_err();
            if let Some(value) = json_in(answer).filter(|_| is_missing) {
                let _ = accept(value);
            }
            let faults = latest.lock().clone().err()?;
            reminders.next().map(|_| format!("There is no usable plan yet: {faults}\nCall submit_plan."))
        };
        if let Err(setback) = self.consult(tool, follow_up).await? {
            return Ok(Err(setback));
        }
        let plan = latest.lock().clone();
        plan.map(Ok).map_err(|faults| {
            Error::Failed(format!(
                "{} made no usable plan: {faults}\nResume the run to ask again, try a stronger model, or write the plan yourself (--plan in a terminal)",
                self.assignment.role
            ))
        })
    }

    async fn consult(
        &self,
        tool: Arc<dyn lair_protocol::Tool>,
        follow_up: impl FnMut(&str) -> Option<String>,
    ) -> Result<Studied<String>, Error> {
        let Self { local, assignment, commit, preparation, report, stop } = self;
        match local.consult(assignment, (commit, preparation), tool, follow_up, report, stop).await? {
            Outcome::Done { summary } => Ok(Ok(summary)),
            Outcome::Failed { evidence: cause }
            | Outcome::Blocked { reason: cause }
            | Outcome::Asked { question: cause } => {
                Err(Error::Failed(format!("{} failed: {cause}", assignment.role)))
            }
            Outcome::SetBack(setback) => Ok(Err(Some(setback))),
            Outcome::Stopped => Ok(Err(None)),
        }
    }
}

fn read_plan(value: Value, run: &Run, catalog: &Catalog) -> Result<Planned, String> {
    let questions = value["open_questions"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let questions = questions.take(MAX_QUESTIONS).map(|text| text::clip(text, 1_000).into_owned()).collect();
    let mut plan = Plan::from_value(value)?;
    // The user pays, so a plan that a model wrote chooses neither a model nor to make several attempts at once.
    plan.tasks.iter_mut().for_each(|task| (task.model, task.best_of) = (None, None));
    run.admit(plan, catalog).map(|plan| (plan, questions))
}

fn json_in(text: &str) -> Option<Value> {
    serde_json::from_str(text.get(text.find('{')?..=text.rfind('}')?)?).ok()
}

#[derive(Deserialize, JsonSchema)]
struct SurveyForm {
    /// What is there, how it is laid out, and its conventions
    summary: String,
    /// Languages, frameworks and tools
    stack: Vec<String>,
    /// The agents that suit the work
    agents: Vec<String>,
    /// One shell line that builds the project and runs its tests
    verify: String,
    /// A shell line that fetches dependencies, if there are any
    setup: Option<String>,
}

/// The part of a [`Plan`] that is Wyvern's to write.
#[derive(Serialize, Deserialize, JsonSchema)]
struct PlanForm {
    tasks: Vec<TaskForm>,
    /// What only the user can decide, each with the answer that the plan assumes
    open_questions: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct TaskForm {
    /// Short, of letters, digits and dashes
    id: String,
    /// The subject of its commit
    title: String,
    description: String,
    /// What can be observed once it is done
    acceptance_criteria: Vec<String>,
    /// The ids of the tasks that must land first
    depends_on: Option<Vec<String>>,
    /// The files or folders that it will change or create. It does not land without them
    files: Option<Vec<String>>,
    agent: Option<String>,
    priority: Option<Priority>,
    /// A quick shell line that passes only once the task is done
    verify: Option<String>,
    /// Have a planner write its steps first. Only for a large task in code that you have not read
    plan_steps: Option<bool>,
}
