//! Every type seen at each path. They are collected first and resolved once, so file order never matters.

use std::{collections::BTreeMap, fmt, sync::Arc};

use arrow_schema::DataType;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::options::{projection::Projection, reshape::Reshape};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Kind {
    Scalar(DataType),
    Struct,
    List,
    Map,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Struct => "STRUCT",
            Self::List => "ARRAY",
            Self::Map => "MAP",
            Self::Scalar(DataType::Boolean) => "BOOLEAN",
            Self::Scalar(DataType::Int8) => "TINYINT",
            Self::Scalar(DataType::Int16) => "SMALLINT",
            Self::Scalar(DataType::Int32) => "INT",
            Self::Scalar(DataType::Int64) => "BIGINT",
            Self::Scalar(DataType::Float32) => "FLOAT",
            Self::Scalar(DataType::Float64) => "DOUBLE",
            Self::Scalar(DataType::Utf8) => "STRING",
            Self::Scalar(DataType::Binary) => "BINARY",
            Self::Scalar(DataType::Date32) => "DATE",
            Self::Scalar(DataType::Decimal128(precision, scale)) => return write!(f, "DECIMAL({precision},{scale})"),
            Self::Scalar(other) => return other.fmt(f),
        };
        f.write_str(name)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct TypeNode {
    /// Each with the first file that has it.
    pub kinds: Vec<(Kind, Arc<str>)>,
    /// A file records it as Variant, or mixes types that have no common one.
    pub variant: bool,
    /// Some BIGINT may not be exact as a double.
    pub wide_integers: bool,
    pub fields: IndexMap<String, TypeNode>,
    pub element: Option<Box<TypeNode>>,
    pub key: Option<Box<TypeNode>>,
    pub value: Option<Box<TypeNode>>,
    /// The field metadata on which all recorded schemas agree.
    pub metadata: Option<BTreeMap<String, String>>,
    /// The keys that encrypted fields need and the reader lacks.
    pub missing_keys: Vec<String>,
}

impl TypeNode {
    pub fn add_kind(&mut self, kind: Kind, file: &Arc<str>) {
        if !self.kinds.iter().any(|known| known.0 == kind) {
            self.kinds.push((kind, file.clone()));
        }
    }

    pub fn add_metadata(&mut self, metadata: BTreeMap<String, String>) {
        match &mut self.metadata {
            Some(agreed) => agreed.retain(|key, value| metadata.get(key) == Some(value)),
            unset => *unset = Some(metadata),
        }
    }

    pub fn add_missing_keys(&mut self, keys: &[String]) {
        self.missing_keys.extend_from_slice(keys);
        self.missing_keys.sort();
        self.missing_keys.dedup();
    }

    pub fn field(&mut self, name: &str) -> &mut Self {
        let index =
            self.fields.get_index_of(name).unwrap_or_else(|| self.fields.insert_full(name.into(), Self::default()).0);
        &mut self.fields[index]
    }

    pub fn merge(&mut self, other: Self) {
        other.kinds.into_iter().for_each(|(kind, file)| self.add_kind(kind, &file));
        self.variant |= other.variant;
        self.wide_integers |= other.wide_integers;
        self.add_missing_keys(&other.missing_keys);
        other.metadata.into_iter().for_each(|metadata| self.add_metadata(metadata));
        other.fields.into_iter().for_each(|(name, field)| self.fields.entry(name).or_default().merge(field));
        for (own, theirs) in
            [(&mut self.element, other.element), (&mut self.key, other.key), (&mut self.value, other.value)]
        {
            theirs.into_iter().for_each(|theirs| own.get_or_insert_default().merge(*theirs));
        }
    }

    fn children(&mut self) -> impl Iterator<Item = &mut Self> {
        let nested = [&mut self.element, &mut self.key, &mut self.value].into_iter().flatten();
        self.fields.values_mut().chain(nested.map(|child| &mut **child))
    }

    /// Ends one file: its types that have no common one become Variant.
    pub fn settle(&mut self) {
        self.variant |= self.kinds.len() > 1 && self.common_kind().is_none();
        self.children().for_each(Self::settle);
    }

    /// The one kind that holds every value exactly.
    pub fn common_kind(&self) -> Option<Kind> {
        let mut kinds = self.kinds.iter().map(|(kind, _)| kind);
        let first = kinds.next().map_or(Kind::Scalar(DataType::Null), Kind::clone);
        kinds.try_fold(first, |common, next| self.common_of(&common, next))
    }

    pub fn common_of(&self, left: &Kind, right: &Kind) -> Option<Kind> {
        let (Kind::Scalar(left), Kind::Scalar(right)) = (left, right) else {
            return (left == right).then(|| left.clone());
        };
        let exact_as_double = |data_type: &DataType| {
            data_type.is_floating()
                || integer_rank(data_type).is_some_and(|rank| rank < 3 || (rank == 3 && !self.wide_integers))
        };
        Some(Kind::Scalar(match integer_rank(left).zip(integer_rank(right)) {
            _ if left == right => left.clone(),
            Some((left, right)) => INTEGERS[left.max(right)].clone(),
            None if exact_as_double(left) && exact_as_double(right) => DataType::Float64,
            None => return None,
        }))
    }

    /// Keeps what the projection option keeps.
    pub fn project(&mut self, projection: &Projection) {
        if *projection == Projection::All {
            return;
        }
        let fields = projection.through("SPREAD");
        self.fields.retain(|name, field| fields.field(name).map(|below| field.project(below)).is_some());
        self.element.iter_mut().for_each(|element| element.project(&projection.through("ARRAY")));
    }

    /// The types of the rows that expand and flatten make of this root's.
    pub fn reshape(&mut self, reshape: &Reshape) {
        let mut links: Vec<(String, Self)> = Vec::new();
        let mut parallel = Vec::new();
        for link in reshape.expand.iter().flat_map(|stage| &stage.parallel) {
            parallel.extend(self.remove_array(&link.path).map(|element| (link.name.clone(), element)));
        }
        for stage in &reshape.expand {
            let owner = links.last_mut().map_or(&mut *self, |link| &mut link.1);
            let element = owner.remove_array(&stage.array.path).unwrap_or_default();
            links.push((stage.array.name.clone(), element));
        }
        self.fields.extend(links.into_iter().chain(parallel));
        if let Some(links) = &reshape.flatten {
            let source = |path: &[String]| path.iter().try_fold(&*self, Self::step).cloned().unwrap_or_default();
            self.fields = links.iter().map(|link| (link.name.clone(), source(&link.path))).collect();
        }
    }

    fn step<'a>(&'a self, name: &String) -> Option<&'a Self> {
        self.fields.get(name).or(self.value.as_deref())
    }

    /// Takes the array at `path` out, and returns its element.
    fn remove_array(&mut self, path: &[String]) -> Option<Self> {
        let (last, parents) = path.split_last()?;
        let parent = parents.iter().try_fold(self, |node, name| node.fields.get_mut(name))?;
        let element = parent.fields.get_mut(last)?.element.take()?;
        parent.fields.shift_remove(last);
        Some(*element)
    }
}

/// Each holds all before it. The last is for JSON integers beyond 64 bits.
static INTEGERS: [DataType; 5] =
    [DataType::Int8, DataType::Int16, DataType::Int32, DataType::Int64, DataType::Decimal128(38, 0)];

/// The position in [`INTEGERS`] of the narrowest type that holds `data_type`.
fn integer_rank(data_type: &DataType) -> Option<usize> {
    match data_type {
        DataType::UInt8 => Some(1),
        DataType::UInt16 => Some(2),
        DataType::UInt32 => Some(3),
        DataType::UInt64 => Some(4),
        signed => INTEGERS.iter().position(|known| known == signed),
    }
}
