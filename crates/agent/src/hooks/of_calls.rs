//! The hooks before and after a call.

use lair_protocol::{Action, CallKind, Permission, ToolCall, ToolResult};

use super::{Hook, Occasion, Response};
use crate::{policy::covers, requests::Stage, runner::CallScope, turn::Halt};

impl Hook {
    fn applies_to(&self, call: &ToolCall) -> bool {
        self.tools.is_empty() || self.tools.iter().any(|pattern| covers(pattern, &call.name))
    }

    /// What the hook runs for: the call, or else each of its parts, such as the files of a patch.
    fn subjects<'a>(
        &'a self,
        action: &'a Action,
        is_after: bool,
    ) -> impl Iterator<Item = (&'a Self, &'a Action)> {
        let parts = match action.description.parts.as_slice() {
            [] => std::slice::from_ref(action),
            parts => parts,
        };
        // A hook that formats or lints what was edited has nothing to do for a file that is gone.
        let is_gone = move |part: &Action| is_after && part.description.kind == CallKind::Delete;
        parts
            .iter()
            .filter(move |part| {
                self.applies_to(&part.call) || self.applies_to(&action.call) && !is_gone(part)
            })
            .map(move |part| (self, part))
    }
}

impl CallScope<'_> {
    /// The inner error tells the model which hook blocked the call.
    pub(crate) async fn run_before_hooks(&self, action: &Action) -> Result<Result<(), String>, Halt> {
        let runs: Vec<_> =
            self.runner.hooks.before_tool.iter().flat_map(|hook| hook.subjects(action, false)).collect();
        for (hook, part) in runs {
            let response =
                self.run_hook(hook, Occasion::Call { call: &action.call, part, result: None }).await?;
            if let Some(objection) = response.objection {
                return Ok(Err(format!("Blocked by the hook `{}`:\n{objection}", hook.command)));
            }
            let needs = Vec::from_iter(
                response.asks.then(|| Permission::Rule(format!("of the hook `{}`", hook.command))),
            );
            if response.asks
                && let Err(refusal) = self.obtain(action, needs, Stage::BeforeCall).await?
            {
                return Ok(Err(refusal));
            }
        }
        Ok(Ok(()))
    }

    pub(crate) async fn run_after_hooks(&self, action: &Action, result: &mut ToolResult) {
        if result.is_error {
            return;
        }
        let runs: Vec<_> =
            self.runner.hooks.after_tool.iter().flat_map(|hook| hook.subjects(action, true)).collect();
        let mut remarks = String::new();
        for (hook, part) in runs {
            let occasion = Occasion::Call { call: &action.call, part, result: Some(&result.content) };
            // The call has run, so its result stands whatever stopped the hook.
            let Ok(Response { objection, remark, .. }) = self.run_hook(hook, occasion).await else { break };
            for (verdict, text) in [("failed", objection), ("said", remark)] {
                remarks
                    .extend(text.map(|text| format!("\n\nThe hook `{}` {verdict}:\n{text}", hook.command)));
            }
        }
        result.content += &remarks;
    }
}
