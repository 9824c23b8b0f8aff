//! `[container]`: the container that `--sandbox container` starts.

use serde::Deserialize;

use crate::settings::schema::Setting;

pub(crate) const KEYS: &[Setting] = &[];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ContainerSettings {}
