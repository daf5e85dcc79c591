//! Filters, as callers write them.

use serde::{Deserialize, Serialize};

use crate::Step;

/// A condition on rows, in SQL's three-valued logic.
///
/// A scan keeps every row that matches and may keep others, so the caller tests the rows again. Floats are ordered as
/// in Spark, and a NaN is also kept wherever IEEE comparison would keep it. Strings compare as bytes.
///
/// ```
/// use yosegi::{Filter, Literal, Test};
///
/// let adults = Filter::test(["user", "age"], Test::Ge(Literal::Int(18)));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Filter {
    /// All hold.
    And(Vec<Filter>),
    /// At least one holds.
    Or(Vec<Filter>),
    /// It is false, which a null is not.
    Not(Box<Filter>),
    /// A test of one value.
    Test(Operand, Test),
}

impl Filter {
    /// A test of the field at `path`.
    pub fn test<'a>(path: impl IntoIterator<Item = &'a str>, test: Test) -> Self {
        Self::Test(Operand { path: path.into_iter().map(Step::from).collect(), variant_as: None }, test)
    }
}

/// The value that a test looks at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operand {
    /// A column and then its nested fields.
    pub path: Vec<Step>,
    /// For a path into a Variant, the Arrow type that the value is cast to, such as `Int64`. Rows are then dropped
    /// only from spreads in which that cast cannot fail. Otherwise the requested schema gives the type.
    #[serde(default)]
    pub variant_as: Option<String>,
}

/// A test of one value. All but `IsNull` are null for a null value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Test {
    /// `=`
    Eq(Literal),
    /// `<`
    Lt(Literal),
    /// `<=`
    Le(Literal),
    /// `>`
    Gt(Literal),
    /// `>=`
    Ge(Literal),
    /// Equal to one of these.
    In(Vec<Literal>),
    /// A string or binary value starts with this.
    StartsWith(Literal),
    /// A string or binary value ends with this.
    EndsWith(Literal),
    /// A string or binary value contains this.
    Contains(Literal),
    /// Null or absent.
    IsNull,
}

/// A constant. One that does not suit the operand's type drops no row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Literal {
    /// For a boolean.
    Bool(bool),
    /// For an integer, or the days, ticks or unscaled value of a date, time or decimal.
    Int(i128),
    /// For a float or a double.
    Float(f64),
    /// For a string or binary value.
    Text(String),
    /// For a string or binary value.
    Bytes(Vec<u8>),
}
