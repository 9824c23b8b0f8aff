//! All of lair's matching on the words of vendors' errors. Each phrase is in lower case, and is looked
//! for in an error's message, type, code and parameter.

use std::time::Duration;

use lair_protocol::ProviderErrorKind as Kind;

const QUOTA: &[&str] = &[
    "insufficient_quota",
    "insufficient balance",
    "insufficient credits",
    "credit balance is too low",
    "billing_error",
    "billing_hard_limit",
    "usage_limit_reached",
    "quota_exceeded",
    "perday",
];
const RATE_LIMIT: &[&str] =
    &["rate limit", "rate_limit", "too many requests", "resource_exhausted", "throttling", "slow_down"];
/// These are worth waiting out for minutes.
const OVERLOAD: &[&str] =
    &["overloaded", "at capacity", "high demand", "serviceunavailable", "service_unavailable"];
/// One request is over the limit for a whole minute, so only a smaller one will ever pass. OpenAI and Groq.
const OVER_A_MINUTES_LIMIT: &str = "request too large for";
const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "context_window_exceeded",
    "exceed_context_size",
    "request_too_large",
    "exceeds the context window",
    "exceeds the available context",
    "exceeds the context length",
    "exceed context limit",
    "context size has been exceeded",
    "maximum context length",
    "maximum model length",
    "prompt is too long",
    "prompt too long",
    "input is too long",
    "input token count",
    "prompt token count",
    "longer than the model's context length",
    "longer than the context length",
    "\"1261\"",
    "prompt exceeds max length",
    "exceeds the maximum number of tokens", // Gemini
    "request payload size exceeds",
    "maximum prompt length",             // xAI
    "reduce the length of the messages", // Groq
    "greater than the context length",   // LM Studio
    "does not fit in context length",
    "when context the overflows",
    "context length of only",
    "range of input length should be", // Qwen
    "exceeded model token limit",      // Kimi
    "total message size",
    "context window exceeds limit", // MiniMax
    "maximum allowed input length", // OpenRouter
    "context length exceeded",
    "context window exceeded",
];
const AUTH: &[&str] = &[
    "invalid_api_key",
    "api_key_invalid",
    "api key not valid",
    "incorrect api key",
    "authentication_error",
    "permission_error",
];
const FILTER: &[&str] = &["content_filter", "content_policy_violation", "\"invalid_prompt\""];
/// These tell a lasting error from a passing one where there is no status, inside a stream.
const LASTING: &[&str] =
    &["invalid_request", "invalid_argument", "not_found", "badrequest", "validationexception"];

/// Errors whose words call for a next step of their own, whatever their status.
const PARTICULAR: &[(&str, Kind, &str)] = &[
    // Servers that cannot call tools as they were started. Some say so with a 500.
    ("--jinja", Kind::Rejected, "Start llama-server with --jinja."),
    (
        "--enable-auto-tool-choice",
        Kind::Rejected,
        "Start vLLM with --enable-auto-tool-choice and --tool-call-parser.",
    ),
    ("does not support tools", Kind::Rejected, "Choose a model that can call tools."),
    // Neither another try nor another model may get round a provider's policy.
    ("\"cyber_policy\"", Kind::Refused, "Its policy on cybersecurity (cyber_policy) has ended this turn."),
    ("\"bio_policy\"", Kind::Refused, "Its policy on biological risks (bio_policy) has ended this turn."),
    (
        "\"misalignment_policy_violation\"",
        Kind::Refused,
        "Its check of the model's conduct (misalignment_policy_violation) has ended this turn. Review what the model \
         has done before you go on.",
    ),
    (
        "personal access tokens are not supported",
        Kind::Auth,
        "Copilot takes no personal access token (ghp_ or github_pat_) here, only an OAuth token (gho_ or ghu_). Get one \
         with `lair auth login copilot --client-id ID`.",
    ),
    (
        "misdirected request",
        Kind::Rejected,
        "The account is served at another address. Check the base URL, if one is set.",
    ),
    (
        "subscription_sharing_usage_limit_exceeded",
        Kind::Quota,
        "The plan's allowance is used up for now. See https://chatgpt.com/settings/usage, or choose another model (-m in a terminal).",
    ),
    (
        "subscription_sharing_user_not_eligible",
        Kind::Auth,
        "This takes a ChatGPT Plus or Pro plan. Or use an API key with the provider openai.",
    ),
    // Groq checks the model's call against the tool's schema, and the next try usually goes better.
    ("tool_use_failed", Kind::Unavailable, "Try again, or choose another model (-m in a terminal)."),
];

/// What comes before a wait that a message asks for.
const BEFORE_WAIT: &[&str] = &["try again in ", "retry in ", "retry after ", "try again after "];
/// What comes before the highest output limit that a server allows.
const BEFORE_LIMIT: &[&str] = &["> ", "at most ", "model limit of ", "less than or equal to ", "[1, "];
/// What comes before a tool's position in the request.
const BEFORE_TOOL: &[&str] = &["tools.", "tools[", "declarations["];
/// With one of these, a tool's name in a message is about its declaration, and not about a call in the history.
const OF_A_DECLARATION: &[&str] = &["schema", "declaration", "parameters"];

/// Something that a request can do without, at a price.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extra {
    /// The signed reasoning of the replies so far.
    Signatures,
    /// Reasoning sent back as plain text.
    ReasoningEcho,
    /// Asking to see the reasoning.
    ReasoningSummary,
    /// Asking for reasoning that can be sent back.
    EncryptedReasoning,
    Effort,
    Temperature,
    Images,
    StreamUsage,
    /// `max_tokens`, where the server wants `max_completion_tokens`.
    OldLimitName,
    /// Two user messages in a row, which some chat templates refuse.
    RepeatedRoles,
    /// Asking the server to clear old results.
    Clearing,
    /// Tools that take bare text, which few servers beside OpenAI's know.
    Freeform,
    /// A user message straight after a tool's result, which Mistral's models refuse.
    UserAfterResult,
    /// Asking for a call's arguments as they are written.
    EagerInput,
    /// One of the tools, which the error names.
    Tool,
    /// More output than the model allows, which the error says.
    OutputLimit,
}

const OBJECTIONS: &[(Extra, &[&str])] = &[
    (Extra::Clearing, &["context_management", "context-management", "anthropic-beta", "beta flag"]),
    (Extra::EagerInput, &["eager_input_streaming", "beta flag"]),
    (Extra::Freeform, &["'custom'", "\"custom\"", "`custom`"]),
    (Extra::Tool, BEFORE_TOOL),
    (Extra::EncryptedReasoning, &["encrypted content is not supported"]),
    (
        Extra::Signatures,
        &[
            "signature",
            "`thinking` block",
            "thinking block",
            "redacted_thinking",
            "encrypted content",
            "encrypted_content",
            "of type 'reasoning'",
            "required 'reasoning' item",
            "item with id",
        ],
    ),
    (Extra::Temperature, &["temperature"]),
    (Extra::StreamUsage, &["stream_options", "include_usage"]),
    (Extra::OldLimitName, &["use 'max_completion_tokens'"]),
    (Extra::OutputLimit, &["max_tokens", "max_output_tokens", "max_completion_tokens", "maximum tokens"]),
    (Extra::UserAfterResult, &["role 'user' after role 'tool'"]),
    (Extra::RepeatedRoles, &["roles must alternate", "successive user"]),
    (Extra::ReasoningEcho, &["reasoning_content", "assistant.reasoning", "property 'reasoning'"]),
    (Extra::ReasoningSummary, &["reasoning.summary", "reasoning summaries", "include_thoughts"]),
    (Extra::Effort, &["effort", "thinking", "think value"]),
    (Extra::ReasoningSummary, &["thinking"]),
    (Extra::Freeform, &["custom", "grammar"]),
    (Extra::Tool, OF_A_DECLARATION),
    (Extra::Images, &["image", "multimodal", "vision"]),
];

/// The kind of an error, and any advice that its words call for.
pub(super) fn classify(evidence: &str, status: Option<u16>) -> (Kind, Option<&'static str>) {
    let says = |phrases: &[&str]| has_any(evidence, phrases);
    if let Some(&(_, kind, advice)) = PARTICULAR.iter().find(|(phrase, ..)| evidence.contains(phrase)) {
        return (kind, Some(advice));
    }
    let kind = match status {
        Some(401) => Kind::Auth,
        _ if status == Some(402) || says(QUOTA) => Kind::Quota,
        // Gemini says the same of its limits for a minute.
        _ if says(&["exceeded your current quota"]) && !says(RATE_LIMIT) => Kind::Quota,
        _ if says(&[OVER_A_MINUTES_LIMIT]) => Kind::ContextOverflow,
        // Before overflow: a limit on tokens a minute talks of tokens too.
        _ if status == Some(429) || says(RATE_LIMIT) => Kind::RateLimited,
        _ if status == Some(413) || says(OVERFLOW) => Kind::ContextOverflow,
        _ if status == Some(403) || says(AUTH) => Kind::Auth,
        _ if says(FILTER) => Kind::Refused,
        // llama.cpp reports what its template or model cannot take as a fault of its own.
        Some(500) if says(&["roles must alternate", "after role 'tool'", "image input is not supported"]) => {
            Kind::Rejected
        }
        Some(501) => Kind::Rejected,
        Some(408 | 409 | 500..) => Kind::Unavailable,
        None if !says(LASTING) => Kind::Unavailable,
        _ => Kind::Rejected,
    };
    (kind, None)
}

/// Whether the provider is short of capacity, as opposed to failing over this request.
pub(super) fn is_overload(evidence: &str, status: Option<u16>, kind: Kind) -> bool {
    let says_so = has_any(evidence, OVERLOAD);
    kind == Kind::RateLimited
        || (kind == Kind::Unavailable && (says_so || matches!(status, Some(502..=504 | 529))))
}

fn has_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// The text after each occurrence of one of `phrases`.
fn after<'a>(text: &'a str, phrases: &'a [&str]) -> impl Iterator<Item = &'a str> {
    phrases
        .iter()
        .flat_map(|phrase| text.match_indices(phrase))
        .map(|(at, phrase)| &text[at + phrase.len()..])
}

fn leading_number(text: &str) -> Option<u64> {
    text.trim_start_matches('`').split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The wait in "try again in 11.054s", "in 1m30s", "in 250ms" or "retry after 20 seconds".
pub(super) fn named_wait(evidence: &str) -> Option<Duration> {
    let mut rest = after(evidence, BEFORE_WAIT).next()?;
    let mut total = None;
    while let Some((seconds, later)) = leading_span(rest) {
        (total, rest) = (Some(total.unwrap_or(0.0) + seconds), later.trim_start());
    }
    Duration::try_from_secs_f64(total?).ok()
}

/// A number with its unit, in seconds, and the text after it.
fn leading_span(text: &str) -> Option<(f64, &str)> {
    let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let rest = rest.trim_start();
    let (unit, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len()));
    let seconds = match unit {
        "ms" | "milliseconds" => 0.001,
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "m" | "min" | "minute" | "minutes" => 60.0,
        "h" | "hour" | "hours" => 3600.0,
        _ => return None,
    };
    Some((number.parse::<f64>().ok()? * seconds, rest))
}

/// The highest output limit that a message allows.
pub(crate) fn named_limit(message: &str) -> Option<u64> {
    after(message, BEFORE_LIMIT).find_map(leading_number).filter(|&limit| limit > 0)
}

/// The one of the `offered` tools whose declaration a message objects to, by its name or its position.
pub(crate) fn named_tool<'a>(message: &str, offered: &[&'a str]) -> Option<&'a str> {
    let lower = message.to_lowercase();
    // In `tools[0].function_declarations[7]`, the last position counts.
    let positions = after(&lower, BEFORE_TOOL).filter_map(|rest| Some((rest.len(), leading_number(rest)?)));
    let by_position = positions.min().and_then(|(_, position)| offered.get(usize::try_from(position).ok()?));
    // A name may also be a plain word, such as `finish`, which counts only in quotes.
    let is_named = |name: &&&str| {
        let mut words = message.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
        let is_quoted =
            ['\'', '"', '`'].iter().any(|quote| message.contains(&format!("{quote}{name}{quote}")));
        is_quoted || (name.contains('_') && words.any(|word| word == **name))
    };
    let is_of_a_declaration = has_any(&lower, OF_A_DECLARATION);
    // Some servers quote the whole request, and with it every name.
    let named: Vec<_> = offered.iter().filter(is_named).collect();
    by_position.or(named.first().copied().filter(|_| is_of_a_declaration && named.len() == 1)).copied()
}

pub(super) fn objections(evidence: &str) -> Vec<Extra> {
    OBJECTIONS.iter().filter(|(_, phrases)| has_any(evidence, phrases)).map(|&(extra, _)| extra).collect()
}

impl Extra {
    /// What lair does about the objection, to finish "Trying again …".
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Signatures | Self::ReasoningEcho => "without the model's earlier reasoning",
            Self::ReasoningSummary => "without asking to see the reasoning",
            Self::EncryptedReasoning => "without asking for encrypted reasoning",
            Self::Effort => "without a reasoning effort",
            Self::Clearing => "without asking it to clear old results",
            Self::Temperature => "without a temperature",
            Self::Images => "without the oldest images",
            Self::Freeform => "with JSON arguments for every tool",
            Self::StreamUsage => "without asking for token counts",
            Self::OldLimitName => "with the output limit under its other name",
            Self::RepeatedRoles | Self::UserAfterResult => "with user and assistant taking strict turns",
            Self::EagerInput => "without eager streaming of calls",
            Self::Tool => "without that tool",
            Self::OutputLimit => "with that output limit",
        }
    }
}
