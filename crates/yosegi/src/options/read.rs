//! The reader's options.

use std::collections::BTreeMap;

use super::{
    boolean, choose,
    projection::{Case, Projection},
    reshape::{self, Reshape},
};
use crate::{Error, Result, layout::keys::Keys};

const MODE: &str = "mode";
pub(crate) const VARIANT_COLUMNS: &str = "yosegi.variant.columns";
pub(crate) const SCHEMA_CONFLICTS: &str = "yosegi.schema.conflicts";
const CASE_SENSITIVE: &str = "yosegi.case.sensitive";
const VERIFY_CHECKSUMS: &str = "yosegi.verify.checksums";
const COLUMNS: &str = "spread.reader.read.column.names";
const EXPAND: &str = "spread.reader.expand.column";
const FLATTEN: &str = "spread.reader.flatten.column";
const KEYSTORE: &str = "keystore.setting";
const KEYSTORE_FILE: &str = "yosegi.keystore.file";
const KEYSTORE_VARIABLE: &str = "yosegi.keystore.env";
const AAD_PREFIX: &str = "encrypt.aad.prefix";

/// How files are read. `docs/options.md` lists the keys.
///
/// ```
/// let options = yosegi::ReadOptions::from_pairs([("mode", "PERMISSIVE"), ("yosegi.variant.columns", "payload")])?;
/// # Ok::<(), yosegi::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub(crate) permissive: bool,
    pub(crate) variant_columns: Vec<String>,
    pub(crate) conflicts_become_variant: bool,
    pub(crate) case: Case,
    pub(crate) skips_checksums: bool,
    /// In stored names.
    pub(crate) columns: Projection,
    pub(crate) reshape: Reshape,
    pub(crate) keys: Keys,
}

impl ReadOptions {
    /// From keys in any case. Unknown keys are ignored, since a host passes its own options along.
    pub fn from_pairs(pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Result<Self> {
        let (mut options, mut flatten) = (Self::default(), BTreeMap::new());
        for (key, value) in pairs {
            let key = key.as_ref().to_ascii_lowercase();
            if key.starts_with(FLATTEN) {
                flatten.insert(key, value.as_ref().to_owned());
            } else {
                options.set(&key, value.as_ref())?;
            }
        }
        if !flatten.is_empty() {
            options.reshape.flatten = Some(reshape::parse_flatten(&flatten)?);
        }
        let output = std::mem::take(&mut options.columns);
        options.columns = options.reshape.stored_projection(&output, Case::Sensitive);
        options.reshape.narrow_to(&output);
        Ok(options)
    }

    /// Whether `key` is a reader option, for a host that refuses misspelt ones.
    pub fn knows(key: &str) -> bool {
        let key = key.to_ascii_lowercase();
        let plain = [MODE, VARIANT_COLUMNS, SCHEMA_CONFLICTS, CASE_SENSITIVE, VERIFY_CHECKSUMS, COLUMNS, EXPAND];
        let secret = [KEYSTORE, KEYSTORE_FILE, KEYSTORE_VARIABLE, AAD_PREFIX];
        plain.iter().chain(&secret).any(|known| *known == key) || key.starts_with(FLATTEN)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match key {
            MODE => self.permissive = choose(key, value, &[("FAILFAST", false), ("PERMISSIVE", true)])?,
            VARIANT_COLUMNS => {
                self.variant_columns =
                    value.split(',').map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect();
            }
            SCHEMA_CONFLICTS => {
                self.conflicts_become_variant = choose(key, value, &[("error", false), ("variant", true)])?
            }
            CASE_SENSITIVE => self.case = if boolean(key, value)? { Case::Sensitive } else { Case::Insensitive },
            VERIFY_CHECKSUMS => self.skips_checksums = !boolean(key, value)?,
            COLUMNS => self.columns = Projection::parse(key, value)?,
            EXPAND => self.reshape.expand = reshape::parse_expand(key, value)?,
            KEYSTORE => self.keys.add(value, key)?,
            // Neither message repeats the value, in case a key was put there by mistake.
            KEYSTORE_FILE => {
                self.keys.add(&std::fs::read_to_string(value).map_err(|error| Error::option(key, error))?, key)?
            }
            KEYSTORE_VARIABLE => {
                let setting =
                    std::env::var(value).map_err(|_| Error::option(key, "the environment has no such variable"))?;
                self.keys.add(&setting, key)?;
            }
            AAD_PREFIX => self.keys.aad_prefix = value.into(),
            _ => {}
        }
        Ok(())
    }
}
