//! The front end for editors: the Agent Client Protocol, version 1, on standard input and output.

mod asking;
mod calls;
mod menus;
mod prompt;
mod sessions;
mod sign_in;
mod stdio;
mod thread;
mod updates;

use std::{fmt::Display, sync::Arc};

use agent_client_protocol as rpc;
use agent_client_protocol::{
    Agent, Client, ErrorCode,
    schema::ProtocolVersion,
    v1::{ConnectionTo, Responder, schema as acp, schema::ClientRequest},
};
use lair_runtime::{Error, Hint, Runtime, SessionOptions};
use lair_terminal::Signals;
use serde::Serialize;

use self::{sessions::Sessions, thread::Order};

/// Serves one editor until it closes its end, or a signal comes. Turns under way are then interrupted.
pub async fn serve(runtime: Runtime, options: SessionOptions) -> Result<(), Error> {
    let sessions = Arc::new(Sessions::new(runtime, options));
    let mut signals = Signals::new()?;
    let connection = Agent
        .v1()
        .on_receive_request(
            async |request: ClientRequest, responder, editor| dispatch(&sessions, request, responder, editor),
            rpc::on_receive_request!(),
        )
        .on_receive_notification(
            async |cancel: acp::CancelNotification, _editor| {
                sessions.order(&cancel.session_id, Order::Cancel)
            },
            rpc::on_receive_notification!(),
        )
        .connect_to(stdio::transport());
    let served = tokio::select! {
        served = connection => served,
        () = signals.next() => Ok(()),
    };
    sessions.close_all().await;
    served.map_err(|error| Error::failed(format!("lost the connection to the editor: {error}")))
}

/// No other message is read while this runs, so a cancel never overtakes its prompt. Anything that has to wait must
/// therefore be spawned.
fn dispatch(
    sessions: &Arc<Sessions>,
    request: ClientRequest,
    responder: Responder,
    editor: ConnectionTo<Client>,
) -> rpc::Result<()> {
    match request {
        ClientRequest::InitializeRequest(request) => {
            let methods = sign_in::methods(&request.client_capabilities);
            sessions.meet(request.client_capabilities);
            respond(responder, Ok(introduction().auth_methods(methods)));
        }
        ClientRequest::AuthenticateRequest(request) => respond(responder, sign_in::authenticate(&request)),
        ClientRequest::PromptRequest(request) => {
            sessions.order(&request.session_id, Order::Prompt(request.prompt, responder))?;
        }
        ClientRequest::SetSessionModeRequest(request) => {
            let switch = lair_protocol::Request::SetAgent { agent: request.mode_id.to_string() };
            sessions.order(&request.session_id, Order::SetMode(menus::Switch::Send(switch), responder))?;
        }
        ClientRequest::SetSessionConfigOptionRequest(request) => {
            sessions
                .order(&request.session_id, Order::SetOption(menus::read_choice(&request)?, responder))?;
        }
        ClientRequest::ListSessionsRequest(request) => respond(responder, sessions.list(&request)),
        request => drop(tokio::spawn(sessions.clone().manage(request, responder, editor))),
    }
    Ok(())
}

fn introduction() -> acp::InitializeResponse {
    let sessions = acp::SessionCapabilities::new()
        .list(acp::SessionListCapabilities::new())
        .resume(acp::SessionResumeCapabilities::new())
        .close(acp::SessionCloseCapabilities::new())
        .delete(acp::SessionDeleteCapabilities::new())
        .additional_directories(acp::SessionAdditionalDirectoriesCapabilities::new());
    let capabilities = acp::AgentCapabilities::new()
        .load_session(true)
        .prompt_capabilities(acp::PromptCapabilities::new().image(true).embedded_context(true))
        .mcp_capabilities(acp::McpCapabilities::new().http(true))
        .session_capabilities(sessions);
    acp::InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(capabilities)
        .agent_info(acp::Implementation::new("lair", env!("CARGO_PKG_VERSION")))
}

/// An editor that has left needs no answer.
fn respond(responder: Responder, result: rpc::Result<impl Serialize>) {
    let _ = responder.respond_with_result(result.and_then(|response| Ok(serde_json::to_value(response)?)));
}

/// Editors show an error's message, and few show its data.
fn invalid(cause: impl Display) -> rpc::Error {
    rpc::Error::new(ErrorCode::INVALID_PARAMS, cause.to_string())
}

fn failed(cause: impl Display) -> rpc::Error {
    rpc::Error::new(ErrorCode::INTERNAL_ERROR, cause.to_string())
}

fn refused(error: lair_runtime::Error) -> rpc::Error {
    match error {
        Error::NotSetUp { hint: Hint::SetUpModel | Hint::AddKey { .. }, .. } => sign_in::required(error),
        _ if error.is_usage() => invalid(error),
        _ => failed(error),
    }
}
