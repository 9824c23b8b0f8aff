//! A session in the Agent Trajectory Interchange Format, which Harbor and Terminal-Bench read.

use lair_protocol::{Author, Event, Reply, SessionId, ToolResult, Usage, transcript::events_in_force};
use lair_runtime::{Error, Runtime};
use serde_json::{Value, json};

#[derive(Default)]
struct Trajectory {
    model: Option<String>,
    steps: Vec<Value>,
    /// Each subagent, with the call that started it.
    subagents: Vec<(String, SessionId)>,
}

pub(crate) fn trajectory(runtime: &Runtime, id: SessionId) -> Result<Value, Error> {
    let (log, mut trajectory, mut usage) = (runtime.log(id)?, Trajectory::default(), Usage::default());
    events_in_force(&log).for_each(|event| trajectory.add(event));
    log.iter().filter_map(|record| record.event.usage()).for_each(|more| usage += more);
    if trajectory.steps.is_empty() {
        trajectory.step("system", "Every turn of this session was undone.");
    }
    let subagents = trajectory.subagents.iter().map(|(_, id)| self::trajectory(runtime, *id));
    Ok(json!({
        "schema_version": "ATIF-v1.8",
        "session_id": id,
        "trajectory_id": id,
        "agent": {"name": "lair", "version": env!("CARGO_PKG_VERSION"), "model_name": trajectory.model},
        "final_metrics": {
            "total_prompt_tokens": usage.input_tokens,
            "total_completion_tokens": usage.output_tokens,
            "total_cached_tokens": usage.cached_tokens,
            "total_cost_usd": usage.cost_usd,
            "total_steps": trajectory.steps.len(),
        },
        "subagent_trajectories": subagents.collect::<Result<Vec<_>, _>>()?,
        "steps": trajectory.steps,
    }))
}

impl Trajectory {
    fn add(&mut self, event: &Event) {
        match event {
            Event::ContextSet(context) => {
                self.model = Some(context.model.clone());
                self.step("system", &context.system);
            }
            Event::Environment { facts } => {
                self.step("system", &Vec::from_iter(facts.values().map(String::as_str)).join("\n"));
            }
            Event::Compacted { summary, .. } => _ = self.step("system", summary),
            Event::UserMessage(message) => {
                self.step(if message.author == Author::Lair { "system" } else { "user" }, &message.text);
            }
            Event::AssistantMessage(reply) => self.add_reply(reply),
            Event::ToolCall(call) => self.add_to_reply(
                |step| &mut step["tool_calls"],
                json!({"tool_call_id": call.call_id, "function_name": call.name, "arguments": call.arguments}),
            ),
            Event::SubagentStarted { call_id, session_id, .. } => self.subagents.push((call_id.clone(), *session_id)),
            Event::ToolResult(result) => self.add_result(result),
            _ => {}
        }
    }

    fn step(&mut self, source: &str, message: &str) -> &mut Value {
        let number = self.steps.len();
        self.steps.push(json!({"step_id": number + 1, "source": source, "message": message}));
        &mut self.steps[number]
    }

    fn add_reply(&mut self, Reply { text, reasoning, model, usage, .. }: &Reply) {
        let step = self.step("agent", text);
        step["model_name"] = json!(model);
        step["metrics"] = json!({
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "cached_tokens": usage.cached_tokens,
            "cost_usd": usage.cost_usd,
        });
        if !reasoning.is_empty() {
            step["reasoning_content"] = json!(reasoning);
        }
    }

    fn add_result(&mut self, ToolResult { call_id, content, .. }: &ToolResult) {
        let mut result = json!({"source_call_id": call_id, "content": content});
        if let Some((_, id)) = self.subagents.iter().rfind(|(call, _)| call == call_id) {
            result["subagent_trajectory_ref"] = json!([{"trajectory_id": id, "session_id": id}]);
        }
        self.add_to_reply(|step| &mut step["observation"]["results"], result);
    }

    /// The format wants calls and their results in the step of the reply that made them.
    fn add_to_reply(&mut self, list: fn(&mut Value) -> &mut Value, item: Value) {
        match self.steps.iter_mut().rfind(|step| step["source"] == "agent").map(list) {
            Some(Value::Array(items)) => items.push(item),
            Some(empty) => *empty = json!([item]),
            None => {}
        }
    }
}
