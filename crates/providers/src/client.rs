//! The entry point: what all of a process's models share.

use std::{collections::HashMap, sync::Arc};

use lair_http::Connections;
use lair_protocol::{Provider, ProviderError, ProviderErrorKind};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::{
    ConfigError, DeviceLogin, HttpSettings, ListedModel, ModelConfig, ProviderRow, copilot, discover,
    endpoint::Endpoint, model::Model, retry::Chain,
};

/// A provider's id and its cap, so that a change of the cap takes effect.
type CapKey = (String, usize);

/// Holds connections and each provider's concurrency cap. Making one costs nothing, and clones share both.
#[derive(Clone)]
pub struct Client {
    connections: Arc<Connections>,
    caps: Arc<Mutex<HashMap<CapKey, Arc<Semaphore>>>>,
}

impl Client {
    pub fn new(settings: HttpSettings) -> Self {
        Self { connections: Arc::new(Connections::new(settings)), caps: Arc::default() }
    }

    /// A model that hands over to `fallbacks`, in order, when it keeps failing. Nothing is sent yet.
    pub fn provider(
        &self,
        model: ModelConfig,
        fallbacks: Vec<ModelConfig>,
    ) -> Result<Arc<dyn Provider>, ConfigError> {
        let first = self.model(model)?;
        let fallbacks = fallbacks.into_iter().map(|config| self.model(config)).collect::<Result<_, _>>()?;
        Ok(Arc::new(Chain::new(first, fallbacks)))
    }

    /// Asks the server of `config` which models it serves. `config.model` is ignored.
    pub async fn list_models(&self, config: &ModelConfig) -> Result<Vec<ListedModel>, ProviderError> {
        let endpoint = Endpoint::new(config, &self.connections).map_err(rejected)?;
        discover::list(&endpoint).await.map_err(|failure| endpoint.explain(&failure))
    }

    /// Starts GitHub's device flow for the OAuth app `client_id`. The token that it ends in is Copilot's key.
    pub async fn device_login(
        &self,
        github_url: &str,
        client_id: &str,
    ) -> Result<DeviceLogin, ProviderError> {
        let endpoint = Endpoint::github(github_url, None, &self.connections).map_err(rejected)?;
        DeviceLogin::start(endpoint, client_id).await
    }

    /// Asks the GitHub at `github_url` where Copilot serves the plan of `config`'s key.
    pub async fn copilot_address(
        &self,
        config: &ModelConfig,
        github_url: &str,
    ) -> Result<String, ConfigError> {
        copilot::address(config, github_url, &self.connections).await
    }

    pub fn connections(&self) -> &Arc<Connections> {
        &self.connections
    }

    fn model(&self, config: ModelConfig) -> Result<Model, ConfigError> {
        if config.model.trim().is_empty() {
            let id = &config.row.id;
            return Err(ConfigError(format!("No model of {id} is chosen. Name one: -m {id}/MODEL.")));
        }
        let endpoint = Endpoint::new(&config, &self.connections)?;
        let cap = self.cap(&config.row);
        Ok(Model::new(config, endpoint, cap))
    }

    fn cap(&self, row: &ProviderRow) -> Arc<Semaphore> {
        let permits = row.max_concurrent.clamp(1, Semaphore::MAX_PERMITS);
        let mut caps = self.caps.lock();
        caps.entry((row.id.clone(), permits)).or_insert_with(|| Arc::new(Semaphore::new(permits))).clone()
    }
}

fn rejected(error: ConfigError) -> ProviderError {
    ProviderError::new(ProviderErrorKind::Rejected, error.0)
}
