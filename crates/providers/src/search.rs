//! The providers' own web search: how to ask for it, and what it found and cost.

use lair_protocol::{ProviderErrorKind, Reply};
use serde_json::{Value, json};

use crate::{Dialect, ModelConfig, dialect::Lenient, failure::Failure};

const MAX_SOURCES: usize = 15;

pub(crate) struct Search {
    tool: Value,
    /// In dollars, beside the tokens.
    price: f64,
    count: u64,
    /// Each address, with its title.
    sources: Vec<(String, String)>,
}

impl Search {
    /// Servers that only speak the same dialect have no such tool.
    pub fn of(config: &ModelConfig, dialect: Dialect) -> Option<Self> {
        let (tool, price) = match (config.row.id.as_str(), dialect) {
            ("anthropic", Dialect::Anthropic) => {
                (json!({"type": "web_search_20250305", "name": "web_search", "max_uses": 3}), 0.01)
            }
            ("openai", Dialect::Responses) => (json!({"type": "web_search"}), 0.01),
            ("gemini", Dialect::Gemini) => (json!({"googleSearch": {}}), 0.014),
            _ => return None,
        };
        Some(Self { tool, price, count: 0, sources: Vec::new() })
    }

    pub fn declare_in(&self, body: &[u8]) -> Result<Vec<u8>, Failure> {
        let declared = serde_json::from_slice::<Value>(body).and_then(|mut body| {
            body["tools"] = json!([self.tool]);
            serde_json::to_vec(&body)
        });
        declared.map_err(|error| Failure::new(ProviderErrorKind::Rejected, error.to_string()))
    }

    pub fn read(&mut self, event: &Value) {
        let is_call =
            event["type"] == "response.output_item.done" && event["item"]["type"] == "web_search_call";
        let queries = event["candidates"][0]["groundingMetadata"]["webSearchQueries"].list().len() as u64;
        let requests = event["usage"]["server_tool_use"]["web_search_requests"].count();
        self.count = self.count.saturating_add(is_call.into()).max(queries).max(requests);
        self.find_sources(event);
    }

    /// Each dialect has them in another place, but always as a title beside an address.
    fn find_sources(&mut self, value: &Value) {
        let address = value["url"].as_str().or(value["uri"].as_str());
        if let Some((address, title)) = address.zip(value["title"].as_str())
            && self.sources.len() < MAX_SOURCES
            && self.sources.iter().all(|(known, _)| known != address)
        {
            self.sources.push((address.to_owned(), title.to_owned()));
        }
        let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
        fields.chain(value.list()).for_each(|inner| self.find_sources(inner));
    }

    pub fn add_to(&self, reply: &mut Reply) {
        if !self.sources.is_empty() {
            reply.text += "\n\nSources:";
            reply.text.extend(self.sources.iter().map(|(address, title)| format!("\n- {title}: {address}")));
        }
        if self.count > 0 {
            *reply.usage.cost_usd.get_or_insert(0.0) += self.price * self.count as f64;
        }
    }
}
