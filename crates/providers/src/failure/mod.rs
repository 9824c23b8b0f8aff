//! One failed attempt: what kind it is, and whether another is worth making.

mod signs;

use std::time::{Duration, SystemTime};

use lair_protocol::ProviderErrorKind as Kind;
use reqwest::{StatusCode, header::HeaderMap};
use serde_json::Value;

pub(crate) use self::signs::{Extra, named_limit, named_tool};
use crate::dialect::Lenient;
use lair_http::root_cause;

const CHECK_URL: &str = "Check the base URL, and the model's name (`lair models` in a terminal).";

/// Its `cause` may quote a key, so only an `Endpoint` turns it into a message.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Failure {
    pub kind: Kind,
    pub cause: String,
    pub status: Option<StatusCode>,
    /// A next step that fits better than the kind's usual one.
    pub advice: Option<&'static str>,
    pub retry: bool,
    /// Whether the provider is short of capacity, which passes but may take minutes.
    pub is_overload: bool,
    /// How long the server asks to be left alone.
    pub wait: Option<Duration>,
    /// The parts of the request that the server may be objecting to, the likeliest first.
    pub objections: Vec<Extra>,
}

impl Failure {
    pub fn new(kind: Kind, cause: impl Into<String>) -> Self {
        let (cause, retry) = (cause.into(), kind.is_transient());
        Self {
            kind,
            cause,
            status: None,
            advice: None,
            retry,
            is_overload: false,
            wait: None,
            objections: Vec::new(),
        }
    }

    pub fn advise(self, advice: &'static str) -> Self {
        Self { advice: Some(advice), ..self }
    }

    pub fn cut() -> Self {
        Self::new(Kind::Unavailable, "the stream ended before the reply did")
    }

    pub fn broke_off(reason: &str) -> Self {
        Self::new(Kind::Unavailable, format!("it broke off the reply ({reason})"))
    }

    pub fn filtered(reason: &str) -> Self {
        Self::new(Kind::Refused, format!("its content filter stopped the reply ({reason})"))
    }

    pub fn window_full() -> Self {
        Self::new(Kind::ContextOverflow, "the model's context window is full")
    }

    pub fn silent(timeout: Duration) -> Self {
        Self::new(Kind::Unavailable, format!("it sent nothing for {} s", timeout.as_secs_f64()))
    }

    pub fn only_pings(timeout: Duration) -> Self {
        Self::new(Kind::Unavailable, format!("it sent nothing but pings for {} s", timeout.as_secs_f64()))
    }

    pub fn too_large(what: &str, limit: usize) -> Self {
        Self::new(Kind::Rejected, format!("its {what} is larger than the limit of {} MiB", limit >> 20))
    }

    /// A success that is not in the dialect at all, such as a login page.
    pub fn foreign(body: &str) -> Self {
        Self::new(Kind::Rejected, format!("its answer is not a model's reply, but {}", gist(body)))
            .advise("Check the base URL, and that the provider's dialect is the server's.")
    }

    pub fn from_response(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
        if status.is_redirection() {
            let target = header("location").and_then(|url| url.split('?').next()).unwrap_or("nowhere");
            let failure = Self::new(Kind::Rejected, format!("it redirects to {target}"))
                .advise("lair takes no key to another address; if that one is right, make it the base URL.");
            return Self { status: Some(status), ..failure };
        }
        let text = String::from_utf8_lossy(body);
        let document = serde_json::from_str(&text).unwrap_or_else(|_| match text.trim() {
            "" => status.canonical_reason().unwrap_or("no reason given").into(),
            page if page.starts_with('<') => gist(page).into(),
            text => text.into(),
        });
        let mut failure = Self::from_error(&document, Some(status));
        failure.wait = asked_wait(header("retry-after-ms"), header("retry-after")).or(failure.wait);
        match header("x-should-retry") {
            Some("false") => failure.retry = false,
            Some("true") if !matches!(failure.kind, Kind::Auth | Kind::Quota | Kind::Refused) => {
                failure.retry = true
            }
            _ => {}
        }
        failure
    }

    /// The error that an event of a stream reports, in any of the shapes that servers use.
    pub fn in_event(event: &Value) -> Option<Self> {
        let nested = match &event["error"] {
            Value::Object(error) => !error.is_empty(),
            Value::String(error) => !error.is_empty(),
            _ => false,
        };
        (nested || event["type"] == "error" || event["object"] == "error")
            .then(|| Self::from_error(event, None))
    }

    fn from_error(document: &Value, status: Option<StatusCode>) -> Self {
        let document = document.get(0).unwrap_or(document);
        let error = Some(&document["error"]).filter(|error| error.is_object()).unwrap_or(document);
        let texts = [&error["message"], &error["error"], &error["detail"], error];
        let message = texts.iter().filter_map(|text| text.as_str()).find(|text| !text.is_empty());
        let mut cause = message.map_or_else(|| error.to_string(), str::to_owned);
        // OpenRouter keeps the words of the provider behind it here.
        if let Some(raw) = error["metadata"]["raw"].as_str() {
            cause = format!("{cause}: {raw}");
        }
        if let Some(tool) =
            error["param"].as_str().filter(|param| param.starts_with("tools") && !cause.contains(param))
        {
            cause = format!("{cause} ({tool})");
        }
        let code = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let code = status.map(|status| status.as_u16()).or(code.filter(|code| (400..600).contains(code)));

        let details = error["details"].list();
        let labels = ["type", "code", "status", "param"].map(|name| &error[name]);
        let quotas = details
            .iter()
            .flat_map(|detail| detail["violations"].list())
            .map(|violation| &violation["quotaId"]);
        let labels = labels.into_iter().chain(details.iter().map(|detail| &detail["reason"])).chain(quotas);
        let evidence = labels.fold(cause.clone(), |text, label| format!("{text} {label}")).to_lowercase();
        let (kind, advice) = signs::classify(&evidence, code);
        Self {
            status,
            advice: advice
                .or((kind == Kind::Rejected && matches!(code, Some(404 | 405))).then_some(CHECK_URL)),
            wait: details
                .iter()
                .find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
                .or_else(|| signs::named_wait(&evidence)),
            is_overload: signs::is_overload(&evidence, code, kind),
            objections: if kind == Kind::Rejected { signs::objections(&evidence) } else { Vec::new() },
            ..Self::new(kind, cause)
        }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let cause = root_cause(&error);
        if !error.is_connect() {
            Self::new(Kind::Unavailable, format!("the connection broke ({cause})"))
        } else if error.is_timeout() {
            Self::new(Kind::Unreachable, "the connection timed out")
        } else if cause.contains("certificate") {
            let advice = "If the server has a CA of its own, name that certificate's file in SSL_CERT_FILE.";
            Self { retry: false, ..Self::new(Kind::Unreachable, cause).advise(advice) }
        } else {
            Self::new(Kind::Unreachable, cause)
        }
    }
}

fn asked_wait(milliseconds: Option<&str>, after: Option<&str>) -> Option<Duration> {
    let until = |date| {
        Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
    };
    let precise = milliseconds.and_then(seconds).map(|wait| wait / 1000);
    precise.or_else(|| after.and_then(|after| seconds(after).or_else(|| until(after))))
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}

/// A web page by its title; any other text as it is.
fn gist(body: &str) -> String {
    if !body.trim_start().starts_with('<') {
        return format!("this: {body}");
    }
    let title = body.split_once("<title>").and_then(|(_, rest)| rest.split_once('<'));
    title.map_or_else(
        || "an HTML page".to_owned(),
        |(title, _)| format!("an HTML page titled \"{}\"", title.trim()),
    )
}
