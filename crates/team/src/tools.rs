//! The tools through which the roles hand in their results. None of them acts: each fills in a form.

use std::sync::Arc;

use async_trait::async_trait;
use lair_protocol::{Arguments, Tool, ToolContext, ToolError, ToolOutput, ToolSpec, args};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{Role, Step, StepProgress, StepState, text};

const MAX_STEPS: usize = 30;
const MAX_LESSONS: usize = 5;
const NOTE_BYTES: usize = 500;

/// What a Planner or a Kobold has written down.
#[derive(Clone)]
pub(crate) struct Notes {
    pub steps: Vec<StepProgress>,
    pub lessons: Vec<String>,
}

type Accept = dyn Fn(&Arguments) -> Result<String, ToolError> + Send + Sync;

struct Form {
    spec: ToolSpec,
    accept: Box<Accept>,
}

#[async_trait]
impl Tool for Form {
    fn spec(&self) -> ToolSpec {
        self.spec.clone()
    }

    fn is_read_only(&self) -> bool {
        true
    }

    async fn run(&self, arguments: &Arguments, _: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        (self.accept)(arguments).map(ToolOutput::text)
    }
}

/// A tool whose result is what `accept` says of its arguments.
pub(crate) fn form<T: DeserializeOwned + JsonSchema>(
    name: &str,
    description: &str,
    accept: impl Fn(T) -> Result<String, String> + Send + Sync + 'static,
) -> Arc<dyn Tool> {
    let accept = Box::new(move |arguments: &Arguments| accept(args::parse(arguments)?).map_err(ToolError));
    Arc::new(Form { spec: args::spec::<T>(name, description), accept })
}

pub(crate) fn for_task(role: Role, notes: &Arc<Mutex<Notes>>) -> Vec<Arc<dyn Tool>> {
    match role {
        Role::Planner => vec![create_plan(notes.clone())],
        _ if notes.lock().steps.is_empty() => vec![share_lesson(notes.clone())],
        _ => vec![update_step(notes.clone()), share_lesson(notes.clone())],
    }
}

fn create_plan(notes: Arc<Mutex<Notes>>) -> Arc<dyn Tool> {
    #[derive(Deserialize, JsonSchema)]
    struct Args {
        steps: Vec<Step>,
    }
    form("create_implementation_plan", "Hand in the task's steps, in order.", move |Args { steps }| {
        if !(1..=MAX_STEPS).contains(&steps.len()) {
            return Err(format!("Give 1 to {MAX_STEPS} steps."));
        }
        notes.lock().steps = steps.into_iter().map(StepProgress::new).collect();
        Ok("Saved. End your turn.".to_owned())
    })
}

fn update_step(notes: Arc<Mutex<Notes>>) -> Arc<dyn Tool> {
    #[derive(Deserialize, JsonSchema)]
    struct Args {
        /// Counts from 1
        step_index: usize,
        status: StepState,
        /// What someone who takes over would need to know
        output: Option<String>,
    }
    form("update_plan_step", "Record how a step of your task ended.", move |args: Args| {
        let steps = &mut notes.lock().steps;
        let unknown = format!("The steps are numbered 1 to {}.", steps.len());
        let step = args.step_index.checked_sub(1).and_then(|index| steps.get_mut(index)).ok_or(unknown)?;
        step.state = args.status;
        step.output = args.output.map(|output| text::clip(&output, NOTE_BYTES).into_owned());
        Ok("Saved.".to_owned())
    })
}

fn share_lesson(notes: Arc<Mutex<Notes>>) -> Arc<dyn Tool> {
    #[derive(Deserialize, JsonSchema)]
    struct Args {
        lesson: String,
    }
    let description =
        "Tell those who do later tasks, in a sentence, something about this project that cost you time.";
    form("share_lesson", description, move |Args { lesson }| {
        let lessons = &mut notes.lock().lessons;
        if lessons.len() == MAX_LESSONS {
            return Err(format!("A task may share {MAX_LESSONS} lessons at most."));
        }
        lessons.push(text::clip(&lesson, NOTE_BYTES).into_owned());
        Ok("Saved.".to_owned())
    })
}
