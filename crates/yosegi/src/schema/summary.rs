//! What inference learns from the heads of any number of files.

use std::sync::Arc;

use arrow_schema::{DataType, Schema};
use serde::{Deserialize, Serialize};

use super::{
    infer::{ChunkFacts, Inference},
    ipc::schema_from_bytes,
    resolve,
    type_tree::{Kind, TypeNode},
};
use crate::{Error, ReadOptions, Result, Step, layout::block::Block};

/// The types that one or more files hold, before they are resolved to a schema.
///
/// ```no_run
/// # use yosegi::{ReadOptions, YosegiFile};
/// let mut summary = YosegiFile::open("monday.yosegi")?.summary()?;
/// summary.merge(YosegiFile::open("tuesday.yosegi")?.summary()?);
/// let schema = summary.resolve(&ReadOptions::default())?;
/// # Ok::<(), yosegi::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SchemaSummary {
    root: TypeNode,
    recorded: Recorded,
    rows: u64,
}

/// The first logical schema, if every spread records one with the same fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Recorded {
    #[default]
    NoSpreads,
    Same(Arc<[u8]>),
    Different,
}

impl Recorded {
    fn merge(&mut self, other: Self) {
        if *self == Self::NoSpreads {
            *self = other;
        } else if other != Self::NoSpreads && !self.agrees_with(&other) {
            *self = Self::Different;
        }
    }

    /// Files of one table may differ in the schema's own metadata, where pandas notes the length of its index.
    fn agrees_with(&self, other: &Self) -> bool {
        let (Self::Same(left), Self::Same(right)) = (self, other) else { return false };
        let fields = |schema| schema_from_bytes(schema).map(|schema| schema.fields);
        left == right || matches!((fields(left), fields(right)), (Ok(left), Ok(right)) if left == right)
    }
}

/// Encrypted columns that the reader has no key for. Their own names are encrypted too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HiddenColumns {
    /// The path of the struct that holds them, empty at the top level.
    pub parent: Vec<String>,
    /// The name of the key that they need.
    pub key_name: String,
}

impl std::fmt::Display for HiddenColumns {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.parent.as_slice() {
            [] => write!(f, "top-level columns encrypted with the key {:?}", self.key_name),
            path => write!(f, "fields of {:?} encrypted with the key {:?}", path.join("."), self.key_name),
        }
    }
}

impl SchemaSummary {
    pub(crate) fn add_block(&mut self, block: &Block, file: &Arc<str>, facts: &dyn ChunkFacts) -> Result<()> {
        self.rows += block.rows();
        for spread in 0..block.spread_rows.len() {
            self.recorded.merge(block.schema_of(spread).cloned().map_or(Recorded::Different, Recorded::Same));
        }
        Inference { block, file, facts }.add_block(&mut self.root)
    }

    pub(crate) fn end_file(mut self) -> Self {
        self.root.settle();
        self
    }

    /// Adds other files. Their new fields follow those seen so far.
    pub fn merge(&mut self, mut other: Self) {
        self.root.merge(other.root);
        if self.rows == 0 {
            // Metadata that describes values says little where there are none.
            std::mem::swap(&mut self.recorded, &mut other.recorded);
        }
        self.recorded.merge(other.recorded);
        self.rows += other.rows;
    }

    /// The number of stored rows.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The schema under which every value of the files reads.
    pub fn resolve(&self, options: &ReadOptions) -> Result<Schema> {
        let recorded = match &self.recorded {
            Recorded::Same(schema) if !options.reshape.is_set() => Some(schema_from_bytes(schema)?),
            _ => None,
        };
        resolve::schema(self.output(options), recorded.as_ref(), options)
    }

    /// An entry of the recorded schemas' own metadata: the first schema's if all have the same fields, and otherwise
    /// one on which all agree.
    pub fn metadata(&self, key: &str) -> Result<Option<String>> {
        Ok(match &self.recorded {
            Recorded::Same(schema) => schema_from_bytes(schema)?.metadata().get(key).cloned(),
            _ => self.root.metadata.as_ref().and_then(|agreed| agreed.get(key).cloned()),
        })
    }

    /// The top-level names, even when their types conflict.
    pub fn column_names(&self, options: &ReadOptions) -> Vec<String> {
        self.output(options).fields.into_keys().collect()
    }

    /// The one scalar type stored at `path`, if there are only structs and arrays on the way to it.
    pub fn leaf_type(&self, options: &ReadOptions, path: &[Step]) -> Option<DataType> {
        let (Step::Field(column), steps) = path.split_first()? else { return None };
        let root = resolve::merge_names(self.output(options).fields, options.case);
        let mut node = &root.iter().find(|(name, _)| options.case.fold(name) == options.case.fold(column))?.1;
        for step in steps {
            node = match (step, node.common_kind()?) {
                (Step::Field(name), Kind::Struct) => node.fields.get(name)?,
                (Step::Index(_), Kind::List) => node.element.as_ref()?,
                _ => return None,
            };
        }
        match node.common_kind()? {
            Kind::Scalar(data_type) if data_type != DataType::Null => Some(data_type),
            _ => None,
        }
    }

    /// Whether all the rows were written with schemas of the same fields.
    pub fn has_recorded_schema(&self) -> bool {
        matches!(self.recorded, Recorded::Same(_))
    }

    /// False when no row can have a value at `path`, a list of field names that passes through arrays.
    pub fn may_hold(&self, options: &ReadOptions, path: &[String]) -> bool {
        fn holds(node: &TypeNode, path: &[String]) -> bool {
            let Some((name, below)) = path.split_first() else { return true };
            let has_unknown_names = node.value.is_some() || !node.missing_keys.is_empty();
            has_unknown_names
                || node.fields.get(name).is_some_and(|field| holds(field, below))
                || node.element.as_ref().is_some_and(|element| holds(element, path))
        }
        holds(&self.output(options), path)
    }

    /// The encrypted columns that the schema leaves out.
    pub fn hidden(&self) -> Vec<HiddenColumns> {
        fn collect(node: &TypeNode, parent: &[String], found: &mut Vec<HiddenColumns>) {
            found.extend(
                node.missing_keys.iter().map(|key| HiddenColumns { parent: parent.to_vec(), key_name: key.clone() }),
            );
            node.fields
                .iter()
                .for_each(|(name, field)| collect(field, &[parent, std::slice::from_ref(name)].concat(), found));
            node.element.iter().for_each(|element| collect(element, parent, found));
        }
        let mut found = Vec::new();
        collect(&self.root, &[], &mut found);
        found
    }

    /// A form to send to another process that runs the same release.
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = serde_json::Deserializer::from_slice(bytes);
        // The depth was limited when the files were read.
        reader.disable_recursion_limit();
        Self::deserialize(&mut reader).map_err(|error| Error::input(format!("not a schema summary: {error}")))
    }

    fn output(&self, options: &ReadOptions) -> TypeNode {
        let mut root = self.root.clone();
        root.project(&options.columns);
        root.reshape(&options.reshape);
        root
    }
}
