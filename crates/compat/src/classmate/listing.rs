//! Pages of chats, and of a chat's messages.

use axum::extract::State;
use lair_server::{
    access::Caller,
    app::{self, blocking},
    error::{ApiError, Result},
    extract::Query,
    hub::{Listing, Page, timestamp},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::chats::{ChatView, ContextType, Named, Success};
use crate::ui::{Chat, Labels, Message, sequences};

#[derive(Deserialize)]
pub(super) struct ChatQuery {
    limit: Option<usize>,
    #[serde(default)]
    offset: usize,
    is_archived: Option<bool>,
    is_pinned: Option<bool>,
    context_type: Option<ContextType>,
    context_id: Option<String>,
    search: Option<String>,
    sort_order: Option<Order>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Order {
    Asc,
    Desc,
}

pub(super) async fn list_chats(
    State(app): app::State,
    caller: Caller,
    Query(query): Query<ChatQuery>,
) -> Result<Success<Value>> {
    let limit = checked_limit(query.limit, 20, 100)?;
    let listing = Listing {
        owner: Some(caller.owner),
        is_archived: query.is_archived,
        is_pinned: query.is_pinned,
        context_type: query.context_type.map(ContextType::name),
        context_id: query.context_id,
        words: query.search,
        oldest_first: query.sort_order == Some(Order::Asc),
        offset: query.offset,
        limit: Some(limit),
    };
    blocking(move || {
        let Page { sessions, total } = app.list(&listing)?;
        let meta = json!({"total": total, "limit": limit, "offset": listing.offset});
        let page = sessions.into_iter().map(|session| {
            let mut chat = ChatView::read(&app, session)?;
            chat.updated_at = None;
            Ok(chat)
        });
        Ok(Success(json!({"data": page.collect::<Result<Vec<_>>>()?, "meta": meta})))
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct MessageQuery {
    limit: Option<usize>,
    after_sequence: Option<u32>,
}

pub(super) async fn list_messages(
    Named(session): Named,
    Query(query): Query<MessageQuery>,
) -> Result<Success<Value>> {
    let limit = checked_limit(query.limit, 100, 500)?;
    let chat = Chat::new(session);
    let messages = chat.messages().await?;
    let labels = Labels::of(chat.store(), chat.session.id())?;
    let mut rest =
        sequences(&messages).zip(&messages).filter(|(sequence, _)| Some(*sequence) > query.after_sequence);
    let page = rest.by_ref().take(limit).map(|(sequence, message)| {
        let created_at = labels.time_of(message.seq)?;
        Ok(in_brief(message, sequence, timestamp(created_at)))
    });
    let page = page.collect::<Result<Vec<_>>>()?;
    Ok(Success(json!({"messages": page, "has_more": rest.next().is_some()})))
}

fn in_brief(message: &Message, sequence: u32, created_at: String) -> Value {
    let of_kind = |kind: &'static str| message.parts.iter().filter(move |part| part["type"] == kind);
    let content: Vec<_> = of_kind("text").filter_map(|part| part["text"].as_str()).collect();
    json!({
        "id": message.id,
        "role": message.label.role.unwrap_or(message.role),
        "sequence": sequence,
        "content": content.join("\n\n"),
        "attachments": of_kind("file").collect::<Vec<_>>(),
        "created_at": created_at,
    })
}

fn checked_limit(limit: Option<usize>, usual: usize, most: usize) -> Result<usize> {
    let limit = Some(limit.unwrap_or(usual)).filter(|limit| (1..=most).contains(limit));
    limit.ok_or_else(|| ApiError::invalid(format!("`limit` must be from 1 to {most}")))
}
