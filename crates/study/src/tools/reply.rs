//! Records as the model reads them, in sizes that fit a result.

use serde_json::{Map, Value, json};

use super::declare::camel;
use crate::{Error, Kind, Page, Record};

/// The size of a page of each long text. A class has three of them, and all must fit in one result.
const PAGE_BYTES: usize = 12_000;
const LISTING_BYTES: usize = 30_000;

/// A record without its long texts.
pub(crate) fn in_brief(mut record: Record) -> Value {
    let kind = record.kind;
    record.fields.retain(|name, _| kind.field(name).is_none_or(|field| !field.is_long()));
    object(record)
}

/// A record with one page of each long text, counting from 1.
pub(super) fn in_full(mut record: Record, page: u32) -> Result<Value, Error> {
    let (index, mut count) = (page.saturating_sub(1) as usize, 1);
    for field in record.kind.fields().iter().filter(|field| field.is_long()) {
        let Some(Value::String(text)) = record.fields.get_mut(field.name) else { continue };
        count = count.max(text.len().div_ceil(PAGE_BYTES));
        let edge = |index: usize| text.floor_char_boundary(index.saturating_mul(PAGE_BYTES));
        *text = text[edge(index)..edge(index + 1)].to_owned();
    }
    if index >= count {
        return Err(Error::invalid("page", format!("must be at most {count}")));
    }
    if count > 1 {
        record.fields.extend([("page".to_owned(), (index + 1).into()), ("pages".to_owned(), count.into())]);
    }
    Ok(object(record))
}

pub(super) fn listing(kind: Kind, page: Page, offset: u32) -> Value {
    let mut size = 0;
    let records = page.records.into_iter().map(object).take_while(|record| {
        size += record.to_string().len();
        size <= LISTING_BYTES
    });
    let records: Vec<_> = records.collect();
    let next = offset as usize + records.len();
    let mut listing = json!({"total": page.total, kind.plural(): records});
    if next < page.total as usize {
        listing["nextOffset"] = next.into();
    }
    listing
}

/// A record in a few words, for a person.
pub(super) fn label(record: &Record) -> String {
    let mut label = match record.text("title").or(record.text("name")) {
        Some(name) => format!("“{name}”"),
        None => format!("a {}", record.kind),
    };
    label.extend(record.text("subject_name").or(record.text("term_name")).map(|name| format!(" in {name}")));
    let day = record.kind.date().and_then(|field| record.text(field.name)?.split('T').next());
    label.extend(day.map(|day| format!(" ({day})")));
    if matches!(record.kind, Kind::Term | Kind::Subject) {
        label += ", with all that is in it";
    }
    label
}

fn object(record: Record) -> Value {
    let fields = record.fields.into_iter().map(|(name, value)| (camel(&name), value));
    [("id".to_owned(), record.id.into())].into_iter().chain(fields).collect::<Map<_, _>>().into()
}
