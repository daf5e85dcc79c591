//! The JSON in which the plugin states a scan.

use std::collections::BTreeMap;

use serde::Deserialize;
use yosegi::{Aggregate, Filter, Literal, Operand, ReadOptions, Step, Test, WriteOptions};

use crate::guard::{Failure, Result};

#[derive(Deserialize)]
pub struct Options(BTreeMap<String, String>);

impl Options {
    pub fn for_reading(&self) -> yosegi::Result<ReadOptions> {
        ReadOptions::from_pairs(&self.0)
    }

    /// A task owns one core, so the writer starts no threads.
    pub fn for_writing(&self) -> yosegi::Result<WriteOptions> {
        Ok(WriteOptions::from_pairs(&self.0)?.with_threads(false))
    }
}

#[derive(Deserialize)]
pub struct Request {
    pub options: Options,
    /// Conditions that all must hold.
    pub filters: Vec<Condition>,
    pub limit: Option<usize>,
    pub aggregates: Vec<Function>,
    pub deferred: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    And(Vec<Condition>),
    Or(Vec<Condition>),
    Not(Box<Condition>),
    Test { path: Vec<Step>, variant_as: Option<String>, kind: String, values: Vec<Value> },
}

impl Condition {
    pub fn into_filter(self) -> Result<Filter> {
        let all = |parts: Vec<Self>| parts.into_iter().map(Self::into_filter).collect::<Result<_>>();
        Ok(match self {
            Self::And(parts) => Filter::And(all(parts)?),
            Self::Or(parts) => Filter::Or(all(parts)?),
            Self::Not(part) => Filter::Not(Box::new(part.into_filter()?)),
            Self::Test { path, variant_as, kind, values } => {
                let literals = values.into_iter().map(Value::into_literal).collect::<Result<_>>()?;
                Filter::Test(Operand { path, variant_as }, test(&kind, literals)?)
            }
        })
    }
}

fn test(kind: &str, mut literals: Vec<Literal>) -> Result<Test> {
    let compare = match kind {
        "in" => return Ok(Test::In(literals)),
        "is_null" => return Ok(Test::IsNull),
        "eq" => Test::Eq,
        "lt" => Test::Lt,
        "le" => Test::Le,
        "gt" => Test::Gt,
        "ge" => Test::Ge,
        "starts_with" => Test::StartsWith,
        "ends_with" => Test::EndsWith,
        "contains" => Test::Contains,
        _ => return Err(Failure::internal(format!("unknown test {kind}"))),
    };
    literals.pop().map(compare).ok_or_else(|| Failure::internal("a comparison lacks its value"))
}

/// JSON numbers cannot carry NaN, or 128 bits, so floats come as their bits and integers as text.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    Bool(bool),
    Int(String),
    FloatBits(i64),
    Text(String),
    Bytes(Vec<u8>),
}

impl Value {
    fn into_literal(self) -> Result<Literal> {
        Ok(match self {
            Self::Bool(flag) => Literal::Bool(flag),
            Self::Int(digits) => Literal::Int(digits.parse().map_err(Failure::internal)?),
            Self::FloatBits(bits) => Literal::Float(f64::from_bits(bits as u64)),
            Self::Text(text) => Literal::Text(text),
            Self::Bytes(bytes) => Literal::Bytes(bytes),
        })
    }
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Function {
    Rows {},
    Count { path: Vec<Step> },
    Min { path: Vec<Step> },
    Max { path: Vec<Step> },
}

impl From<Function> for Aggregate {
    fn from(function: Function) -> Self {
        match function {
            Function::Rows {} => Self::Rows,
            Function::Count { path } => Self::Count(path),
            Function::Min { path } => Self::Min(path),
            Function::Max { path } => Self::Max(path),
        }
    }
}
