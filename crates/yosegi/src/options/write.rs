//! The writer's options.

use std::{ops::RangeInclusive, sync::Arc};

use super::{boolean, choose, encodings::ColumnSetting, json};
use crate::{
    Error, ErrorKind, Result,
    codec::compress::{COMPRESSORS, Compressor, UNCOMPRESSED, ZSTD},
    limits::{MAX_BUFFER_BYTES, MAX_SPREAD_ROWS},
};

const COMPRESSION: &str = "compression";
const CHUNK_COMPRESSOR: &str = "spread.column.maker.default.compress.class";
const TREE_COMPRESSOR: &str = "block.maker.compress.class";
const BLOCK_SIZE: &str = "block.size";
const SPREAD_ROWS: &str = "record.writer.max.rows";
const SPREAD_SIZE: &str = "spread.size";
const BLOCK_WRITER: &str = "block.maker.class";
const OPTIMIZER: &str = "spread.column.maker.use.auto.optimizer";
const OPTIMIZER_CLASS: &str = "spread.column.maker.use.auto.optimizer.factory.class";
const COLUMN_SETTING: &str = "spread.column.maker.setting";
const ALLOWED_RATIO: &str = "compress.optimize.allowed.ratio";
const ENCRYPTION_KEYS: [&str; 8] = [
    "keystore.setting",
    "yosegi.keystore.file",
    "yosegi.keystore.env",
    "column.encrypt.setting",
    "block.encrypt.setting",
    "encrypt.aad.prefix",
    "encrypt.aad.prefix.disable.write",
    "encrypt.factory.class",
];

const MIN_BLOCK_SIZE: usize = 1024;

/// How files are written. `docs/options.md` lists the keys.
///
/// ```
/// let options = yosegi::WriteOptions::from_pairs([("compression", "gzip")])?.with_threads(false);
/// # Ok::<(), yosegi::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct WriteOptions {
    pub(crate) block_size: usize,
    pub(crate) spread_rows: usize,
    pub(crate) spread_bytes: usize,
    pub(crate) compressor: &'static Compressor,
    tree_compressor: Option<&'static Compressor>,
    pub(crate) chooses_encodings: bool,
    pub(crate) columns: Arc<ColumnSetting>,
    pub(crate) threads: bool,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            block_size: 64 << 20,
            spread_rows: 50_000,
            spread_bytes: 112 << 20,
            compressor: ZSTD,
            tree_compressor: None,
            chooses_encodings: true,
            columns: Arc::default(),
            threads: true,
        }
    }
}

impl WriteOptions {
    /// From keys in any case. Unknown keys are ignored, since a host passes its own options along.
    pub fn from_pairs(pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Result<Self> {
        let mut pairs: Vec<_> =
            pairs.into_iter().map(|(key, value)| (key.as_ref().to_ascii_lowercase(), value)).collect();
        // Java's key is the more specific, so it is applied later and wins.
        pairs.sort_by_key(|(key, _)| key != COMPRESSION);
        let mut options = Self::default();
        pairs.iter().try_for_each(|(key, value)| options.set(key, value.as_ref()))?;
        Ok(options)
    }

    /// Whether `key` is a writer option, for a host that refuses misspelt ones.
    pub fn knows(key: &str) -> bool {
        let sizes = [BLOCK_SIZE, SPREAD_ROWS, SPREAD_SIZE];
        let codecs = [COMPRESSION, CHUNK_COMPRESSOR, TREE_COMPRESSOR, ALLOWED_RATIO];
        let classes = [BLOCK_WRITER, OPTIMIZER, OPTIMIZER_CLASS, COLUMN_SETTING];
        [&sizes[..], &codecs, &classes, &ENCRYPTION_KEYS].concat().iter().any(|known| known.eq_ignore_ascii_case(key))
    }

    /// Whether to encode on all cores, which is the default. A host that owns its threads turns this off.
    #[must_use]
    pub fn with_threads(self, threads: bool) -> Self {
        Self { threads, ..self }
    }

    /// The most rows in one spread. Batches of this size are encoded without being copied first.
    pub fn spread_rows(&self) -> usize {
        self.spread_rows
    }

    /// The most bytes of input in one spread.
    pub fn spread_bytes(&self) -> usize {
        self.spread_bytes
    }

    pub(crate) fn tree_compressor(&self) -> &'static Compressor {
        self.tree_compressor.unwrap_or(self.compressor)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match key {
            COMPRESSION | CHUNK_COMPRESSOR => self.compressor = compressor(key, value)?,
            TREE_COMPRESSOR => self.tree_compressor = Some(compressor(key, value)?),
            BLOCK_SIZE => self.block_size = number(key, value, MIN_BLOCK_SIZE..=MAX_BUFFER_BYTES)?,
            SPREAD_ROWS => self.spread_rows = number(key, value, 1..=MAX_SPREAD_ROWS)?,
            SPREAD_SIZE => self.spread_bytes = number(key, value, 1..=1 << 30)?,
            OPTIMIZER => self.chooses_encodings &= boolean(key, value)?,
            OPTIMIZER_CLASS => {
                choose(key, value, &[("jp.co.yahoo.yosegi.binary.optimizer.DefaultOptimizerFactory", ())])?
            }
            COLUMN_SETTING => {
                self.columns = ColumnSetting::parse(key, &json(key, value)?)?.into();
                self.chooses_encodings = false;
            }
            // It lets Java trade size for speed, and we never do: any ratio is kept.
            ALLOWED_RATIO if !value.parse().is_ok_and(|ratio: f64| ratio > 0.0) => {
                return Err(Error::option(key, format!("{value:?} is not a positive number")));
            }
            BLOCK_WRITER if value.ends_with("EncryptionSupportedBlockWriter") => return Err(no_encryption(key)),
            BLOCK_WRITER => choose(key, value, &[("jp.co.yahoo.yosegi.block.PushdownSupportedBlockWriter", ())])?,
            _ if ENCRYPTION_KEYS.contains(&key) => return Err(no_encryption(key)),
            _ => {}
        }
        Ok(())
    }
}

fn no_encryption(key: &str) -> Error {
    Error::new(
        ErrorKind::InvalidOption,
        format!("option {key} asks for encryption, and encrypted files cannot be written"),
    )
}

fn number(key: &str, value: &str, range: RangeInclusive<usize>) -> Result<usize> {
    let number = value.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| {
        Error::option(key, format!("{value:?} is not a whole number from {} to {}", range.start(), range.end()))
    })
}

fn compressor(key: &str, value: &str) -> Result<&'static Compressor> {
    let mut choices = vec![("none", UNCOMPRESSED), ("uncompressed", UNCOMPRESSED)];
    choices.extend(COMPRESSORS.iter().map(|known| (known.name, known)));
    Compressor::find(value).map_or_else(|| choose(key, value, &choices), Ok)
}
