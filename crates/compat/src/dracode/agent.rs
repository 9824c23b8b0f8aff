//! One agent: it does its tasks in order, and takes answers meanwhile.

use std::sync::Arc;

use futures_util::future::OptionFuture;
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

    pub fn give_task(&self, text: String) -> Result<()> {
        if text.trim().is_empty() {
            return Err(ApiError::invalid("The task is empty. Put it in `data`"));
        }
        self.tasks.try_send(text).map_err(|_| busy())
    }

    pub fn give_answer(&self, prompt_id: Option<String>, text: String) -> Result<()> {
        self.answers.try_send((prompt_id, text)).map_err(|_| busy())
    }

    /// Returns when it has sent its last frame.
    pub async fn stop(self) {
        drop((self.tasks, self.answers));
        let _ = self.worker.await;
    }
}

fn busy() -> ApiError {
    let cause = format!("{MAX_WAITING} messages wait for this agent already. Send this one later");
    ApiError::unavailable("BUSY", cause)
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
        let (mut turn, mut fold) = (Turn::new(&session, &self.sender), self.app.runtime.fold());
        loop {
            let expiry = OptionFuture::from(turn.prompts.deadline().map(sleep_until));
            tokio::select! {
                answer = self.answers.recv() => match answer {
                    Some((prompt_id, text)) => turn.prompts.answer(prompt_id, text).await,
                    None => break,
                },
                Some(()) = expiry => turn.prompts.expire().await,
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
