//! One model on one server: a single attempt at a reply, and what is learnt from refusals.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use lair_protocol::text::estimate_tokens;
use lair_protocol::{Clearing, Message, Progress, Prompt, ProviderErrorKind as Kind, Reply, Usage};
use parking_lot::Mutex;
use reqwest::{RequestBuilder, StatusCode};
use tokio::sync::{OnceCell, Semaphore};

use crate::{
    Dialect, Effort, KnownModel, ModelConfig, clearing,
    dialect::{Decoding, Request, Tool},
    discover::{self, Facts},
    endpoint::Endpoint,
    failure::{Extra, Failure},
    freeform,
    history::{Reader, Turn},
    pictures, read,
    refusals::Refusals,
    schema,
    search::Search,
    table::Host,
};

/// From this share of the window on, in percent, a refusal without a known reason is taken for an overflow. An
/// estimate of tokens may be a quarter too low.
const NEARLY_FULL: u64 = 75;

pub(crate) type OnProgress<'a> = &'a (dyn for<'p> Fn(Progress<'p>) + Sync);

pub(crate) struct Model {
    /// `provider/model`.
    pub name: String,
    pub config: ModelConfig,
    pub endpoint: Endpoint,
    cap: Arc<Semaphore>,
    facts: OnceCell<Facts>,
    refusals: Mutex<Refusals>,
    has_answered: AtomicBool,
    /// What the user has been told already.
    told: Mutex<Vec<String>>,
}

impl Model {
    pub fn new(config: ModelConfig, endpoint: Endpoint, cap: Arc<Semaphore>) -> Self {
        let (facts, has_answered, told) = Default::default();
        let mut refusals = Refusals::default();
        refusals.without.extend(config.is_mistrals().then_some(Extra::UserAfterResult));
        let refusals = Mutex::new(refusals);
        Self { name: config.name(), config, endpoint, cap, facts, refusals, has_answered, told }
    }

    pub async fn facts(&self) -> Facts {
        *self.facts.get_or_init(|| discover::facts(&self.config, &self.endpoint)).await
    }

    pub fn has_answered(&self) -> bool {
        self.has_answered.load(Ordering::Relaxed)
    }

    pub fn search(&self) -> Option<Search> {
        Search::of(&self.config, self.endpoint.address.dialect)
    }

    pub fn clearing(&self, history: &[Message]) -> Clearing {
        clearing::choose(history, &self.name, self.refusals.lock().allows(Extra::Clearing))
    }

    /// Asks for a reply. A request that is refused over something it can do without goes again without it.
    pub async fn attempt(&self, prompt: Prompt<'_>, progress: OnProgress<'_>) -> Result<Reply, Failure> {
        let facts = match (self.config.row.quirks.host, self.endpoint.address.dialect) {
            (Host::Copilot, _) | (_, Dialect::Ollama) => self.facts().await,
            // Nothing in the request depends on the server's answer, so it does not wait for one.
            (_, dialect) => Facts::of(dialect),
        };
        // The semaphore is never closed.
        let _permit = self.cap.acquire().await;
        let mut refusals = self.refusals.lock().clone();
        let mut gave_way = false;
        loop {
            let failure = match self.exchange(prompt, facts, &refusals, progress).await {
                Err(failure) => failure,
                Ok(reply) => {
                    self.has_answered.store(true, Ordering::Relaxed);
                    // The request worked without the refused parts, so later ones leave them out too.
                    if gave_way {
                        for tool in &refusals.tools {
                            self.tell_not_offered(tool, "the server refuses its declaration", progress);
                        }
                        *self.refusals.lock() = refusals;
                    }
                    return Ok(reply);
                }
            };
            let Some((extra, next)) = self.give_way(&failure, prompt, facts, &refusals) else {
                return Err(self.as_overflow_if_full(failure, prompt).await);
            };
            (refusals, gave_way) = (next, true);
            let cause = self.endpoint.describe(&failure);
            progress(Progress::Retry(&format!("{cause} Trying again {}.", extra.remedy())));
        }
    }

    /// The first thing that the server objects to and that the request really has.
    fn give_way(
        &self,
        failure: &Failure,
        prompt: Prompt<'_>,
        facts: Facts,
        refusals: &Refusals,
    ) -> Option<(Extra, Refusals)> {
        let body =
            |refusals: &Refusals| facts.dialect.render(&self.request(prompt, facts, refusals, &|_| {})).ok();
        let tools = self.tools(prompt, facts.dialect, refusals, &|_| {});
        let offered: Vec<_> = tools.iter().map(|tool| tool.name).collect();
        let after = |&extra| (extra, refusals.after(failure, extra, prompt.messages, &offered));
        failure.objections.iter().map(after).find(|(_, next)| body(next) != body(refusals))
    }

    /// Servers word an overflow in ever new ways, and some give no words at all.
    async fn as_overflow_if_full(&self, failure: Failure, prompt: Prompt<'_>) -> Failure {
        let is_bad_request =
            matches!(failure.status, Some(StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY));
        if failure.kind != Kind::Rejected || !is_bad_request || failure.advice.is_some() {
            return failure;
        }
        match self.facts().await.context_window {
            Some(window) if estimate_tokens(text_bytes(prompt)) >= window / 100 * NEARLY_FULL => {
                Failure { kind: Kind::ContextOverflow, ..failure }
            }
            _ => failure,
        }
    }

    async fn exchange(
        &self,
        prompt: Prompt<'_>,
        facts: Facts,
        refusals: &Refusals,
        progress: OnProgress<'_>,
    ) -> Result<Reply, Failure> {
        let no_search = || Failure::new(Kind::Rejected, "it has no web search");
        let search = prompt.searches.then(|| self.search().ok_or_else(no_search)).transpose()?;
        let request = self.request(prompt, facts, refusals, progress);
        let (post, sent_bytes) = self.post(facts.dialect, &request, search.as_ref())?;
        drop(request);
        let response = self.endpoint.send(post, self.config.idle_timeout).await?;
        let on_pings = |waited: Duration, allowed: Duration| {
            let (name, waited, allowed) = (&self.name, waited.as_secs_f64(), allowed.as_secs_f64());
            progress(Progress::Notice(&format!(
                "{name} has sent nothing but pings for {waited} s. lair waits for up to {allowed} s."
            )));
        };
        let mut decoding = Decoding::new(facts.dialect, progress);
        *decoding.search() = search;
        if self.config.row.quirks.host == Host::Bedrock && facts.dialect == Dialect::Anthropic {
            decoding.unwrap_event_stream();
        }
        let read = read::reply(response, &mut decoding, self.config.idle_timeout, on_pings).await;
        let mut reply = read.inspect_err(|_| self.report_waste(decoding.usage(), progress))?;
        reply.model.clone_from(&self.name);
        reply.calls.iter_mut().for_each(|call| freeform::name_argument(call, prompt.tools));
        reply.usage.cost_usd = self.cost(&reply, sent_bytes);
        decoding.search().iter().for_each(|search| search.add_to(&mut reply));
        Ok(reply)
    }

    fn request<'a>(
        &'a self,
        prompt: Prompt<'a>,
        facts: Facts,
        refusals: &'a Refusals,
        progress: OnProgress<'_>,
    ) -> Request<'a> {
        let (config, like) = (&self.config, self.config.behaves_like());
        // A new model may see where its relatives did not, and says so if it does not.
        let is_blind = config.known().is_some_and(|model| !model.reads_images);
        if is_blind && prompt.messages.iter().any(|message| !pictures::of(message).is_empty()) {
            self.tell_once(format!("{} takes no images, so they are left out.", self.name), progress);
        }
        let reader = Reader {
            model: &self.name,
            dialect: facts.dialect,
            replay_from: refusals.replay_from(prompt.messages),
            images_from: if is_blind { usize::MAX } else { refusals.images_from(prompt.messages) },
            takes_repeated_roles: refusals.allows(Extra::RepeatedRoles),
            needs_short_ids: !refusals.allows(Extra::UserAfterResult),
        };
        let learnt = refusals.max_output_tokens.or(facts.max_output_tokens);
        // Only a limit that is sure may lower the user's own.
        let most = learnt.or(config.known().map(|model| model.max_output_tokens)).unwrap_or(u64::MAX);
        Request {
            model: &config.model,
            session: prompt.session,
            system: prompt.system,
            tools: self.tools(prompt, facts.dialect, refusals, progress),
            may_call_tools: prompt.may_call_tools,
            cleared: prompt
                .cleared
                .filter(|_| facts.dialect == Dialect::Anthropic && refusals.allows(Extra::Clearing)),
            turns: reader.turns(prompt.messages),
            temperature: config.temperature.filter(|_| refusals.allows(Extra::Temperature)),
            max_output_tokens: config.max_output_tokens.map(|limit| limit.min(most)),
            // Some models may fill their whole window with a reply, which would leave no room for the prompt.
            output_limit: learnt.or(like.map(|model| model.max_output_tokens.min(model.context_window / 2))),
            effort: self.effort(like, progress).filter(|_| refusals.allows(Extra::Effort)),
            context_window: facts.context_window,
            thinking: like.map(|model| model.thinking),
            api_version: config.api_version.as_deref(),
            quirks: config.row.quirks,
            without: &refusals.without,
        }
    }

    fn effort(&self, like: Option<&KnownModel>, progress: OnProgress<'_>) -> Option<Effort> {
        let wanted = self.config.effort?;
        let fitted = like.map_or(Some(wanted), |model| model.fit(wanted));
        if let Some(other) = fitted.filter(|&fitted| fitted != wanted) {
            self.tell_once(
                format!("{} has no reasoning effort {wanted}, so it gets {other}.", self.name),
                progress,
            );
        }
        fitted
    }

    fn tools<'a>(
        &self,
        prompt: Prompt<'a>,
        dialect: Dialect,
        refusals: &Refusals,
        progress: OnProgress<'_>,
    ) -> Vec<Tool<'a>> {
        let mut tools = Vec::with_capacity(prompt.tools.len());
        for spec in prompt.tools.iter().filter(|spec| !refusals.tools.contains(&spec.name)) {
            match schema::translate(&spec.parameters, dialect.schema_support()) {
                Ok(parameters) => {
                    let grammar = spec.grammar.as_deref();
                    tools.push(Tool { name: &spec.name, description: &spec.description, parameters, grammar })
                }
                Err(reason) => self.tell_not_offered(&spec.name, &reason, progress),
            }
        }
        tools
    }

    fn tell_not_offered(&self, tool: &str, reason: &str, progress: OnProgress<'_>) {
        self.tell_once(format!("The tool {tool} is not offered to {}: {reason}.", self.name), progress);
    }

    fn tell_once(&self, notice: String, progress: OnProgress<'_>) {
        if !self.told.lock().contains(&notice) {
            progress(Progress::Notice(&notice));
            self.told.lock().push(notice);
        }
    }

    fn post(
        &self,
        dialect: Dialect,
        request: &Request<'_>,
        search: Option<&Search>,
    ) -> Result<(RequestBuilder, usize), Failure> {
        let mut body = dialect.render(request)?;
        if let Some(search) = search {
            body = search.declare_in(&body)?;
        }
        let bytes = body.len();
        let post = self.endpoint.post(self.endpoint.address.reply_url(dialect, request.model), body);
        // Bedrock takes its betas in the body.
        let needs_beta = request.cleared.is_some() && request.quirks.host != Host::Bedrock;
        let post = if needs_beta { post.header("anthropic-beta", clearing::BETA) } else { post };
        let is_copilot = request.quirks.host == Host::Copilot;
        Ok((if is_copilot { for_copilot(post, &request.turns) } else { post }, bytes))
    }

    fn report_waste(&self, usage: Usage, progress: OnProgress<'_>) {
        if usage.input_tokens > 0 || usage.output_tokens > 0 {
            let cost_usd = self.cost(&Reply { usage, ..Reply::default() }, 0);
            progress(Progress::Wasted(Usage { cost_usd, ..usage }));
        }
    }

    fn cost(&self, reply: &Reply, sent_bytes: usize) -> Option<f64> {
        let mut usage = reply.usage;
        if self.config.prices.is_none() && usage.cost_usd.is_some() {
            return usage.cost_usd;
        }
        // A server that counts nothing must not get past a limit on cost.
        if usage.input_tokens == 0 && usage.output_tokens == 0 {
            usage = Usage {
                input_tokens: estimate_tokens(sent_bytes),
                output_tokens: estimate_tokens(reply_bytes(reply)),
                ..usage
            };
        }
        self.config.prices_at(usage.input_tokens).map(|prices| prices.cost(&usage))
    }
}

fn reply_bytes(reply: &Reply) -> usize {
    let arguments = reply.calls.iter().flat_map(|call| call.arguments.values());
    arguments.fold(reply.text.len() + reply.reasoning.len(), |sum, value| sum + value.to_string().len())
}

/// The size of a prompt without its images, whose bytes say little about their tokens.
fn text_bytes(prompt: Prompt<'_>) -> usize {
    let tools = prompt.tools.iter().map(|tool| tool.description.len() + tool.parameters.to_string().len());
    let messages = prompt.messages.iter().map(|message| match message {
        Message::User(user) => user.text.len(),
        Message::Assistant(reply) => reply_bytes(reply),
        Message::Tool(result) => result.content.len(),
    });
    prompt.system.len() + tools.chain(messages).sum::<usize>()
}

/// Copilot bills by the requests that a person started, and must be told of images.
fn for_copilot(post: RequestBuilder, turns: &[Turn<'_>]) -> RequestBuilder {
    let initiator = if matches!(turns.last(), Some(Turn::User(_))) { "user" } else { "agent" };
    let post = post.header("x-initiator", initiator).header("openai-intent", "conversation-edits");
    let pictured = turns.iter().any(|turn| match turn {
        Turn::User(content) => !content.images.is_empty(),
        Turn::Assistant(step) => step.pictures().next().is_some(),
    });
    if pictured { post.header("copilot-vision-request", "true") } else { post }
}
