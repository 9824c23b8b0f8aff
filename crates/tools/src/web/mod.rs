//! The tools that read the web.

mod fetch;
mod html;
mod search;

use std::time::Duration;

use lair_protocol::{CallKind, Description, ToolCall};

pub(crate) use self::html::to_markdown;
pub use self::{fetch::WebFetch, search::WebSearch};

/// The request by which a decoder knows a web page.
pub(crate) const HTML: &str = "html";
const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_BYTES: usize = 5 << 20;

pub(crate) fn describe(call: &ToolCall) -> Option<Description> {
    let mut description = match call.name.as_str() {
        WebFetch::NAME => {
            let mut description = Description::of(CallKind::Read, "Fetch", &call.arguments, "url");
            let target = call.text("url").and_then(|url| fetch::target(url).ok());
            description.host = target.map(|(_, host)| host.host().to_owned());
            description
        }
        WebSearch::NAME => Description::of(CallKind::Search, "Search the web for", &call.arguments, "query"),
        _ => return None,
    };
    description.is_on_web = true;
    Some(description)
}

async fn read_body(mut response: reqwest::Response) -> Result<Vec<u8>, String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| lair_http::root_cause(&error))? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BYTES {
            return Err(format!("it is larger than {} MiB", MAX_BYTES >> 20));
        }
    }
    Ok(body)
}

async fn in_time<T>(work: impl Future<Output = Result<T, String>>) -> Result<T, String> {
    let done = tokio::time::timeout(TIME_LIMIT, work).await;
    done.unwrap_or_else(|_| Err(format!("it takes over {} s", TIME_LIMIT.as_secs())))
}
