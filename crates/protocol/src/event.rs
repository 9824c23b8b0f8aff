//! What happens in a session. The stored events are the session: every other view is a fold over them.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Answer, Denied, Mode, Permission, Proof, ProviderErrorKind, Question, RelayMessage, Reply, SessionId,
    ToolCall, ToolResult, ToolSpec, Unchecked, Usage, UserMessage,
};

/// An event as it is published: one JSON object. Only a stored event has a `seq`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Record {
    #[serde(flatten)]
    pub event: Event,
    /// Counts from 1 within a session, without gaps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seq: Option<u64>,
}

/// What a model is told of its surroundings, by topic.
pub type Facts = BTreeMap<String, String>;

/// Later releases add types and fields, so match with `..` and a wildcard arm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// Live: the first event that a reader gets, also on resume. A new session can be looked up from its first
    /// stored event on.
    SessionStarted { session_id: SessionId },
    /// The agent, model, prompt and tools now in force.
    ContextSet(Arc<Context>),
    /// The user has chosen how the next turns work.
    ModeSet(Mode),
    /// The user has given or withdrawn these grants for the session, without being asked.
    GrantsChanged { added: Vec<Permission>, revoked: Vec<Permission> },
    /// A turn begins or, when `resumed`, the one before goes on.
    TurnStarted { resumed: bool },
    /// Something that the model reads in the user's role.
    UserMessage(UserMessage),
    /// The model is told where it is, or what has changed there: a text for each topic. People are not shown this.
    Environment {
        #[schema(value_type = BTreeMap<String, String>)]
        facts: Facts,
    },
    /// Live: a part of the reply that is under way.
    TextDelta { text: String },
    /// Live: a part of that reply's reasoning.
    ReasoningDelta { text: String },
    /// Live: the deltas since the last finished reply are void.
    ReplyDiscarded { reason: String },
    /// Live: the model is asked again in this many seconds. It comes once a second during a long wait, and ends with 0.
    RetryCountdown { seconds: u64 },
    /// A request gave no reply, and yet the provider has counted this much for it.
    AttemptFailed { usage: Usage },
    /// A finished reply, even an empty one. Its calls follow, committed with it.
    AssistantMessage(Reply),
    /// A call of the reply before it.
    ToolCall(ToolCall),
    /// Live: a command's output, thinned under a flood, or a line for each call of a subagent. The `call_id` is
    /// empty for a check or a user's own `!command`.
    ToolOutput { call_id: String, stream: Stream, text: String },
    /// The call has made a request to a model of its own, as a web search does.
    ToolSpent { call_id: String, usage: Usage },
    /// Each call gets exactly one, in the calls' order.
    ToolResult(ToolResult),
    /// Content hashes of files as the agent last read or wrote them, by path, so that it overwrites nobody's change.
    FilesSeen { files: BTreeMap<String, String> },
    /// The call waits for the user, until a `request_answered` with the same id. A restart opens it again under
    /// that id, unless a subagent asked.
    RequestOpened {
        request_id: String,
        call_id: String,
        #[serde(flatten)]
        question: Question,
        /// If `call_id` is a delegation, the subagent's own call: this is what the user is asked about.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        subagent_call: Option<ToolCall>,
    },
    /// The user has answered the request with this id.
    RequestAnswered { request_id: String, answer: Answer },
    /// A person is to carry this to a web chat, and bring back the reply. It waits until the next
    /// `assistant_message`, `relay_message` or `turn_finished`. A resumed turn publishes it again, live.
    RelayMessage(RelayMessage),
    /// The call has started a subagent, whose log is that session.
    SubagentStarted { call_id: String, session_id: SessionId, agent: String },
    /// The subagent has ended. `usage` includes that of its own subagents, and counts towards the turn's.
    SubagentFinished { call_id: String, usage: Usage },
    /// Live: the verify command, or a hook at the end of the turn, begins.
    CheckStarted { command: String },
    /// The verify command or a `turn_end` hook has ended. After a failure, the output goes to the model as a
    /// `user_message`.
    CheckFinished { command: String, passed: bool, output: String },
    /// What the verify command's runs have shown. It follows each of its `check_finished`.
    Proof(Box<Proof>),
    /// From here on, the model reads a stub in place of each of these calls' results.
    ResultsCleared {
        call_ids: Vec<String>,
        /// The results are still sent, and the provider leaves them out, so that signed reasoning stays valid.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        by_provider: bool,
    },
    /// `summary` replaces every message but the last `kept`. `usage` is what writing it took.
    Compacted {
        summary: String,
        kept: usize,
        usage: Usage,
        /// The skills that were loaded in the replaced messages. The model reads them after the summary.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        instructions: Vec<String>,
    },
    /// From here until the turn stops, changes to files are recorded under `id`. If it is `null`, the turn goes on
    /// without undo.
    Snapshot { id: Option<String> },
    /// An undo or redo: the conversation is again what it was after the event `to_seq`.
    Rewound { to_seq: u64, redo: bool },
    /// Live: something that the user should know.
    Notice { level: NoticeLevel, text: String },
    /// `text` is the final answer or, with any other reason than `done`, the cause. The event has no `seq` if the log
    /// could not be written.
    TurnFinished {
        reason: Ending,
        text: String,
        usage: Usage,
        /// Only if the model's provider has failed the turn. `rate_limited`, `unreachable` and `unavailable` are an
        /// outage; `auth` and `quota` need a key or credit.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error_kind: Option<ProviderErrorKind>,
        /// The calls that were refused. They do not change the `reason`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        denied: Vec<Denied>,
        /// What the model says that it assumed.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        assumptions: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        unchecked: Option<Unchecked>,
        /// What the model had written of a reply when the turn was interrupted. The model does not see it again.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        cut_short: String,
        /// The turn was asked for a plan, and `text` is that plan.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_plan: bool,
    },
}

impl Event {
    /// The end of a turn that has nothing for a receipt.
    pub fn turn_finished(reason: Ending, text: String, usage: Usage) -> Self {
        Self::TurnFinished {
            reason,
            text,
            usage,
            error_kind: None,
            denied: Vec::new(),
            assumptions: Vec::new(),
            unchecked: None,
            cut_short: String::new(),
            is_plan: false,
        }
    }

    /// What this event adds to the session's usage. That of `turn_finished` only sums up the others.
    pub fn usage(&self) -> Option<Usage> {
        match self {
            Self::AssistantMessage(Reply { usage, .. })
            | Self::AttemptFailed { usage }
            | Self::ToolSpent { usage, .. }
            | Self::Compacted { usage, .. }
            | Self::SubagentFinished { usage, .. } => Some(*usage),
            _ => None,
        }
    }
}

/// What a session works with. A resumed session keeps it, unless its flags say otherwise.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Context {
    pub agent: String,
    pub model: String,
    /// Whether the user named `model`, which then wins over any agent's own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub model_is_chosen: bool,
    pub system: String,
    pub tools: Vec<ToolSpec>,
    /// Whether `system` tells the model that it can only plan.
    pub read_only: bool,
    /// The reasoning effort that the user chose for this session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
    /// The `--base-url` flag, unless it may hold a credential.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// Whether the model was reached at another address than its provider's usual one, by any setting.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_redirected: bool,
    /// The `--verify` flag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verify: Option<String>,
}

/// Why a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    Done,
    Failed,
    /// The model has said that it cannot go on.
    Blocked,
    MaxSteps,
    MaxCost,
    Loop,
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NoticeLevel {
    Info,
    Warning,
}
