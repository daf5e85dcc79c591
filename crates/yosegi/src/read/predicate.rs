//! A filter bound to types, in the form that both the pruner and the row filter walk.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use arrow_schema::{DataType, Schema};

use super::{Filter, Literal, Operand, Test};
use crate::{
    Result, Step, limits::MAX_TREE_DEPTH, options::projection::Case, schema::declared::plain_scalar,
    variant::is_variant,
};

/// Negation has been carried down to the checks, so this asks only whether a row can be true.
#[derive(Debug)]
pub(super) enum Predicate {
    /// Without members, any row may match.
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
    Check(Check),
}

#[derive(Debug)]
pub(super) struct Check {
    pub operand: Operand,
    pub data_type: DataType,
    pub condition: Condition,
    pub negated: bool,
}

/// Numbers of every type compare by an integer key with the same order.
#[derive(Debug)]
pub(super) enum Condition {
    Null,
    Between(i128, i128),
    /// Sorted.
    Among(Vec<i128>),
    TextBetween(Bound<Vec<u8>>, Bound<Vec<u8>>),
    /// Sorted.
    TextAmong(Vec<Vec<u8>>),
    StartsWith(Vec<u8>),
    EndsWith(Vec<u8>),
    Contains(Vec<u8>),
}

pub(super) const NAN_KEY: i64 = i64::MAX;

/// Ordered as Spark orders doubles: the zeros are equal, and NaN is above all.
#[inline]
pub(super) fn float_key(value: f64) -> i64 {
    let bits = (value + 0.0).to_bits() as i64;
    if value.is_nan() { NAN_KEY } else { bits ^ ((bits >> 63) & i64::MAX) }
}

/// Three-valued answers that combine. `None` is "unknown", which drops nothing.
pub(super) trait Verdict: Sized {
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn is_false(&self) -> bool;
}

impl Predicate {
    pub fn bind(filter: &Filter, schema: &Schema, case: Case) -> Self {
        Binder { schema, case }.bind(filter, false, 0)
    }

    pub fn may_match<V: Verdict>(&self, check: &mut impl FnMut(&Check) -> Result<Option<V>>) -> Result<Option<V>> {
        let mut so_far: Option<V> = None;
        match self {
            Self::Check(own) => return check(own),
            Self::All(members) => {
                for member in members {
                    if so_far.as_ref().is_some_and(V::is_false) {
                        break;
                    }
                    so_far = so_far.into_iter().chain(member.may_match(check)?).reduce(V::and);
                }
            }
            Self::Any(members) => {
                for member in members {
                    let Some(verdict) = member.may_match(check)? else { return Ok(None) };
                    so_far = so_far.into_iter().chain([verdict]).reduce(V::or);
                }
            }
        }
        Ok(so_far)
    }

    pub fn checks(&self) -> Vec<&Check> {
        match self {
            Self::All(members) | Self::Any(members) => members.iter().flat_map(Self::checks).collect(),
            Self::Check(check) => vec![check],
        }
    }
}

struct Binder<'a> {
    schema: &'a Schema,
    case: Case,
}

impl Binder<'_> {
    fn bind(&self, filter: &Filter, negated: bool, depth: usize) -> Predicate {
        let bind_each =
            |members: &[Filter]| members.iter().map(|member| self.bind(member, negated, depth + 1)).collect();
        match filter {
            _ if depth > MAX_TREE_DEPTH => Predicate::All(Vec::new()),
            Filter::Not(inner) => self.bind(inner, !negated, depth + 1),
            Filter::And(members) if !negated => conjunction(bind_each(members)),
            Filter::Or(members) if negated => conjunction(bind_each(members)),
            Filter::And(members) | Filter::Or(members) => Predicate::Any(bind_each(members)),
            Filter::Test(operand, test) => {
                self.check(operand, test, negated).map_or(Predicate::All(Vec::new()), Predicate::Check)
            }
        }
    }

    fn check(&self, operand: &Operand, test: &Test, negated: bool) -> Option<Check> {
        let data_type = plain_scalar(&match &operand.variant_as {
            Some(name) => name.parse().ok()?,
            None => self.type_at(&operand.path)?,
        });
        let condition = match (test, &data_type) {
            (_, nested) if nested.is_nested() => return None,
            (Test::IsNull, _) => Condition::Null,
            (_, DataType::Utf8 | DataType::Binary) => text_condition(test)?,
            _ => number_condition(test, &data_type, negated)?,
        };
        Some(Check { operand: operand.clone(), data_type, condition, negated })
    }

    fn type_at(&self, path: &[Step]) -> Option<DataType> {
        path.iter().try_fold(DataType::Struct(self.schema.fields.clone()), |parent, step| {
            let (DataType::Struct(fields), Step::Field(name)) = (&parent, step) else { return None };
            let field = fields.iter().find(|field| self.case.fold(field.name()) == self.case.fold(name))?;
            let is_ordinary = !is_variant(field) && !field.metadata().contains_key(super::EXTRACTION_PATH_KEY);
            is_ordinary.then(|| field.data_type().clone())
        })
    }
}

/// Joins the ranges on one operand, and drops the null tests that another check implies, to save passes over the rows.
fn conjunction(members: Vec<Predicate>) -> Predicate {
    let flat =
        members.into_iter().flat_map(|member| if let Predicate::All(inner) = member { inner } else { vec![member] });
    let mut kept: Vec<Predicate> = Vec::new();
    for member in flat {
        let Predicate::Check(check) = member else {
            kept.push(member);
            continue;
        };
        let mut unabsorbed = Some(check);
        for known in &mut kept {
            if let Predicate::Check(known) = known {
                unabsorbed = unabsorbed.and_then(|check| absorb(known, check));
            }
        }
        kept.extend(unabsorbed.map(Predicate::Check));
    }
    Predicate::All(kept)
}

/// Makes `known` test `other` too, or gives `other` back.
fn absorb(known: &mut Check, other: Check) -> Option<Check> {
    let is_not_null = |check: &Check| check.negated && matches!(check.condition, Condition::Null);
    let rejects_null = |check: &Check| check.negated || !matches!(check.condition, Condition::Null);
    match (&known.condition, &other.condition) {
        _ if known.operand != other.operand => return Some(other),
        _ if is_not_null(&other) && rejects_null(known) => {}
        _ if is_not_null(known) && rejects_null(&other) => *known = other,
        (&Condition::Between(low, high), &Condition::Between(from, to)) if !known.negated && !other.negated => {
            known.condition = Condition::Between(low.max(from), high.min(to));
        }
        _ => return Some(other),
    }
    None
}

fn number_condition(test: &Test, data_type: &DataType, negated: bool) -> Option<Condition> {
    use DataType as T;
    let key = |literal: &Literal| match (literal, data_type) {
        (Literal::Bool(value), T::Boolean) => Some(i128::from(*value)),
        (Literal::Float(value), T::Float32 | T::Float64) if !value.is_nan() => Some(float_key(*value).into()),
        (Literal::Int(value), T::Float32 | T::Float64) if value.unsigned_abs() <= 1 << 24 => {
            Some(float_key(*value as f64).into())
        }
        (Literal::Int(value), T::Decimal32(..) | T::Decimal64(..) | T::Decimal128(..)) => Some(*value),
        (
            Literal::Int(value),
            T::Date32 | T::Date64 | T::Timestamp(..) | T::Time32(_) | T::Time64(_) | T::Duration(_),
        ) => Some(*value),
        (Literal::Int(value), integer) if integer.is_integer() => Some(*value),
        _ => None,
    };
    Some(match test {
        Test::Eq(literal) => Condition::Between(key(literal)?, key(literal)?),
        Test::Lt(literal) => Condition::Between(i128::MIN, key(literal)?.checked_sub(1)?),
        Test::Le(literal) => Condition::Between(i128::MIN, key(literal)?),
        Test::Gt(literal) => Condition::Between(key(literal)?.checked_add(1)?, i128::MAX),
        Test::Ge(literal) => Condition::Between(key(literal)?, i128::MAX),
        Test::In(literals) => {
            let mut keys = literals.iter().map(key).collect::<Option<Vec<_>>>()?;
            // Some engines tell the two zeros apart in a set.
            if negated && data_type.is_floating() {
                keys.retain(|&key| key != 0);
            }
            keys.sort_unstable();
            Condition::Among(keys)
        }
        _ => return None,
    })
}

fn text_condition(test: &Test) -> Option<Condition> {
    let bytes = |literal: &Literal| match literal {
        Literal::Text(text) => Some(text.clone().into_bytes()),
        Literal::Bytes(bytes) => Some(bytes.clone()),
        _ => None,
    };
    Some(match test {
        Test::Eq(literal) => Condition::TextAmong(vec![bytes(literal)?]),
        Test::Lt(literal) => Condition::TextBetween(Unbounded, Excluded(bytes(literal)?)),
        Test::Le(literal) => Condition::TextBetween(Unbounded, Included(bytes(literal)?)),
        Test::Gt(literal) => Condition::TextBetween(Excluded(bytes(literal)?), Unbounded),
        Test::Ge(literal) => Condition::TextBetween(Included(bytes(literal)?), Unbounded),
        Test::In(literals) => {
            let mut texts = literals.iter().map(bytes).collect::<Option<Vec<_>>>()?;
            texts.sort_unstable();
            Condition::TextAmong(texts)
        }
        Test::StartsWith(literal) => Condition::StartsWith(bytes(literal)?),
        Test::EndsWith(literal) => Condition::EndsWith(bytes(literal)?),
        Test::Contains(literal) => Condition::Contains(bytes(literal)?),
        Test::IsNull => Condition::Null,
    })
}
