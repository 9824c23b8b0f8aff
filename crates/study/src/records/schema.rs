//! Records in the API's description.

use std::borrow::Cow;

use utoipa::{
    PartialSchema, ToSchema,
    openapi::{
        ObjectBuilder, OneOfBuilder, RefOr, Schema,
        schema::{AnyOfBuilder, SchemaType, Type as Json},
    },
};

use crate::{
    Kind, Record, Values,
    field::{Field, Presence, Type},
};

impl ToSchema for Record {
    fn name() -> Cow<'static, str> {
        "StudyRecord".into()
    }
}

impl PartialSchema for Record {
    fn schema() -> RefOr<Schema> {
        Kind::ALL.into_iter().map(whole).fold(OneOfBuilder::new(), OneOfBuilder::item).into()
    }
}

fn whole(kind: Kind) -> ObjectBuilder {
    let tag = text().enum_values(Some([kind.name()]));
    let mut object = ObjectBuilder::new().title(Some(kind.name())).property("kind", tag).required("kind");
    for name in ["id".to_owned()].into_iter().chain(kind.parent().map(|parent| format!("{parent}_name"))) {
        object = object.property(&name, text()).required(name);
    }
    for field in kind.fields() {
        object = object.property(field.name, property(field, false));
        if field.presence != Presence::Optional {
            object = object.required(field.name);
        }
    }
    object
}

impl ToSchema for Values {
    fn name() -> Cow<'static, str> {
        "StudyValues".into()
    }
}

impl PartialSchema for Values {
    fn schema() -> RefOr<Schema> {
        // Kinds share fields, so that a change may fit several.
        let choices = Kind::ALL.into_iter().fold(AnyOfBuilder::new(), |choices, kind| {
            let object = kind.fields().iter().fold(ObjectBuilder::new(), |object, field| {
                object.property(field.name, property(field, field.presence == Presence::Optional))
            });
            choices.item(object.title(Some(kind.name())))
        });
        Schema::AnyOf(choices.build()).into()
    }
}

fn property(field: &Field, may_be_null: bool) -> ObjectBuilder {
    let (json, choices) = match field.holds {
        Type::Whole(_) => (Json::Integer, None),
        Type::Number(_) => (Json::Number, None),
        Type::Choice(choices) => (Json::String, Some(choices.iter().copied())),
        Type::Parent(_) | Type::Line | Type::Text | Type::Url | Type::Date(_) => (Json::String, None),
    };
    let json = if may_be_null { SchemaType::from_iter([json, Json::Null]) } else { json.into() };
    ObjectBuilder::new().schema_type(json).enum_values(choices)
}

fn text() -> ObjectBuilder {
    ObjectBuilder::new().schema_type(Json::String)
}
