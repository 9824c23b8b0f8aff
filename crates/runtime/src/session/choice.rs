//! Which agent and model a session works with, and changing them.
//!
//! A turn keeps those that it began with. A change is stored, and each turn starts by reading it.

use std::sync::Arc;

use lair_agent::Agent;
use lair_protocol::Choice;

use super::{Session, work::Task};
use crate::Error;

impl Session {
    /// A free session connects at once, so that a mistake is refused and changes nothing. During a turn, only the
    /// names can be checked.
    pub(super) fn choose(&self, Choice { agent, model }: Choice) -> Result<Option<Task>, Error> {
        let agent = agent.map(|name| self.services.catalog.agent(&name)).transpose()?.map(|agent| agent.name);
        let choice = Choice { agent, model };
        if self.is_mid_turn() {
            if let Some(model) = &choice.model {
                self.services.models.check_name(&self.services.settings, model)?;
            }
            return if self.store_choice(&choice)? { Ok(None) } else { Err(Error::Busy) };
        }
        self.spawn_other(|session, _| async move {
            let Choice { agent, model } = session.next_choice()?;
            let whole =
                Choice { agent: choice.agent.clone().or(agent), model: choice.model.clone().or(model) };
            session.switch(&whole).await?;
            session.store_choice(&choice).map(drop)
        })
    }

    /// Returns false for a session that has no message yet, and so is not stored itself.
    fn store_choice(&self, choice: &Choice) -> Result<bool, Error> {
        let journal = &self.services.journal;
        if !journal.is_stored() {
            return Ok(false);
        }
        journal.store.choose(self.id(), choice)?;
        journal.changes.send_replace(());
        Ok(true)
    }

    pub(super) fn next_choice(&self) -> Result<Choice, Error> {
        Ok(self.services.journal.store.choice(self.id())?)
    }

    /// A turn that a restart left waiting counts too, since its open call is for the agent that made it.
    pub(super) fn is_mid_turn(&self) -> bool {
        let live = self.services.journal.live.lock();
        live.is_working() || live.is_paused()
    }

    /// The agent for the work that is about to begin, and the stored choice that it fulfils. In the middle of a turn
    /// the choice has to wait, unless the turn's own model is gone.
    pub(super) async fn agent_to_use(&self, is_mid_turn: bool) -> Result<(Arc<Agent>, Choice), Error> {
        let choice = self.next_choice()?;
        if !is_mid_turn {
            self.services.sandbox.set_planning(self.services.mode.lock().is_planning);
        }
        let is_outdated =
            self.agent.lock().as_ref().is_some_and(|agent| !self.fulfils(agent, &Choice::default()));
        if is_mid_turn || choice.is_empty() && !is_outdated {
            match self.agent().await {
                Err(_) if !choice.is_empty() => {}
                agent => return Ok((agent?, Choice::default())),
            }
        }
        let current = self.agent.lock().clone();
        match current.filter(|agent| self.fulfils(agent, &choice)) {
            Some(agent) => Ok((agent, choice)),
            None => Ok((self.switch(&choice).await?, choice)),
        }
    }

    fn fulfils(&self, agent: &Agent, choice: &Choice) -> bool {
        agent.context.read_only == self.services.is_read_only()
            && agent.context.effort == self.services.mode.lock().effort
            && choice.agent.as_ref().is_none_or(|name| *name == agent.context.agent)
            && (choice.model.is_none() || choice.model == *self.services.chosen_model.lock())
    }

    /// The agent in use. It is made on first need.
    pub(super) async fn agent(&self) -> Result<Arc<Agent>, Error> {
        let current = self.agent.lock().clone();
        match current {
            Some(agent) => Ok(agent),
            None => self.switch(&Choice::default()).await,
        }
    }

    /// The log learns of the change when the next turn starts. A failure leaves the old agent in place.
    async fn switch(&self, choice: &Choice) -> Result<Arc<Agent>, Error> {
        let name = choice.agent.clone().unwrap_or_else(|| self.status().agent);
        let agent = Arc::new(Box::pin(self.services.agent(&name, choice.model.clone())).await?);
        *self.agent.lock() = Some(agent.clone());
        Ok(agent)
    }
}
