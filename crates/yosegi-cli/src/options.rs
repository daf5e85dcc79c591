//! `--option` and the flags that stand for one. No message shows a value, which may be a key.

use std::{env, sync::Arc};

use anyhow::Result;
use yosegi::{ReadOptions, WriteOptions};

use crate::{args::Settings, columns::ColumnPath, usage};

pub const COMPRESSION: &str = "compression";
const COLUMNS: &str = "spread.reader.read.column.names";
const AAD_PREFIX: &str = "encrypt.aad.prefix";
const KEYSTORE_FILE: &str = "yosegi.keystore.file";
const KEYSTORE_FROM_ENVIRONMENT: &str = "yosegi.keystore.env";
const KEYSTORE_VARIABLE: &str = "YOSEGI_KEYSTORE";

/// Each part of a command takes the options that it knows, and the command refuses what is left.
pub struct Options {
    pairs: Vec<(String, String)>,
}

impl Options {
    pub fn new(settings: &Settings) -> Result<Self> {
        let mut pairs = settings.options.iter().map(|text| parse(text)).collect::<Result<Vec<_>>>()?;
        pairs.extend(settings.keys.clone().map(|path| (KEYSTORE_FILE.into(), path)));
        Ok(Self { pairs })
    }

    /// For a command that only reads.
    pub fn for_reading(settings: &Settings, columns: &[ColumnPath]) -> Result<Arc<ReadOptions>> {
        let mut options = Self::new(settings)?;
        let reader = options.reader(columns)?;
        options.finish().map(|()| reader)
    }

    /// For a command that looks at every stored column, so that only keys apply.
    pub fn for_keys(settings: &Settings) -> Result<Arc<ReadOptions>> {
        let mut options = Self::new(settings)?;
        let mut keys = Self { pairs: options.take(|key| key.contains("keystore") || key == AAD_PREFIX) };
        options.finish().and_then(|()| keys.reader(&[]))
    }

    /// For a command that copies chunks, so that only the options of blocks apply.
    pub fn for_copying(settings: &Settings) -> Result<WriteOptions> {
        let mut options = Self::new(settings)?;
        let mut blocks = Self { pairs: options.take(|key| key.starts_with("block.")) };
        options.finish().and_then(|()| blocks.writer())
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.pairs.push((key.into(), value.into()));
    }

    /// Takes the options whose key `is_wanted`.
    pub fn take(&mut self, is_wanted: impl Fn(&str) -> bool) -> Vec<(String, String)> {
        self.pairs.extract_if(.., |(key, _)| is_wanted(key)).collect()
    }

    pub fn has(&self, key: &str) -> bool {
        self.pairs.iter().any(|pair| pair.0 == key)
    }

    pub fn reader(&mut self, columns: &[ColumnPath]) -> Result<Arc<ReadOptions>> {
        if !columns.is_empty() {
            if self.has(COLUMNS) {
                return Err(usage(format!("give --columns or {COLUMNS}, not both")));
            }
            self.set(COLUMNS, &serde_json::to_string(columns)?);
        }
        let mut pairs = self.take(ReadOptions::knows);
        if env::var_os(KEYSTORE_VARIABLE).is_some_and(|keys| !keys.is_empty()) {
            pairs.push((KEYSTORE_FROM_ENVIRONMENT.into(), KEYSTORE_VARIABLE.into()));
        }
        Ok(ReadOptions::from_pairs(pairs)?.into())
    }

    pub fn writer(&mut self) -> Result<WriteOptions> {
        Ok(WriteOptions::from_pairs(self.take(WriteOptions::knows))?)
    }

    pub fn finish(self) -> Result<()> {
        let Some((key, _)) = self.pairs.first() else { return Ok(()) };
        Err(usage(format!("the option {key} does not apply to this command with these formats")))
    }
}

fn parse(text: &str) -> Result<(String, String)> {
    let is_name = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    let (key, value) =
        text.split_once('=').filter(|(key, _)| is_name(key)).ok_or_else(|| usage("--option takes KEY=VALUE"))?;
    if !ReadOptions::knows(key) && !WriteOptions::knows(key) {
        return Err(usage(format!("unknown option {key}")));
    }
    Ok((key.to_ascii_lowercase(), value.into()))
}
