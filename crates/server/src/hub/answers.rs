//! Answering what a session waits for, and who may give which answer.

use lair_protocol::{Answer, Question, Remember, Request, Wait};

use super::Handle;
use crate::error::{ApiError, Result};

impl Handle {
    pub async fn answer(&self, request_id: String, answer: Answer) -> Result<()> {
        match self.load().await?.state().wait {
            Some(Wait::Request { request_id: open, question, .. }) if open == request_id => {
                self.check(&question, &answer)?
            }
            // The session would refuse it too, but a request that opened in between would then go unchecked.
            _ => {
                let cause = "nothing is waiting for this answer. It may have been given already";
                return Err(lair_runtime::Error::NotWaiting(cause).into());
            }
        }
        self.request(Request::Answer { request_id, answer }).await
    }

    fn check(&self, question: &Question, answer: &Answer) -> Result<()> {
        match (question, answer) {
            (Question::Question { .. }, Answer::Approve { .. }) => Err(ApiError::invalid(
                "this is a question, which takes an answer of the kind `text` or `deny`",
            )),
            (_, Answer::Approve { remember }) if !self.caller.is_operator() => {
                match question.operators_permission() {
                    Some(wider) => Err(ApiError::forbidden(format!(
                        "this call needs {wider}, which only the server's operator may approve. You can deny it"
                    ))),
                    None if *remember == Remember::Always => {
                        Err(ApiError::forbidden("only the server's operator may approve something for good"))
                    }
                    None => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }
}
