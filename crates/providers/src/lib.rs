//! lair's model providers: rows of data over five wire dialects.
//!
//! Pick a [`ProviderRow`], describe a model with a [`ModelConfig`], and a [`Client`] makes it a
//! [`Provider`](lair_protocol::Provider) that streams, retries and falls back.
//!
//! ```
//! use lair_providers::{Client, HttpSettings, ModelConfig, ProviderRow};
//!
//! let row = ProviderRow::find("vllm").expect("a built-in provider");
//! let mut config = ModelConfig::new(row.clone(), "qwen");
//! config.base_url = Some("http://gpu.example:8000/v1".into());
//!
//! let provider = Client::new(HttpSettings::default()).provider(config, Vec::new())?;
//! assert_eq!(provider.model(), "vllm/qwen");
//! # Ok::<(), lair_providers::ConfigError>(())
//! ```

mod catalog;
mod clearing;
mod client;
mod config;
mod copilot;
mod credentials;
mod device_flow;
mod dialect;
mod discover;
mod endpoint;
mod event_stream;
mod failure;
mod frame;
mod freeform;
mod history;
mod model;
mod pictures;
mod read;
mod refusals;
mod retry;
mod schema;
mod search;
mod table;

pub use catalog::{KnownModel, Prices};
pub use client::Client;
pub use config::{ConfigError, Effort, ModelConfig};
pub use credentials::{Credentials, SignIn};
pub use device_flow::DeviceLogin;
pub use dialect::Dialect;
pub use discover::ListedModel;
pub use lair_http::HttpSettings;
pub use secrecy::SecretString;
pub use table::{ProviderRow, Quirks};
