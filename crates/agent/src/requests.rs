//! Questions and approvals: one pending request in the log, which any front end can answer.

use lair_protocol::{Answer, Event, NoticeLevel, Permission, Question, Remember, ToolCall, mint_id};

use crate::{
    Approve,
    turn::{Halt, Turn},
};

impl Turn<'_> {
    /// Opens a request, and waits for its answer or an interrupt.
    pub(crate) async fn ask(&self, call_id: &str, question: Question) -> Result<Answer, Halt> {
        let _one_at_a_time = self.unless_interrupted(self.asking.lock()).await?;
        // After a restart, the same request keeps its id.
        let reopened = self.log.conversation().open_request();
        let request_id = match reopened {
            Some(request) if request.call_id == call_id && request.question == question => request.request_id,
            _ => mint_id("request"),
        };
        let answered = self.agent.user.expect_answer(&request_id);
        let call_id = call_id.to_owned();
        self.log.commit(vec![Event::RequestOpened { request_id: request_id.clone(), call_id, question }])?;
        let answer = self.unless_interrupted(answered).await.ok().and_then(Result::ok);
        let recorded = answer.clone().unwrap_or(Answer::Deny { reason: Some("interrupted".to_owned()) });
        self.log.commit(vec![Event::RequestAnswered { request_id, answer: recorded }])?;
        answer.ok_or_else(Halt::interrupted)
    }

    /// Decides whether a call may run, asking if need be. The inner error tells the model why not.
    pub(crate) async fn approve(
        &self,
        call: &ToolCall,
        needs: Vec<Permission>,
    ) -> Result<Result<(), String>, Halt> {
        let missing =
            match self.agent.policy.rules.judge(call, needs, |path| self.agent.workspace.real_name(path)) {
                Ok(permissions) => self.not_yet_approved(permissions),
                Err(rule) => {
                    return Ok(Err(format!("Denied by the user's rule {rule}. Do not try to get around it.")));
                }
            };
        let is_present = self.agent.user.is_present();
        let answer = match self.agent.policy.approve {
            _ if missing.is_empty() => Answer::Approve { remember: Remember::Once },
            Approve::All => Answer::Approve { remember: Remember::Once },
            Approve::Ask if is_present => {
                return self.ask_for(call, missing).await;
            }
            Approve::Ask | Approve::None => Answer::Deny { reason: None },
        };
        self.close_reopened(call, &answer)?;
        Ok(match answer {
            Answer::Approve { .. } => Ok(()),
            _ => Err(format!(
                "Denied: this call needs {}, and approvals are off in this run (--approve none). \
                 Do without it, or tell the user what is needed.",
                missing.iter().map(Permission::to_string).collect::<Vec<_>>().join(" and ")
            )),
        })
    }

    async fn ask_for(
        &self,
        call: &ToolCall,
        permissions: Vec<Permission>,
    ) -> Result<Result<(), String>, Halt> {
        Ok(match self.ask(&call.call_id, Question::Approval { permissions: permissions.clone() }).await? {
            Answer::Approve { remember } => {
                if remember == Remember::Always
                    && let Err(cause) = self.agent.user.remember(&permissions)
                {
                    self.log
                        .notify(NoticeLevel::Warning, format!("The approval holds only this once: {cause}"));
                }
                Ok(())
            }
            Answer::Deny { reason: Some(reason) } | Answer::Text { text: reason } => {
                Err(format!("Denied by the user, who said: {reason}"))
            }
            _ => Err("Denied by the user. Do not try to get around it.".to_owned()),
        })
    }

    /// An approval that a crash left open may now be decided without asking. It must be closed before the call
    /// starts, or a second crash would take the call for one that never did.
    fn close_reopened(&self, call: &ToolCall, answer: &Answer) -> Result<(), Halt> {
        let open = self.log.conversation().open_request();
        match open {
            Some(request)
                if request.call_id == call.call_id
                    && matches!(request.question, Question::Approval { .. }) =>
            {
                let answered =
                    Event::RequestAnswered { request_id: request.request_id, answer: answer.clone() };
                Ok(self.log.commit(vec![answered])?)
            }
            _ => Ok(()),
        }
    }

    fn not_yet_approved(&self, mut permissions: Vec<Permission>) -> Vec<Permission> {
        permissions.retain(|permission| !self.log.conversation().is_approved(permission));
        if !permissions.is_empty() {
            let remembered = self.agent.user.remembered();
            permissions.retain(|permission| !remembered.contains(permission));
        }
        permissions
    }
}
