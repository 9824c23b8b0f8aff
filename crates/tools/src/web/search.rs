//! `web_search`. A provider's own search is asked in a request apart, so that the history stays fit for any model.

use std::sync::Arc;

use async_trait::async_trait;
use lair_http::Connections;
use lair_protocol::{
    Aliases, Arguments, Message, Progress, Prompt, Provider, SessionId, Tool, ToolContext, ToolError,
    ToolOutput, ToolSpec, UserMessage, args, text::shorten,
};
use reqwest::{StatusCode, Url};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{in_time, read_body};

const MAX_RESULTS: usize = 10;
const TASK: &str =
    "Search the web for the user's query. Report briefly what the results say, and nothing from memory.";

#[derive(Clone)]
pub struct WebSearch {
    pub session: SessionId,
    pub connections: Arc<Connections>,
    /// The address of the user's SearXNG, which comes first.
    pub searxng: Option<String>,
    pub provider: Option<Arc<dyn Provider>>,
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    query: String,
}

#[derive(Deserialize)]
struct Found {
    results: Vec<Hit>,
}

#[derive(Deserialize)]
struct Hit {
    url: Option<String>,
    title: Option<String>,
    content: Option<String>,
}

#[async_trait]
impl Tool for WebSearch {
    fn spec(&self) -> ToolSpec {
        args::spec::<Args>(Self::NAME, "Search the web.")
    }

    fn name(&self) -> String {
        Self::NAME.to_owned()
    }

    fn aliases(&self) -> Aliases {
        Aliases { names: &["search_web", "google_web_search"], ..Aliases::NONE }
    }

    fn is_read_only(&self) -> bool {
        true
    }

    async fn run(&self, arguments: &Arguments, context: &dyn ToolContext) -> Result<ToolOutput, ToolError> {
        let Args { query } = args::parse(arguments)?;
        let found = match (&self.searxng, &self.provider) {
            _ if query.trim().is_empty() => Err("the query is empty".to_owned()),
            (Some(address), _) => in_time(self.ask_searxng(address, &query)).await,
            (None, Some(provider)) => self.ask_provider(&**provider, query, context).await,
            (None, None) => Err("no search is set up".to_owned()),
        };
        match found {
            Ok(text) if text.trim().is_empty() => Ok(ToolOutput::text("Nothing was found.")),
            Ok(text) => Ok(ToolOutput::text(text)),
            Err(cause) => Err(ToolError(format!("Cannot search: {}.", cause.trim_end_matches('.')))),
        }
    }
}

impl WebSearch {
    pub const NAME: &str = "web_search";

    pub fn is_available(&self) -> bool {
        self.searxng.is_some() || self.provider.as_ref().is_some_and(|provider| provider.can_search())
    }

    async fn ask_searxng(&self, address: &str, query: &str) -> Result<String, String> {
        let address = format!("{}/search", address.trim_end_matches('/').trim_end_matches("/search"));
        let url = Url::parse_with_params(&address, [("q", query), ("format", "json")]);
        let url = url.map_err(|error| format!("the setting searxng_url: {error}"))?;
        let client = self.connections.client(&url).map_err(|error| error.to_string())?;
        let response = client.get(url).send().await.map_err(|error| lair_http::root_cause(&error))?;
        match response.status() {
            StatusCode::FORBIDDEN => {
                return Err("SearXNG refuses JSON. Add json to its search.formats".to_owned());
            }
            status if !status.is_success() => return Err(format!("SearXNG answers {status}")),
            _ => {}
        }
        let found = serde_json::from_slice::<Found>(&read_body(response).await?);
        let hits = found.map_err(|_| "the answer from searxng_url is not SearXNG's")?.results.into_iter();
        let entry = |Hit { url, title, content }| {
            let [title, content] = [title, content].map(Option::unwrap_or_default);
            Some(format!("{}\n{}\n{}", shorten(&title, 200), url?, shorten(&content, 500)))
        };
        Ok(hits.filter_map(entry).take(MAX_RESULTS).collect::<Vec<_>>().join("\n\n"))
    }

    async fn ask_provider(
        &self,
        provider: &dyn Provider,
        query: String,
        context: &dyn ToolContext,
    ) -> Result<String, String> {
        let messages = [Message::User(UserMessage::new(query))];
        let mut prompt = Prompt::new(self.session, TASK, &[], &messages);
        prompt.searches = true;
        let count_waste = |progress: Progress<'_>| {
            if let Progress::Wasted(usage) = progress {
                context.charge(usage);
            }
        };
        let reply = provider.reply(prompt, &count_waste).await.map_err(|error| error.message)?;
        context.charge(reply.usage);
        Ok(reply.text)
    }
}
