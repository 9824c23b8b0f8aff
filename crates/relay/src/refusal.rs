//! The reasons for which nothing of a reply is run.

/// The largest reply that is read.
pub const MAX_REPLY_BYTES: usize = 10_000_000;
pub(crate) const MAX_BLOCKS: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("Nothing was run: the reply is empty.")]
    Empty,
    #[error("Nothing was run: the reply cannot be read ({0}).")]
    Unreadable(String),
    #[error("Nothing was run: that is lair's own outbox message, not the chat's reply.")]
    OwnMessage,
    #[error("Nothing was run: that is the same reply as the last, which has already been run.")]
    Repeated,
    #[error("Nothing was run: the reply is too large; the limit is {} MB.", MAX_REPLY_BYTES / 1_000_000)]
    TooLarge,
    #[error("Nothing was run: the reply has more than {MAX_BLOCKS} commands.")]
    TooManyBlocks,
    #[error("Nothing was run: the reply has no commands.")]
    NoCommands,
}

impl Refusal {
    /// Whether the chat must mend it. Otherwise the wrong text was carried, and the chat may never have got the
    /// last message.
    pub fn is_the_chats_fault(&self) -> bool {
        matches!(self, Self::NoCommands | Self::TooManyBlocks)
    }

    /// What the chat is told.
    pub fn correction(&self) -> String {
        let advice = match self {
            Self::NoCommands => {
                "Write each command with its tags on lines of their own, such as [READ_FILE path=\"...\"], \
                 [CREATE_FILE path=\"...\"] ... [/CREATE_FILE] or [RUN_COMMAND] ... [/RUN_COMMAND]. If the task is \
                 finished, or you only have an answer, put that between [DONE] and [/DONE]."
            }
            Self::TooManyBlocks => "Send fewer at once.",
            Self::Repeated => {
                "To run the same commands again on purpose, add a sentence that says so. The last message follows again."
            }
            _ => "The last message follows again.",
        };
        format!("{self} {advice}")
    }
}
