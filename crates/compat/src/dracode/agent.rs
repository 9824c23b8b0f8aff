//! One agent: it does its tasks in order, and takes answers meanwhile.

use std::{future::pending, sync::Arc, time::Duration};

use lair_protocol::UserMessage;
use lair_server::{
    access::Caller,
    app::App,
    error::{ApiError, Result},
    hub::{Handle, Watch},
};
use tokio::{sync::mpsc, task::JoinHandle, time::sleep_until};

use super::{
    frames::{Frame, FrameSender, Status},
    set_up::SetUp,
    turn::Turn,
};

const MAX_WAITING: usize = 16;

pub(super) enum Order {
    Task(String),
    Answer { prompt_id: Option<String>, text: String },
}

/// Dropping it interrupts its turn.
pub(super) struct Agent {
    pub set_up: SetUp,
    tasks: mpsc::Sender<String>,
    answers: mpsc::Sender<(Option<String>, String)>,
    worker: JoinHandle<()>,
}

impl Agent {
    pub fn start(app: Arc<App>, caller: Caller, set_up: SetUp, sender: FrameSender) -> Self {
        let ((tasks, queue), (answers, answered)) = (mpsc::channel(MAX_WAITING), mpsc::channel(MAX_WAITING));
        let worker = Worker { app, caller, set_up: set_up.clone(), sender, answers: answered, session: None };
        Self { set_up, tasks, answers, worker: tokio::spawn(worker.work(queue)) }
    }

    pub fn give(&self, order: Order) -> Result<()> {
        let is_taken = match order {
            Order::Task(text) if text.trim().is_empty() => {
                return Err(ApiError::invalid("The task is empty. Put it in `data`"));
            }
            Order::Task(text) => self.tasks.try_send(text).is_ok(),
            Order::Answer { prompt_id, text } => self.answers.try_send((prompt_id, text)).is_ok(),
        };
        let cause = || format!("{MAX_WAITING} messages wait for this agent already. Send this one later");
        is_taken.then_some(()).ok_or_else(|| ApiError::unavailable("BUSY", cause()))
    }

    /// Returns when it has sent its last frame.
    pub async fn stop(self) {
        drop((self.tasks, self.answers));
        let _ = self.worker.await;
    }
}

struct Worker {
    app: Arc<App>,
    caller: Caller,
    set_up: SetUp,
    sender: FrameSender,
    /// The client's answers. The channel closes when the agent is to stop.
    answers: mpsc::Receiver<(Option<String>, String)>,
    session: Option<Handle>,
}

impl Worker {
    async fn work(mut self, mut tasks: mpsc::Receiver<String>) {
        loop {
            let task = tokio::select! {
                biased;
                answer = self.answers.recv() => match answer {
                    Some(_) => {
                        self.sender.send(super::prompts::not_waiting()).await;
                        continue;
                    }
                    None => return,
                },
                Some(task) = tasks.recv() => task,
            };
            self.sender.send(Frame::new(Status::Processing).message("Processing task...")).await;
            if let Err(error) = self.perform(task).await {
                self.sender.send(Frame::error(error)).await;
            }
        }
    }

    async fn perform(&mut self, task: String) -> Result<()> {
        let (session, mut watch) = self.begin(task).await?;
        let answer_timeout = Duration::from_secs(self.app.limits.answer_seconds);
        let (mut turn, mut fold) =
            (Turn::new(&session, &self.sender, answer_timeout), self.app.runtime.fold());
        loop {
            let deadline = turn.prompts.deadline();
            let expiry = async {
                match deadline {
                    Some(deadline) => sleep_until(deadline).await,
                    None => pending().await,
                }
            };
            tokio::select! {
                answer = self.answers.recv() => match answer {
                    Some((prompt_id, text)) => turn.prompts.answer(prompt_id, text).await,
                    None => break,
                },
                () = expiry => turn.prompts.expire().await,
                record = watch.next() => {
                    let Some(record) = record? else { break };
                    for update in fold.apply(&record.event) {
                        if turn.report(update).await.is_break() {
                            return Ok(());
                        }
                    }
                }
            }
        }
        session.cancel().await
    }

    async fn begin(&mut self, task: String) -> Result<(Handle, Watch)> {
        let session = match self.session.clone() {
            Some(session) => session,
            None => self.set_up.create_session(&self.app, &self.caller)?,
        };
        let watch = session.watch(u64::MAX)?;
        if let Err(error) = session.send(None, UserMessage::new(task)).await {
            if self.session.is_none() {
                drop(watch);
                session.delete().await?;
            }
            return Err(error);
        }
        self.session = Some(session.clone());
        Ok((session, watch))
    }
}
