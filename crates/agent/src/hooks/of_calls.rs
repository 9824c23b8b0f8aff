//! The hooks before and after a call.

use lair_protocol::{Action, CallKind, Permission, ToolCall, ToolResult};

use super::{Hook, Occasion, Response};
use crate::{
    policy::covers,
    requests::{Refusal, Stage},
    runner::CallScope,
};

impl Hook {
    fn applies_to(&self, call: &ToolCall) -> bool {
        self.tools.is_empty() || self.tools.iter().any(|pattern| covers(pattern, &call.name))
    }
}

/// Each hook with what it runs for: the call, or else each of its parts, such as the files of a patch.
fn runs<'a>(hooks: &'a [Hook], action: &'a Action, is_after: bool) -> Vec<(&'a Hook, &'a Action)> {
    let parts = match action.description.parts.as_slice() {
        [] => std::slice::from_ref(action),
        parts => parts,
    };
    // A hook that formats or lints what was edited has nothing to do for a file that is gone.
    let is_gone = |part: &Action| is_after && part.description.kind == CallKind::Delete;
    let pairs = hooks.iter().flat_map(|hook| parts.iter().map(move |part| (hook, part)));
    pairs
        .filter(|(hook, part)| hook.applies_to(&part.call) || hook.applies_to(&action.call) && !is_gone(part))
        .collect()
}

impl CallScope<'_> {
    pub(crate) async fn run_before_hooks(&self, action: &Action) -> Result<(), Refusal> {
        for (hook, part) in runs(&self.runner.hooks.before_tool, action, false) {
            let response =
                self.run_hook(hook, Occasion::Call { call: &action.call, part, result: None }).await?;
            if let Some(objection) = response.objection {
                return Err(Refusal::Denied(format!("Blocked by the hook `{}`:\n{objection}", hook.command)));
            }
            if response.asks {
                let need = Permission::Rule(format!("of the hook `{}`", hook.command));
                self.obtain(action, vec![need], Stage::BeforeCall).await?;
            }
        }
        Ok(())
    }

    pub(crate) async fn run_after_hooks(&self, action: &Action, result: &mut ToolResult) {
        if result.is_error {
            return;
        }
        let mut remarks = String::new();
        for (hook, part) in runs(&self.runner.hooks.after_tool, action, true) {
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
