//! How a setting is declared: once, on its field.

use std::collections::BTreeMap;

use super::schema::Setting;

/// A struct of settings, which is a table in a file.
pub(crate) trait Table {
    /// Its settings, with keys that are relative to the table.
    fn settings() -> Vec<Setting>;
}

impl<T: Table> Table for Option<T> {
    fn settings() -> Vec<Setting> {
        T::settings()
    }
}

/// A table for each name of the user's choice.
impl<T: Table> Table for BTreeMap<String, T> {
    fn settings() -> Vec<Setting> {
        T::settings().into_iter().map(|setting| setting.within("*")).collect()
    }
}

/// Defines a struct of settings, with its `Default`, its `Deserialize` and its rows in the schema.
///
/// ```text
/// /// The doc comment is the description in the reference.
/// #[setting(SECONDS, Trusted)]
/// pub timeout_seconds: u64 = 120,
/// ```
///
/// The attribute gives the [`Kind`](super::kind::Kind) of value and what a
/// [project](super::schema::InProject) may do with it. [`adds_up`](Setting::adds_up) or
/// [`by_name`](Setting::by_name) may follow. `#[setting(table)]` marks a field that is itself a [`Table`], and a
/// field without the attribute is filled in by lair.
macro_rules! table {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident {$(
            $(#[doc = $doc:literal])*
            $(#[setting($($setting:tt)*)])?
            $(#[serde($($serde:tt)*)])?
            pub $field:ident: $type:ty $(= $default:expr)?,
        )*}
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {$(
            $(#[doc = $doc])*
            $(#[serde($($serde)*)])?
            pub $field: $type,
        )*}

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: table!(@default $($default)?),)* }
            }
        }

        impl $crate::settings::declare::Table for $name {
            fn settings() -> Vec<$crate::settings::schema::Setting> {
                #[allow(unused_imports)]
                use $crate::settings::{kind::Kind::*, schema::{InProject::*, *}};
                let fields: Vec<Vec<Setting>> = vec![$(table!(
                    @settings [$($($setting)*)?]
                    table!(@key $field $($($serde)*)?), concat!($($doc),*), $type $(, $default)?
                ),)*];
                fields.into_iter().flatten().collect()
            }
        }
    };

    (@default) => { Default::default() };
    (@default $default:expr) => { $default };

    (@key $field:ident rename = $key:literal) => { $key };
    (@key $field:ident $($serde:tt)*) => { stringify!($field) };

    (@settings [] $($field:tt)*) => { Vec::new() };
    (@settings [table] $key:expr, $doc:expr, $type:ty) => {
        <$type as $crate::settings::declare::Table>::settings().into_iter().map(|it| it.within($key)).collect()
    };
    (
        @settings [$kind:expr, $in_project:expr $(, $option:ident)*]
        $key:expr, $doc:expr, $type:ty $(, $default:expr)?
    ) => {
        vec![Setting::new($key, $kind, $in_project, $doc) $(.with_default::<$type>($default))? $(.$option())*]
    };
}

pub(crate) use table;
