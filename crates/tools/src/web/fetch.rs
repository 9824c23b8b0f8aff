//! `web_fetch`

use std::{
    io::{Seek, Write},
    sync::Arc,
};

use async_trait::async_trait;
use lair_protocol::{
    Aliases, Arguments, HostRule, Permission, Tool, ToolContext, ToolError, ToolOutput, ToolSpec, args, text,
};
use lair_sandbox::Sandbox;
use parking_lot::Mutex;
use reqwest::{Response, Url, header};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::{HTML, in_time, read_body};

const PAGE_BYTES: usize = 30_000;
const MAX_REDIRECTS: usize = 5;
const ACCEPT: &str = "text/markdown, text/html;q=0.9, */*;q=0.5";

pub struct WebFetch {
    sandbox: Arc<Sandbox>,
    /// The last page, so that its further parts need no request and belong to the same version.
    last: Mutex<Option<(Url, Arc<str>)>>,
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    url: String,
    offset: Option<usize>,
}

/// Models often leave out the scheme.
pub(super) fn target(url: &str) -> Result<(Url, HostRule), String> {
    let whole = if url.contains("://") { url.trim().to_owned() } else { format!("https://{}", url.trim()) };
    let url = Url::parse(&whole).map_err(|error| error.to_string())?;
    let host = lair_http::destination(&url)?;
    Ok((url, host))
}

#[async_trait]
impl Tool for WebFetch {
    fn spec(&self) -> ToolSpec {
        args::spec::<Args>(Self::NAME, "Read a web page as Markdown. A new host asks the user.")
    }

    fn name(&self) -> String {
        Self::NAME.to_owned()
    }

    fn aliases(&self) -> Aliases {
        Aliases {
            names: &["fetch", "fetch_url", "read_url"],
            remarks: &["prompt", "format"],
            ..Aliases::NONE
        }
    }

    fn is_read_only(&self) -> bool {
        true
    }

    async fn needs(&self, arguments: &Arguments) -> Vec<Permission> {
        let target = args::parse::<Args>(arguments).ok().and_then(|args| target(&args.url).ok());
        Vec::from_iter(target.and_then(|(_, host)| self.sandbox.need_for_fetch(&host)))
    }

    async fn run(&self, arguments: &Arguments, context: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        let Args { url, offset } = args::parse(arguments)?;
        let failed = |cause| ToolError(format!("Cannot fetch {}: {cause}.", text::shorten(&url, 200)));
        let (url, offset) = (target(&url).map_err(failed)?.0, offset.unwrap_or(0));
        let kept = self.last.lock().clone().filter(|(last, _)| offset > 0 && *last == url);
        let page = match kept {
            Some((_, page)) => page,
            None => in_time(self.read(url.clone(), context.interrupted())).await.map_err(failed)?.into(),
        };
        *self.last.lock() = Some((url, page.clone()));
        part(&page, offset).map(ToolOutput::text).map_err(failed)
    }
}

impl WebFetch {
    pub const NAME: &str = "web_fetch";

    pub fn new(sandbox: Arc<Sandbox>) -> Self {
        Self { sandbox, last: Mutex::default() }
    }

    async fn read(&self, mut url: Url, interrupt: &CancellationToken) -> Result<String, String> {
        let approved = lair_http::destination(&url)?.simplified();
        for _ in 0..=MAX_REDIRECTS {
            let route =
                self.sandbox.route_for_fetch(&lair_http::destination(&url)?, url.scheme() == "https").await?;
            let request = route.client().map_err(|error| error.to_string())?.get(url.clone());
            let sent = request
                .header(header::ACCEPT, ACCEPT)
                .header(header::ACCEPT_ENCODING, "identity")
                .send()
                .await;
            let response = sent.map_err(|error| lair_http::root_cause(&error))?;
            let location =
                header_of(&response, header::LOCATION).filter(|_| response.status().is_redirection());
            let Some(next) = location.and_then(|location| url.join(&location).ok()) else {
                return self.text_of(response, interrupt).await;
            };
            if lair_http::destination(&next).map(|host| host.simplified()).as_ref() != Ok(&approved) {
                return Ok(format!("[It redirects to another host, which was not followed: {next}]"));
            }
            url = next;
        }
        Err(format!("it redirects more than {MAX_REDIRECTS} times"))
    }

    async fn text_of(&self, response: Response, interrupt: &CancellationToken) -> Result<String, String> {
        if !response.status().is_success() {
            return Err(format!("the server answers {}", response.status()));
        }
        if let Some(packing) = header_of(&response, header::CONTENT_ENCODING).filter(|it| it != "identity") {
            return Err(format!(
                "the server sends it only compressed ({packing}). Download it with a command"
            ));
        }
        let kind = header_of(&response, header::CONTENT_TYPE).unwrap_or_default().to_lowercase();
        let address = response.url().clone();
        let body = read_body(response).await?;
        let is_page = kind.contains("html") || kind.is_empty() && body.trim_ascii_start().starts_with(b"<");
        if !is_page {
            let text = text::decode(&body).ok().filter(|_| !kind.contains("pdf"));
            return text.ok_or_else(|| format!("it is no text ({kind}). Download it with a command"));
        }
        let (sandbox, interrupt) = (self.sandbox.clone(), interrupt.clone());
        let convert = move || {
            let mut file = tempfile::tempfile()?;
            writeln!(file, "{address}")?;
            file.write_all(&body).and_then(|()| file.rewind())?;
            sandbox.decode(HTML, file, &interrupt)
        };
        let converted = tokio::task::spawn_blocking(convert).await.map_err(|error| error.to_string())?;
        converted.map(|markdown| text::decode_lossy(&markdown)).map_err(|error| error.to_string())
    }
}

fn header_of(response: &Response, name: header::HeaderName) -> Option<String> {
    Some(text::decode_lossy(response.headers().get(name)?.as_bytes()))
}

/// It ends at the end of a line if it can.
fn part(page: &str, offset: usize) -> Result<String, String> {
    if page.trim().is_empty() {
        return Ok("[The page has no text. It may need JavaScript.]".to_owned());
    }
    if offset >= page.len() {
        return Err(format!("it ends at offset {}", page.len()));
    }
    let start = page.floor_char_boundary(offset);
    let rest = &page[start..];
    if rest.len() <= PAGE_BYTES {
        return Ok(rest.to_owned());
    }
    let most = rest.floor_char_boundary(PAGE_BYTES);
    let end = rest[..most].rfind('\n').filter(|end| *end > most / 2).map_or(most, |end| end + 1);
    Ok(format!("{}\n[Go on with offset={} of {}.]", rest[..end].trim_end(), start + end, page.len()))
}
