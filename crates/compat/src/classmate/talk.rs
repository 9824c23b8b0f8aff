//! One socket on one chat. It streams one reply at a time, and between replies follows what other clients do.

mod requests;
mod resume;

use lair_protocol::{Event, Record};
use lair_server::{
    error::Result,
    hub::Watch,
    socket::{Outbox, Socket},
};

use self::resume::Offer;
use super::{
    agents::Admitted,
    frames::{ClientFrame, Response, ServerFrame},
};
use crate::ui::{Chunk, History, Part, Reply, Role};

struct ChatSocket {
    to: Admitted,
    outbox: Outbox,
    following: Following,
    /// A stream that waits for the client's `stream_resume_ack`.
    offer: Option<Offer>,
    /// A request that a frame has answered, until the client has asked for what followed.
    answered: Option<String>,
    /// Whether the client asks for streams to resume, as newer ones do.
    has_probed: bool,
}

enum Following {
    Log(Box<Watch>),
    Stream(Box<Stream>),
}

struct Stream {
    id: String,
    reply: Reply,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Request,
    Continuation,
    /// The stream is being resumed from its start.
    Replay,
    /// The stream answers another client's request.
    Broadcast,
}

enum News {
    Chunk(Option<Chunk>),
    Event(Option<Record>),
}

pub(super) async fn talk(mut socket: Socket, to: Admitted) {
    if let Err(error) = run(&mut socket, to).await {
        socket.outbox.send(&ServerFrame::Error(error)).await;
    }
}

/// An error closes the socket.
async fn run(socket: &mut Socket, to: Admitted) -> Result<()> {
    let history = to.chat.history().await?;
    let following = Following::Log(Box::new(to.chat.session.watch(history.last_seq)?));
    let mut talk = ChatSocket {
        to,
        outbox: socket.outbox.clone(),
        following,
        offer: None,
        answered: None,
        has_probed: false,
    };
    talk.greet(history).await?;
    loop {
        tokio::select! {
            frame = socket.next() => {
                let Some(frame) = frame else { return Ok(()) };
                // The chat may have been deleted since the request was admitted.
                let session = &talk.to.chat.session;
                session.app().session(session.caller(), session.id())?;
                if let Err(error) = async { talk.obey(frame?).await }.await {
                    talk.send(ServerFrame::Error(error)).await;
                }
            }
            news = talk.following.next() => match news? {
                News::Chunk(chunk) => talk.forward(chunk).await?,
                News::Event(Some(record)) if talk.is_news(&record.event) => talk.catch_up().await?,
                News::Event(Some(_)) => {}
                News::Event(None) => return Ok(()),
            },
        }
    }
}

impl Following {
    /// It is safe to cancel.
    async fn next(&mut self) -> Result<News> {
        match self {
            Self::Log(watch) => watch.next().await.map(News::Event),
            Self::Stream(stream) => Ok(News::Chunk(stream.reply.next().await)),
        }
    }

    fn stream(&self) -> Option<&Stream> {
        match self {
            Self::Stream(stream) => Some(stream),
            Self::Log(_) => None,
        }
    }
}

impl Stream {
    fn response(&self, chunk: Option<Chunk>) -> Response<'_> {
        Response { continuation: self.origin == Origin::Continuation, ..Response::of(&self.id, chunk) }
    }
}

impl ChatSocket {
    async fn greet(&mut self, history: History) -> Result<()> {
        let name = self.to.chat.session.id().to_string();
        self.send(ServerFrame::Identity { name, agent: &self.to.name }).await;
        if self.to.chat.is_streaming(&history)? {
            self.make_offer(Offer::replay(&history), None).await;
        }
        Ok(())
    }

    async fn obey(&mut self, frame: ClientFrame) -> Result<()> {
        if matches!(frame, ClientFrame::ToolApproval { .. } | ClientFrame::ResumeRequest { .. }) {
            self.to.note_newer_client();
        }
        match frame {
            ClientFrame::Request { id, init } => self.request(id, &init).await,
            ClientFrame::Cancel { id } => self.cancel(&id).await,
            ClientFrame::ToolResult { tool_call_id, tool_name, output, error_text, auto_continue } => {
                let part = Part { tool_name, output, error_text, ..Default::default() };
                self.answer(tool_call_id, part, auto_continue).await
            }
            ClientFrame::ToolApproval { tool_call_id, approved, auto_continue } => {
                self.answer(tool_call_id, Part::approving(approved), auto_continue).await
            }
            ClientFrame::ResumeRequest { probe_id } => self.probe(probe_id).await,
            ClientFrame::ResumeAck { id } => self.resume(&id).await,
            ClientFrame::Clear => self.clear().await,
            // A client cannot rewrite the history, so it is sent the real one.
            ClientFrame::Messages if self.following.stream().is_none() => self.catch_up().await,
            ClientFrame::Messages | ClientFrame::Other => Ok(()),
        }
    }

    async fn send(&self, frame: ServerFrame<'_>) {
        self.outbox.send(&frame).await;
    }

    async fn forward(&mut self, chunk: Option<Chunk>) -> Result<()> {
        let Some(stream) = self.following.stream() else { return Ok(()) };
        let response = stream.response(chunk);
        let (is_done, seq) = (response.done, stream.reply.seq());
        self.send(ServerFrame::Response(response)).await;
        if is_done { self.follow_log(seq) } else { Ok(()) }
    }

    fn follow_log(&mut self, after: u64) -> Result<()> {
        self.following = Following::Log(Box::new(self.to.chat.session.watch(after)?));
        Ok(())
    }

    /// Tells the client that the stream under way gives way to `next`, unless it is that stream once more.
    async fn end_stream_for(&self, next: &str) {
        if let Some(old) = self.following.stream().filter(|old| old.id != next) {
            self.send(ServerFrame::Response(old.response(None))).await;
        }
    }

    async fn begin(&mut self, mut stream: Stream) {
        self.end_stream_for(&stream.id).await;
        if stream.origin == Origin::Replay {
            for chunk in stream.reply.take_backlog() {
                self.send(ServerFrame::Response(Response { replay: true, ..stream.response(Some(chunk)) }))
                    .await;
            }
            let complete =
                Response { id: &stream.id, replay: true, replay_complete: true, ..Response::default() };
            self.send(ServerFrame::Response(complete)).await;
        }
        self.following = Following::Stream(Box::new(stream));
    }

    /// Whether an event that no stream of this socket's has carried changes what the client should show.
    fn is_news(&self, event: &Event) -> bool {
        match event {
            Event::TurnStarted { resumed: false } | Event::Rewound { .. } => true,
            Event::TurnStarted { .. }
            | Event::RequestOpened { .. }
            | Event::RequestAnswered { .. }
            | Event::TurnFinished { .. } => self.answered.is_none(),
            _ => false,
        }
    }

    /// Sends the messages, and then streams the one that is being written.
    async fn catch_up(&mut self) -> Result<()> {
        let mut history = self.to.chat.history().await?;
        let is_streaming = self.to.chat.is_streaming(&history)?;
        history.messages.pop_if(|last| is_streaming && last.role == Role::Assistant);
        self.answered = None;
        self.offer.take_if(|offer| offer.is_continuation());
        self.send(match &history.messages[..] {
            [] => ServerFrame::Clear,
            messages => ServerFrame::Messages { messages },
        })
        .await;
        if !is_streaming {
            return self.follow_log(history.last_seq);
        }
        let reply = self.to.chat.replay(&history)?;
        self.begin(Stream { id: stream_id(&history), reply, origin: Origin::Broadcast }).await;
        Ok(())
    }
}

/// All sockets identify the last reply by the id of the request that asked for it.
fn stream_id(history: &History) -> String {
    let asking = history.messages.iter().rfind(|message| message.role == Role::User);
    asking
        .map_or_else(String::new, |it| it.label.request.clone().unwrap_or_else(|| format!("turn-{}", it.seq)))
}
