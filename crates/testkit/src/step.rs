//! What the scripted model does with one request.

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};

use crate::Request;

/// One answer. Start from [`say`], [`call`], [`shell`], [`raw`], [`status`] or [`with`].
#[derive(Clone)]
pub struct Step {
    pub(crate) body: Body,
    pub(crate) status: u16,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) delay: Duration,
    /// The size of each piece of the body, and the pause after it.
    pub(crate) drip: Option<(usize, Duration)>,
    pub(crate) ending: Ending,
}

#[derive(Clone)]
pub(crate) enum Body {
    Reply(Reply),
    Raw(Vec<u8>),
    Computed(Arc<dyn Fn(&Request) -> Step + Send + Sync>),
}

/// A reply in no dialect yet.
#[derive(Clone, Default)]
pub(crate) struct Reply {
    pub text: String,
    pub reasoning: String,
    /// Each call's name, and its arguments as text.
    pub calls: Vec<(String, String)>,
    /// Input and output tokens.
    pub usage: Option<(u64, u64)>,
    pub hit_limit: bool,
}

/// A broken ending leaves out a reply's closing events; a raw body is sent whole before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Clean,
    Cut,
    Stall,
}

/// A reply of text.
pub fn say(text: impl Into<String>) -> Step {
    Step::new(Body::Reply(Reply { text: text.into(), ..Reply::default() }))
}

/// A reply that calls a tool. A JSON string as `arguments` goes out as it is, valid or not.
pub fn call(name: &str, arguments: Value) -> Step {
    say("").and_call(name, arguments)
}

/// A reply that calls `run_command`.
pub fn shell(command: impl Into<String>) -> Step {
    call("run_command", json!({"command": command.into()}))
}

/// Like [`shell`], and asks for the network.
pub fn online(command: &str) -> Step {
    call("run_command", json!({"command": command, "network": true}))
}

/// Like [`shell`], and asks to leave the sandbox.
pub fn unsandboxed(command: &str) -> Step {
    call("run_command", json!({"command": command, "unsandboxed": true}))
}

/// A 200 with exactly this body.
pub fn raw(body: impl Into<Vec<u8>>) -> Step {
    Step::new(Body::Raw(body.into()))
}

/// Any status with exactly this body.
pub fn status(status: u16, body: impl ToString) -> Step {
    Step { status, ..raw(body.to_string()) }
}

/// An answer that depends on the request. The function may block; other requests are served meanwhile.
pub fn with(answer: impl Fn(&Request) -> Step + Send + Sync + 'static) -> Step {
    Step::new(Body::Computed(Arc::new(answer)))
}

impl Step {
    fn new(body: Body) -> Self {
        Self {
            body,
            status: 200,
            headers: Vec::new(),
            delay: Duration::ZERO,
            drip: None,
            ending: Ending::Clean,
        }
    }

    /// Adds a call to the reply.
    pub fn and_call(self, name: &str, arguments: Value) -> Self {
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        self.edit(|reply| reply.calls.push((name.to_owned(), arguments)))
    }

    /// Puts reasoning before the reply, signed in the dialects that sign it.
    pub fn reasoning(self, text: impl Into<String>) -> Self {
        self.edit(|reply| reply.reasoning = text.into())
    }

    /// Sets the token counts, which are otherwise a quarter of the request's bytes, and 10.
    pub fn usage(self, input_tokens: u64, output_tokens: u64) -> Self {
        self.edit(|reply| reply.usage = Some((input_tokens, output_tokens)))
    }

    /// Ends the reply as the output limit does.
    pub fn output_limit(self) -> Self {
        self.edit(|reply| reply.hit_limit = true)
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    /// Waits before sending anything.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Sends the body `bytes` at a time.
    pub fn drip(self, bytes: usize, pause: Duration) -> Self {
        Self { drip: Some((bytes.max(1), pause)), ..self }
    }

    /// Drops the connection after the content, before the reply is closed.
    pub fn cut(self) -> Self {
        Self { ending: Ending::Cut, ..self }
    }

    /// Goes silent after the content, until the client hangs up.
    pub fn stall(self) -> Self {
        Self { ending: Ending::Stall, ..self }
    }

    fn edit(mut self, change: impl FnOnce(&mut Reply)) -> Self {
        let Body::Reply(reply) = &mut self.body else {
            panic!("only a step from say, call or shell has a reply")
        };
        change(reply);
        self
    }
}
