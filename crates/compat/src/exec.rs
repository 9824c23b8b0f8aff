//! `/ws/exec`: Hex AI's execution socket. A client's command line only selects a call of a command tool.

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::{extract::State, response::Response, routing::get};
use futures_util::{StreamExt, stream::FuturesUnordered};
use jiff::Timestamp;
use lair_protocol::Stream;
use lair_runtime::workbench::{Activity, Called};
use lair_sandbox::Exit;
use lair_server::{
    Routes,
    access::{Caller, Lease, Visitor},
    app::{self, App, blocking},
    error::{ApiError, Result},
    socket::{Outbox, Socket, Upgrade},
};
use serde::{Deserialize, Serialize};
use tokio::{sync::mpsc, time::timeout};
use tokio_util::sync::CancellationToken;

const TIME_TO_SIGN_IN: Duration = Duration::from_secs(10);
/// Frames are kept small, because anyone can send one here before showing a token.
const MAX_FRAME_BYTES: usize = 128 << 10;
const MAX_RUNNING: usize = 4;
const MAX_ID_BYTES: usize = 200;
/// Pieces of output that wait for a slow client. Further ones are dropped, since a program cannot be made to wait.
const BACKLOG: usize = 128;

#[derive(Deserialize)]
#[serde(tag = "type", content = "payload", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum ClientFrame {
    Auth { token: Option<String> },
    Execute(Execute),
    Cancel { execution_id: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Execute {
    command: String,
    #[serde(default)]
    args: Vec<String>,
    execution_id: String,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "payload", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum ServerFrame<'a> {
    AuthSuccess {
        user_id: &'a str,
        is_premium: bool,
    },
    AuthError {
        message: &'a str,
    },
    Output {
        execution_id: &'a str,
        output_type: &'a str,
        data: &'a str,
        timestamp: Timestamp,
    },
    Complete {
        execution_id: &'a str,
        exit_code: i32,
        timestamp: Timestamp,
    },
    Cancelled {
        execution_id: &'a str,
    },
    Error {
        message: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        execution_id: Option<&'a str>,
    },
}

pub(super) fn public_routes() -> Routes {
    Routes::new().route("/ws/exec", get(open))
}

async fn open(State(app): app::State, visitor: Visitor, upgrade: Upgrade) -> Response {
    upgrade.limited_to(MAX_FRAME_BYTES).accept(move |mut socket| async move {
        if let Err(ApiError { error, .. }) = talk(app, visitor, &mut socket).await {
            socket.outbox.send(&ServerFrame::AuthError { message: &error }).await;
        }
    })
}

/// Fails if the client cannot sign in, or once its sign-in has ended.
async fn talk(app: Arc<App>, visitor: Visitor, socket: &mut Socket) -> Result<()> {
    let late = |_| ApiError::unauthorized("no `auth` frame came in time");
    let lease = timeout(TIME_TO_SIGN_IN, sign_in(&app, visitor, socket)).await.map_err(late)??;
    let client = Client { app, caller: lease.caller.clone(), outbox: socket.outbox.clone() };
    tokio::select! {
        biased;
        () = lease.ended() => Err(ApiError::unauthorized("your token or sign-in has ended")),
        () = client.serve(socket) => Ok(()),
    }
}

async fn sign_in(app: &Arc<App>, visitor: Visitor, socket: &mut Socket) -> Result<Arc<Lease>> {
    while let Some(frame) = socket.next().await {
        let cause = match frame {
            Ok(ClientFrame::Auth { token }) => return app.admit(token, visitor).await,
            Ok(_) => "not authenticated. Send an `auth` frame first".to_owned(),
            Err(error) => error.error,
        };
        socket.outbox.send(&ServerFrame::Error { message: &cause, execution_id: None }).await;
    }
    Err(ApiError::unauthorized("no `auth` frame came"))
}

struct Client {
    app: Arc<App>,
    caller: Caller,
    outbox: Outbox,
}

impl Client {
    /// A caller without an account has no quota, and so counts as premium.
    fn is_premium(&self, owner: &str) -> bool {
        let user = self.app.accounts.get().ok().and_then(|accounts| accounts.users.get(owner).ok()?);
        user.is_none_or(|user| user.tier != "free")
    }

    async fn serve(&self, socket: &mut Socket) {
        let owner = &self.caller.owner;
        let user_id = owner.strip_prefix("user:").unwrap_or(owner);
        self.outbox.send(&ServerFrame::AuthSuccess { user_id, is_premium: self.is_premium(owner) }).await;
        let (mut running, mut cancels) =
            (FuturesUnordered::new(), HashMap::<String, CancellationToken>::new());
        loop {
            let frame = tokio::select! {
                biased;
                Some(id) = running.next() => {
                    cancels.remove(&id);
                    continue;
                }
                frame = socket.next() => frame,
            };
            match frame {
                // Dropping the executions ends their programs, and closes their audit entries.
                None => return,
                Some(Ok(ClientFrame::Execute(execute))) => match room_for(&execute.execution_id, &cancels) {
                    Ok(()) => {
                        let cancel = cancels.entry(execute.execution_id.clone()).or_default().clone();
                        running.push(self.execute(execute, cancel));
                    }
                    Err(cause) => self.refuse(&cause, Some(&execute.execution_id)).await,
                },
                Some(Ok(ClientFrame::Cancel { execution_id })) => match cancels.get(&execution_id) {
                    Some(cancel) => cancel.cancel(),
                    None => self.refuse("no such execution is running", Some(&execution_id)).await,
                },
                Some(Ok(ClientFrame::Auth { .. })) => {
                    self.refuse("this socket is signed in already", None).await
                }
                Some(Err(error)) => self.refuse(&error.error, None).await,
            }
        }
    }

    /// Returns its id once its last frame is sent.
    async fn execute(&self, execute: Execute, cancel: CancellationToken) -> String {
        let id = execute.execution_id.as_str();
        match self.call(&execute, &cancel).await {
            Ok(Called { exit: None | Some(Exit::Interrupted), .. }) if cancel.is_cancelled() => {
                self.outbox.send(&ServerFrame::Cancelled { execution_id: id }).await;
            }
            Ok(called @ Called { exit: Some(exit), .. }) => {
                if let Some(note) = called.failure() {
                    self.output(id, "error", note).await;
                }
                let (exit_code, timestamp) = (code_of(exit), Timestamp::now());
                self.outbox.send(&ServerFrame::Complete { execution_id: id, exit_code, timestamp }).await;
            }
            Ok(Called { content: cause, .. }) | Err(ApiError { error: cause, .. }) => {
                self.refuse(&cause, Some(id)).await
            }
        }
        execute.execution_id
    }

    async fn call(&self, execute: &Execute, cancel: &CancellationToken) -> Result<Called> {
        let (app, caller) = (self.app.clone(), self.caller.clone());
        let open =
            move || app.workbench(&caller, &caller.owner, "ws", &app.workspaces.resolve(&caller, None)?);
        let (workbench, _place) = blocking(open).await?;
        let (tool, arguments) =
            workbench.recognise(&execute.command, &execute.args).map_err(ApiError::invalid)?;
        let (pieces, mut backlog) = mpsc::channel(BACKLOG);
        let watch = move |activity: Activity<'_>| {
            let _ = pieces.try_send(match activity {
                Activity::Started(line) => ("command", format!("$ {line}")),
                Activity::Output(Stream::Stdout, text) => ("stdout", text.to_owned()),
                Activity::Output(Stream::Stderr, text) => ("stderr", text.to_owned()),
            });
        };
        let forward = async {
            while let Some((kind, text)) = backlog.recv().await {
                self.output(&execute.execution_id, kind, &text).await;
            }
        };
        Ok(tokio::join!(workbench.call(tool, arguments, watch, cancel), forward).0?)
    }

    async fn output(&self, execution_id: &str, output_type: &str, data: &str) {
        self.outbox
            .send(&ServerFrame::Output { execution_id, output_type, data, timestamp: Timestamp::now() })
            .await;
    }

    async fn refuse(&self, message: &str, execution_id: Option<&str>) {
        self.outbox.send(&ServerFrame::Error { message, execution_id }).await;
    }
}

fn room_for(id: &str, running: &HashMap<String, CancellationToken>) -> Result<(), String> {
    if id.len() > MAX_ID_BYTES || running.contains_key(id) {
        Err(format!("an executionId has up to {MAX_ID_BYTES} bytes, and is not that of a running execution"))
    } else if running.len() >= MAX_RUNNING {
        Err(format!("a socket runs up to {MAX_RUNNING} executions at once. Wait for one, or cancel it"))
    } else {
        Ok(())
    }
}

/// Returns the exit code that a shell, or `timeout`, would report.
fn code_of(exit: Exit) -> i32 {
    match exit {
        Exit::Code(code) => code,
        Exit::Signal(signal) => 128 + signal,
        Exit::TimedOut(_) => 124,
        Exit::Interrupted => 130,
    }
}
