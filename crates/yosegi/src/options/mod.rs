//! Reader and writer options, under the keys that Spark, Python and the command line share.

pub(crate) mod encodings;
pub(crate) mod projection;
pub(crate) mod read;
pub(crate) mod reshape;
pub(crate) mod write;

use crate::{Error, Result};

/// The choice that `value` names, in any case.
fn choose<T: Copy>(key: &str, value: &str, choices: &[(&str, T)]) -> Result<T> {
    choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(value)).map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        Error::option(key, format!("{value:?} is not one of {}", names.join(", ")))
    })
}

fn boolean(key: &str, value: &str) -> Result<bool> {
    choose(key, value, &[("true", true), ("false", false)])
}

fn json<T: serde::de::DeserializeOwned>(key: &str, value: &str) -> Result<T> {
    serde_json::from_str(value).map_err(|error| Error::option(key, error))
}
