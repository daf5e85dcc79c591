//! Which columns to read.

use std::{borrow::Cow, collections::BTreeMap};

use serde_json::Value;

use crate::{Result, limits};

/// Whether requested names must match stored ones in case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Case {
    #[default]
    Sensitive,
    Insensitive,
}

impl Case {
    /// The form in which names are compared.
    pub fn fold(self, name: &str) -> Cow<'_, str> {
        match self {
            Self::Insensitive if name.bytes().any(|byte| !byte.is_ascii() || byte.is_ascii_uppercase()) => {
                name.to_lowercase().into()
            }
            _ => name.into(),
        }
    }
}

/// A tree of field names. It passes through arrays without naming their elements.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Projection {
    #[default]
    All,
    Fields(BTreeMap<String, Projection>),
}

impl Projection {
    pub fn nothing() -> Self {
        Self::Fields(BTreeMap::new())
    }

    /// From `[[NAME, …], …]`, where anything but a non-empty list is ignored.
    pub fn parse(key: &str, text: &str) -> Result<Self> {
        let items: Vec<Value> = if text.trim().is_empty() { Vec::new() } else { super::json(key, text)? };
        let mut projection = Self::nothing();
        for path in items.iter().filter_map(Value::as_array).filter(|path| !path.is_empty()) {
            limits::check_nesting(path.len() / 2)?;
            let names = path.iter().map(|name| name.as_str().map_or_else(|| name.to_string(), str::to_owned));
            projection.add(names.collect::<Vec<_>>().iter(), Self::All);
        }
        Ok(if projection == Self::nothing() { Self::All } else { projection })
    }

    /// Keeps `below` at the end of `path`, besides what is kept already.
    pub fn add(&mut self, path: impl Iterator<Item = impl AsRef<str>>, below: Self) {
        let mut node = self;
        for name in path {
            let Self::Fields(fields) = node else { return };
            node = fields.entry(name.as_ref().to_owned()).or_insert_with(Self::nothing);
        }
        match below {
            Self::All => *node = Self::All,
            Self::Fields(fields) => fields.into_iter().for_each(|(name, below)| node.add_field(name, below)),
        }
    }

    pub fn add_field(&mut self, name: String, below: Self) {
        self.add([name].iter(), below);
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        match self {
            Self::All => Some(self),
            Self::Fields(fields) => fields.get(name),
        }
    }

    /// The projection of an array's elements or a union's member, which a path may name or leave out.
    pub fn through(&self, stored_name: &str) -> Cow<'_, Self> {
        match self {
            Self::Fields(fields) if fields.contains_key(stored_name) => {
                let mut merged = self.clone();
                merged.add(std::iter::empty::<&str>(), fields[stored_name].clone());
                Cow::Owned(merged)
            }
            _ => Cow::Borrowed(self),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        let fields = if let Self::Fields(fields) = self { Some(fields) } else { None };
        fields.into_iter().flat_map(BTreeMap::keys)
    }
}
