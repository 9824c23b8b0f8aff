//! Questions and approvals: one pending request in the log, which any front end can answer.

use lair_protocol::{
    Action, Answer, Approve, Event, NoticeLevel, Permission, Question, Remember, ToolCall, mint_id,
};

use crate::{Finish, conversation::OpenRequest, policy::grants, runner::CallScope, turn::Halt};

/// Why a call does not go ahead.
pub(crate) enum Refusal {
    /// A rule, a hook or the user said no. The model is told these words.
    Denied(String),
    /// The turn was interrupted, or its log cannot be written.
    Stopped,
}

impl<Cause: Into<Halt>> From<Cause> for Refusal {
    fn from(_: Cause) -> Self {
        Self::Stopped
    }
}

/// When an approval is asked for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    BeforeCall,
    MidCall,
}

impl CallScope<'_> {
    /// Puts a tool's question to the user, and waits for the answer or an interrupt.
    pub(crate) async fn ask(&self, call: &ToolCall, question: Question) -> Result<Answer, Halt> {
        let _one_at_a_time = self.unless_interrupted(self.root().asking.lock()).await?;
        self.open_and_wait(call, question).await
    }

    /// Decides whether a call may run, asking if need be.
    pub(crate) async fn approve(&self, action: &Action, needs: Vec<Permission>) -> Result<(), Refusal> {
        let (policy, real_name) = (&self.runner.policy, |path: &str| self.runner.workspace.real_name(path));
        if action.call.name != Finish::NAME {
            policy.tools.check(action, real_name).map_err(Refusal::Denied)?;
        }
        let permissions = policy.rules.judge(action, needs, real_name).map_err(|rule| {
            Refusal::Denied(format!("Denied by the user's rule {rule}. Do not try to get around it."))
        })?;
        self.obtain(action, permissions, Stage::BeforeCall).await
    }

    /// Decides whether a running call gets one more permission. The rules that ask about the call itself have done so.
    pub(crate) async fn approve_more(&self, action: &Action, need: Permission) -> bool {
        let real_name = |path: &str| self.runner.workspace.real_name(path);
        let judged = self.runner.policy.rules.judge(action, vec![need.clone()], real_name);
        let Ok(mut needs) = judged else { return false };
        needs.retain(|it| *it == need || matches!(it, Permission::Rule(rule) if rule.starts_with("network")));
        self.obtain(action, needs, Stage::MidCall).await.is_ok()
    }

    /// Asks for those of the permissions that the user has not yet given. No rule has a say here.
    pub(crate) async fn obtain(
        &self,
        action: &Action,
        permissions: Vec<Permission>,
        stage: Stage,
    ) -> Result<(), Refusal> {
        let policy = &self.runner.policy;
        // Taken before looking at what is approved: the answer for a call beside this one may cover it too.
        let _one_at_a_time = self.unless_interrupted(self.root().asking.lock()).await?;
        let missing = self.not_yet_approved(action, permissions);
        if missing.is_empty() || policy.approve == Approve::All {
            self.runner.user.note_given(&missing);
            return self.close_reopened(&action.call);
        }
        if policy.approve == Approve::Ask && self.runner.user.is_present() {
            return self.ask_for(action, missing, stage).await;
        }
        Err(Refusal::Denied(format!(
            "Denied: this call needs {}, and nobody can approve that in this run. \
             Do without it, or tell the user what is needed: call finish with status \"blocked\" and a summary.",
            missing.iter().map(Permission::to_string).collect::<Vec<_>>().join(" and ")
        )))
    }

    async fn ask_for(
        &self,
        action: &Action,
        permissions: Vec<Permission>,
        stage: Stage,
    ) -> Result<(), Refusal> {
        let grants = grants::for_call(action, &permissions);
        let question = Question::approval(permissions, grants.clone(), stage == Stage::MidCall);
        let answer = self.open_and_wait(&action.call, question).await?;
        if answer == (Answer::Approve { remember: Remember::Always })
            && let Err(cause) = self.runner.user.remember(&grants)
        {
            self.log.notify(NoticeLevel::Warning, format!("The approval holds only this once: {cause}"));
        }
        verdict(answer)
    }

    /// A subagent's request is opened in the user's session, which is the one that front ends follow.
    async fn open_and_wait(&self, call: &ToolCall, question: Question) -> Result<Answer, Halt> {
        let (log, call_id) = (self.root().log, self.root_call(&call.call_id));
        // After a restart, the same request keeps its id.
        let reopened = log.conversation().history.open_request.clone();
        let request_id = match reopened {
            Some(request) if request.call_id == call_id && is_same(&request.question, &question) => {
                request.request_id
            }
            _ => mint_id("request"),
        };
        let answered = self.runner.user.expect_answer(&request_id);
        let news = match &question {
            Question::Approval { permissions, .. } => Permission::needed(permissions),
            Question::Question { question, .. } => question.clone(),
            _ => String::new(),
        };
        let subagent_call = self.is_subagent().then(|| call.clone());
        log.commit(vec![Event::RequestOpened {
            request_id: request_id.clone(),
            call_id,
            question,
            subagent_call,
        }])?;
        // A hook that is slow must not hold up the answer.
        let notifying = async {
            self.notify(true, &news).await;
            std::future::pending().await
        };
        let answer = tokio::select! {
            biased;
            answer = self.unless_interrupted(answered) => answer.ok().and_then(Result::ok),
            never = notifying => never,
        };
        let recorded = answer.clone().unwrap_or(Answer::Deny { reason: Some("interrupted".to_owned()) });
        log.commit(vec![Event::RequestAnswered { request_id, answer: recorded }])?;
        answer.ok_or_else(Halt::interrupted)
    }

    /// An approval that a crash left open may now be given without asking, unless the user has already said no. It
    /// must be closed before the call starts, or a second crash would take the call for one that never did.
    fn close_reopened(&self, call: &ToolCall) -> Result<(), Refusal> {
        let open = self.log.conversation().history.open_request.clone();
        match open {
            Some(OpenRequest { request_id, call_id, question: Question::Approval { .. } })
                if call_id == call.call_id =>
            {
                let given = self.runner.user.expect_answer(&request_id).try_recv();
                let answer = given.unwrap_or(Answer::Approve { remember: Remember::Once });
                self.log.commit(vec![Event::RequestAnswered { request_id, answer: answer.clone() }])?;
                verdict(answer)
            }
            _ => Ok(()),
        }
    }

    fn not_yet_approved(&self, action: &Action, mut permissions: Vec<Permission>) -> Vec<Permission> {
        if !permissions.is_empty() {
            let remembered = self.runner.user.remembered();
            let conversation = self.root().log.conversation();
            let is_granted =
                |grant: &Permission| conversation.grants().contains(grant) || remembered.contains(grant);
            permissions.retain(|need| !grants::cover(action, need, is_granted));
        }
        permissions
    }
}

fn verdict(answer: Answer) -> Result<(), Refusal> {
    match answer {
        Answer::Approve { .. } => Ok(()),
        Answer::Deny { reason: Some(reason) } | Answer::Text { text: reason } => {
            Err(Refusal::Denied(format!("Denied by the user, who said: {reason}")))
        }
        _ => Err(Refusal::Denied("Denied by the user. Do not try to get around it.".to_owned())),
    }
}

/// An approval is known by what it needs, since its wording may change while it is open.
fn is_same(old: &Question, new: &Question) -> bool {
    match (old, new) {
        (Question::Approval { permissions: old, .. }, Question::Approval { permissions: new, .. }) => {
            old == new
        }
        _ => old == new,
    }
}
