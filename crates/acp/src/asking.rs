//! Putting a session's approvals and questions to the editor's user. `None` means that they cancelled the turn.

use agent_client_protocol::{
    Client, Error,
    v1::{ConnectionTo, schema as acp, schema::PermissionOptionKind as Kind},
};
use lair_protocol::{Action, Answer, Permission, Remember};
use lair_terminal::describe;

use super::{calls, updates::Editor};

/// The answers that an approval offers, each with its id and its label.
const CHOICES: [(&str, &str, Kind, Option<Remember>); 4] = [
    ("once", "Allow once", Kind::AllowOnce, Some(Remember::Once)),
    ("session", "Allow for this session", Kind::AllowAlways, Some(Remember::Session)),
    ("always", "Always allow in this workspace", Kind::AllowAlways, Some(Remember::Always)),
    ("deny", "Deny", Kind::RejectOnce, None),
];
const FIELD: &str = "answer";

/// The request is shown on the call `call_id`. `action` is what would run, which may be a subagent's.
pub async fn approval(
    editor: Editor,
    call_id: String,
    action: Action,
    needs: Vec<Permission>,
    covers: String,
) -> Option<Answer> {
    let fields = acp::ToolCallUpdateFields::new()
        .title(calls::title(&action.description))
        .kind(calls::kind(&action.description))
        .status(acp::ToolCallStatus::Pending)
        .content(vec![
            calls::output(&format!("{}\n{covers}", Permission::needed(&needs))),
            calls::output(&describe::in_full(&action)),
        ])
        .raw_input(serde_json::Value::Object(action.call.arguments));
    let options = CHOICES.map(|(id, label, kind, _)| acp::PermissionOption::new(id, label, kind));
    let request = acp::RequestPermissionRequest::new(
        editor.session,
        acp::ToolCallUpdate::new(call_id, fields),
        options.into(),
    );
    match editor.connection.send_request(request).block_task().await.map(|response| response.outcome) {
        Ok(acp::RequestPermissionOutcome::Selected(selected)) => {
            let choice = CHOICES.iter().find(|(id, ..)| *id == selected.option_id.to_string());
            let remember = choice.and_then(|(.., remember)| *remember);
            Some(remember.map_or(Answer::Deny { reason: None }, |remember| Answer::Approve { remember }))
        }
        Ok(_) => None,
        Err(error) => unasked(&editor.connection, &error),
    }
}

pub fn has_forms(editor: &Editor) -> bool {
    editor.capabilities.elicitation.as_ref().is_some_and(|elicitation| elicitation.form.is_some())
}

pub async fn question(editor: Editor, call_id: String, question: String) -> Option<Answer> {
    let scope = acp::ElicitationSessionScope::new(editor.session).tool_call_id(acp::ToolCallId::new(call_id));
    let form = acp::ElicitationFormMode::new(scope, acp::ElicitationSchema::new().string(FIELD, true));
    let asked = editor.connection.send_request(acp::CreateElicitationRequest::new(form, question));
    match asked.block_task().await.map(|response| response.action) {
        Ok(acp::ElicitationAction::Accept(form)) => match form.content.unwrap_or_default().remove(FIELD) {
            Some(acp::ElicitationContentValue::String(text)) => Some(Answer::Text { text }),
            _ => Some(Answer::Deny { reason: None }),
        },
        Ok(acp::ElicitationAction::Cancel) => None,
        Ok(_) => Some(Answer::Deny { reason: None }),
        Err(error) => unasked(&editor.connection, &error),
    }
}

/// Handles a request that the editor failed to show. The turn goes on without an answer, unless the editor has left.
fn unasked(connection: &ConnectionTo<Client>, error: &Error) -> Option<Answer> {
    let reason = format!("the editor could not ask: {}", error.message);
    (!connection.is_incoming_closed()).then_some(Answer::Deny { reason: Some(reason) })
}
