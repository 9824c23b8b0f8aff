//! Trying again, and then trying another model.

use std::time::Duration;

use async_trait::async_trait;
use lair_protocol::{
    ModelLimits, Progress, Prompt, Provider, ProviderError, ProviderErrorKind as Kind, Reply,
};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::{
    failure::Failure,
    model::{Model, OnProgress},
};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(30);
/// A server that asks for a longer wait is given up on, unless it is overloaded and there is patience left.
const MAX_WAIT: Duration = Duration::from_secs(120);
/// A shorter wait is over before anyone has read about it.
const MIN_COUNTDOWN: Duration = Duration::from_secs(1);
/// A server that has never answered is more likely off or misnamed than restarting.
const FIRST_CONTACT_PATIENCE: Duration = Duration::from_secs(1);
/// How long a fallback stays in use before the first model gets another chance. Without this pause, every
/// step of an outage would sit through all the retries.
const FALLBACK_PERIOD: Duration = Duration::from_secs(300);

/// A model and its fallbacks.
pub(crate) struct Chain {
    first: Model,
    fallbacks: Vec<Model>,
    /// The index of the fallback in use, and since when.
    standing_in: Mutex<Option<(usize, Instant)>>,
}

impl Chain {
    pub fn new(first: Model, fallbacks: Vec<Model>) -> Self {
        Self { first, fallbacks, standing_in: Mutex::new(None) }
    }

    /// The model in use, and the index of the fallback that comes after it.
    fn active(&self) -> (&Model, usize) {
        let standing_in = self.standing_in.lock().filter(|(_, since)| since.elapsed() < FALLBACK_PERIOD);
        standing_in
            .and_then(|(index, _)| Some((self.fallbacks.get(index)?, index + 1)))
            .unwrap_or((&self.first, 0))
    }
}

#[async_trait]
impl Provider for Chain {
    fn model(&self) -> &str {
        &self.first.name
    }

    async fn limits(&self) -> ModelLimits {
        ModelLimits { context_window: self.active().0.facts().await.context_window }
    }

    fn clearing(&self, history: &[lair_protocol::Message]) -> lair_protocol::Clearing {
        self.active().0.clearing(history)
    }

    fn can_search(&self) -> bool {
        self.first.search().is_some()
    }

    async fn reply(
        &self,
        prompt: Prompt<'_>,
        progress: &(dyn for<'a> Fn(Progress<'a>) + Sync),
    ) -> Result<Reply, ProviderError> {
        let (mut model, mut next) = self.active();
        let budget = Mutex::new(prompt.budget_usd.unwrap_or(f64::INFINITY));
        let has_budget = || *budget.lock() > 0.0;
        let progress = |news: Progress<'_>| {
            if let Progress::Wasted(usage) = news {
                *budget.lock() -= usage.cost_usd.unwrap_or(0.0);
            }
            progress(news);
        };
        loop {
            let fallback = self.fallbacks.get(next);
            // Another model at once is better than this one in some minutes.
            let patience = if fallback.is_some() { Duration::ZERO } else { model.config.patience };
            let failure = match persist(model, prompt, &progress, patience, &has_budget).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let Some(fallback) = fallback.filter(|_| failure.kind.is_transient() && has_budget()) else {
                // An overflow is cured by compacting, and the same model should then be asked again.
                if failure.kind != Kind::ContextOverflow {
                    *self.standing_in.lock() = None;
                }
                return Err(model.endpoint.explain(&failure));
            };
            progress(Progress::Retry(&model.endpoint.describe(&failure)));
            progress(Progress::Notice(&format!(
                "{} keeps failing, so {} takes over.",
                model.name, fallback.name
            )));
            *self.standing_in.lock() = Some((next, Instant::now()));
            (model, next) = (fallback, next + 1);
        }
    }
}

/// Asks one model until it answers or its retries are spent. An overload spends none while there is `patience`.
async fn persist(
    model: &Model,
    prompt: Prompt<'_>,
    progress: OnProgress<'_>,
    patience: Duration,
    has_budget: &(dyn Fn() -> bool + Sync),
) -> Result<Reply, Failure> {
    let (started, most) = (Instant::now(), model.config.max_retries);
    let (mut retries, mut overloads) = (0, 0);
    loop {
        let mut failure = match model.attempt(prompt, progress).await {
            Ok(reply) => return Ok(reply),
            Err(failure) => failure,
        };
        let is_absent = failure.kind == Kind::Unreachable
            && !model.has_answered()
            && started.elapsed() > FIRST_CONTACT_PATIENCE;
        if !failure.retry || is_absent || !has_budget() {
            return Err(failure);
        }
        let is_waited_out = failure.is_overload && !patience.is_zero();
        let longest = if is_waited_out { patience.saturating_sub(started.elapsed()) } else { MAX_WAIT };
        let wait = match (failure.wait, backoff(retries + overloads)) {
            // A server that keeps asking for short waits must not be hammered for minutes.
            (Some(asked), own) if overloads >= most && is_waited_out => asked.max(own),
            (asked, own) => asked.unwrap_or(own),
        };
        if let Some(asked) = failure.wait.filter(|&asked| asked > longest) {
            failure.cause = format!("{} (it asks for a wait of {} s)", failure.cause, asked.as_secs());
        }
        if wait > longest || (!is_waited_out && retries >= most) {
            return Err(failure);
        }
        let (cause, seconds) = (model.endpoint.describe(&failure), wait.as_secs_f64());
        progress(Progress::Retry(&if is_waited_out {
            overloads += 1;
            let minutes = longest.as_secs().div_ceil(60);
            format!("{cause} Retry {overloads} in {seconds:.1} s; lair keeps trying for {minutes} min.")
        } else {
            retries += 1;
            format!("{cause} Retry {retries} of {most} in {seconds:.1} s.")
        }));
        count_down(wait, progress).await;
    }
}

async fn count_down(wait: Duration, progress: OnProgress<'_>) {
    let end = Instant::now() + wait;
    if wait <= MIN_COUNTDOWN {
        return sleep_until(end).await;
    }
    for seconds in (1..=wait.as_secs_f64().ceil() as u64).rev() {
        progress(Progress::Countdown(seconds));
        sleep_until(end - Duration::from_secs(seconds - 1)).await;
    }
    progress(Progress::Countdown(0));
}

/// The jitter keeps sessions that failed together from coming back together.
fn backoff(retries: u32) -> Duration {
    FIRST_BACKOFF
        .saturating_mul(2_u32.saturating_pow(retries))
        .min(MAX_BACKOFF)
        .mul_f64(1.0 - fastrand::f64() / 4.0)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use lair_protocol::{Message, UserMessage};
    use lair_testkit::{Model as Server, say, status};
    use tokio::sync::Semaphore;

    use super::*;
    use crate::{HttpSettings, ModelConfig, ProviderRow, endpoint::Endpoint};
    use lair_http::Connections;

    fn model(server: &Server) -> Model {
        let mut config = ModelConfig::new(ProviderRow::find("vllm").unwrap().clone(), "m");
        (config.base_url, config.max_retries) = (Some(server.base_url("vllm")), 0);
        let endpoint = Endpoint::new(&config, &Connections::new(HttpSettings::default())).unwrap();
        Model::new(config, endpoint, Arc::new(Semaphore::new(1)))
    }

    #[tokio::test]
    async fn the_first_model_returns_once_its_fallback_has_had_its_time() {
        let (first, fallback) =
            (Server::new([status(503, ""), say("first")]), Server::new([say("fallback")]));
        let chain = Chain::new(model(&first), vec![model(&fallback)]);
        let messages = [Message::User(UserMessage::new("Go."))];
        let prompt = Prompt::new("00000000-0000-4000-8000-000000000000".parse().unwrap(), "", &[], &messages);
        let ask = async || chain.reply(prompt, &|_| {}).await.unwrap().text;

        assert_eq!([ask().await, ask().await], ["fallback", "fallback"]);
        chain.standing_in.lock().as_mut().unwrap().1 -= FALLBACK_PERIOD;
        assert_eq!(ask().await, "first");
    }

    #[test]
    fn backoff_doubles_up_to_its_limit() {
        for (retries, most) in [(0, 0.5), (1, 1.0), (3, 4.0), (4, 8.0), (u32::MAX, 30.0)] {
            assert!((most * 0.75..=most).contains(&backoff(retries).as_secs_f64()), "{retries}");
        }
    }
}
