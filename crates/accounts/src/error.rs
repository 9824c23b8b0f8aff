use jiff::Timestamp;
use lair_protocol::text::counted;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Settings(String),
    /// The token or cookie is not valid.
    #[error("{0}")]
    Unauthorized(String),
    #[error("{0} is not on this server's allow list. Ask its operator to add you")]
    NotAllowed(String),
    #[error("the {tier} tier allows {}, and you have {count}. Archive or delete one to start another", counted(*limit, "active chat"))]
    ChatQuota { tier: String, count: u32, limit: u32 },
    #[error("the {tier} tier allows {} a day. You can send more at 00:00 UTC, or on a higher tier", counted(*limit, "message"))]
    MessageQuota { tier: String, limit: u32, resets_at: Timestamp },
    #[error(
        "you have used all that the {tier} tier allows in a day. You can go on at 00:00 UTC, or on a higher tier"
    )]
    CostQuota { tier: String },
    #[error("the {tier} tier does not have this model. Choose one of {models}")]
    ModelNotInTier { tier: String, models: String },
    #[error("you have started {0} payments in a day. Finish one of them, or try again tomorrow")]
    TooManyOrders(u32),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    /// An issuer or IntaSend did not answer as it should. The same request may work later.
    #[error("{0}")]
    Upstream(String),
    #[error(transparent)]
    Store(#[from] lair_store::Error),
}

impl Error {
    pub fn no_accounts() -> Self {
        let ways = "[server.jwt], [accounts.github] or [accounts.oidc]";
        Self::Settings(format!("accounts are off, because these settings have no way to sign in. Add {ways}"))
    }

    /// The HTTP status and the documented code.
    pub fn status_and_code(&self) -> (u16, &'static str) {
        match self {
            Self::Invalid(_) => (400, "VALIDATION_ERROR"),
            Self::Unauthorized(_) => (401, "UNAUTHORIZED"),
            Self::NotAllowed(_) => (403, "NOT_ALLOWED"),
            Self::ChatQuota { .. } => (403, "CHAT_QUOTA_EXCEEDED"),
            Self::NotFound(_) => (404, "NOT_FOUND"),
            Self::MessageQuota { .. } => (429, "MESSAGE_QUOTA_EXCEEDED"),
            Self::CostQuota { .. } => (429, "COST_QUOTA_EXCEEDED"),
            Self::ModelNotInTier { .. } => (403, "MODEL_NOT_IN_TIER"),
            Self::TooManyOrders(_) => (429, "TOO_MANY_ORDERS"),
            Self::Upstream(_) => (502, "UPSTREAM_FAILED"),
            Self::Settings(_) | Self::Store(_) => (500, "FAILED"),
        }
    }
}

/// The value of a setting that its table cannot do without.
pub(crate) fn required<T: Clone>(value: &Option<T>, key: &str) -> Result<T, Error> {
    value.clone().ok_or_else(|| Error::Settings(format!("`{key}` is not set. Set it, or remove its table")))
}
