//! A model as an account gets it: held to the tier, and with failures that tell nothing of the operator's set-up.

use std::sync::Arc;

use async_trait::async_trait;
use lair_protocol::{
    Clearing, Message, ModelLimits, Progress, Prompt, Provider, ProviderError, ProviderErrorKind as Kind,
    Reply, Usage,
};

use crate::{Error, Quotas};

struct Metered {
    model: Arc<dyn Provider>,
    quotas: Arc<Quotas>,
    owner: String,
}

impl Quotas {
    /// Fails if the owner's tier lacks the model. One that no tier binds gets it as it is.
    pub fn meter(
        self: &Arc<Self>,
        owner: &str,
        model: Arc<dyn Provider>,
    ) -> Result<Arc<dyn Provider>, Error> {
        let Some(tier) = self.tier(owner)? else { return Ok(model) };
        tier.check_model(model.model())?;
        Ok(Arc::new(Metered { model, quotas: self.clone(), owner: owner.to_owned() }))
    }
}

impl Metered {
    /// The tier is read for each request, since it may have expired or been paid for.
    fn budget(&self) -> Result<Option<f64>, Error> {
        let Some(tier) = self.quotas.tier(&self.owner)? else { return Ok(None) };
        tier.check_model(self.model.model())?;
        self.quotas.dollars_left(&self.owner, tier).map(Some)
    }

    fn charge(&self, usage: Usage) {
        if let Some(Err(error)) = usage.cost_usd.map(|usd| self.quotas.charge(&self.owner, usd)) {
            tracing::error!(cause = ?error.to_string(), "a user's cost was not counted");
        }
    }
}

#[async_trait]
impl Provider for Metered {
    fn model(&self) -> &str {
        self.model.model()
    }

    async fn limits(&self) -> ModelLimits {
        self.model.limits().await
    }

    fn clearing(&self, history: &[Message]) -> Clearing {
        self.model.clearing(history)
    }

    fn can_search(&self) -> bool {
        self.model.can_search()
    }

    async fn reply(
        &self,
        mut prompt: Prompt<'_>,
        progress: &(dyn for<'a> Fn(Progress<'a>) + Sync),
    ) -> Result<Reply, ProviderError> {
        let left = self.budget().map_err(|error| ProviderError::new(Kind::Quota, error.to_string()))?;
        prompt.budget_usd = prompt.budget_usd.into_iter().chain(left).reduce(f64::min);
        let screened = |news: Progress<'_>| match news {
            Progress::Retry(_) => progress(Progress::Retry("the model did not answer, and is asked again")),
            Progress::Notice(text) => {
                tracing::warn!(owner = self.owner, text, "a notice about a user's model")
            }
            Progress::Wasted(usage) => {
                self.charge(usage);
                progress(news);
            }
            _ => progress(news),
        };
        let reply = self.model.reply(prompt, &screened).await;
        reply.inspect(|reply| self.charge(reply.usage)).map_err(|ProviderError { kind, message, .. }| {
            tracing::error!(owner = self.owner, cause = ?message, "a user's model failed");
            ProviderError::new(kind, in_plain_words(kind))
        })
    }
}

fn in_plain_words(kind: Kind) -> &'static str {
    match kind {
        Kind::ContextOverflow => "this conversation is too long for the model. Start a new one",
        Kind::Refused => "the model declined to answer this",
        _ if kind.is_transient() => "the model is not answering. Try again in a few minutes",
        _ => "this server could not use the model. Choose another, or tell the server's operator",
    }
}
