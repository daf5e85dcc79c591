//! Every encoding that a descriptor can name.

use crate::{Error, Result, types::ColumnType};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Encoding {
    /// Empty for the placeholder, which has only a class name.
    short_name: &'static str,
    stem: &'static str,
    pub layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Constant,
    Struct,
    Union,
    Array,
    Placeholder,
    /// A scalar encoding of today: bounds, then a header, a null mask and the values in some shape.
    Masked(Family, Shape, &'static [HeaderField]),
    /// An array from before 1.0.0.
    LegacyArray,
    /// A scalar encoding from before 1.0.0.
    Legacy(Family, LegacyForm, Generation),
}

/// What the values are, which also decides the bounds in front of the body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Boolean,
    FlaggedBoolean,
    Integer,
    Float,
    Double,
    String,
    Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Plain,
    Dictionary,
    Runs,
    DictionaryRuns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HeaderField {
    Order,
    Start,
    Count,
    DictionarySize,
    RunCount,
    MaxRun,
    MinLength,
    MaxLength,
    MaskBytes,
    IdBytes,
    RunBytes,
    LengthBytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LegacyForm {
    /// One value per row, without bounds.
    Unbounded,
    Plain,
    Dictionary,
    /// The numbers of the non-null rows, and their values.
    Sparse,
}

/// The legacy encodings whose name starts with `X` are the second generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Generation {
    First,
    Second,
}

const CLASS_PACKAGE: &str = "jp.co.yahoo.yosegi.binary.maker.";
const CLASS_SUFFIX: &str = "ColumnBinaryMaker";

#[rustfmt::skip]
static ENCODINGS: [Encoding; 41] = {
    use {Family as F, Generation::*, HeaderField::*, Layout::*, LegacyForm as L, Shape as S};
    const fn named(short_name: &'static str, stem: &'static str, layout: Layout) -> Encoding {
        Encoding { short_name, stem, layout }
    }
    const BLOBS: &[HeaderField] = &[Order, Start, MinLength, MaxLength, MaskBytes, LengthBytes];
    const FLOAT_DICTIONARY: &[HeaderField] = &[Order, Start, Count, MaskBytes, IdBytes];
    [
        named("C0", "Constant", Constant),
        named("D9", "DumpSpread", Struct),
        named("D11", "DumpUnion", Union),
        named("ML0", "MaxLengthBasedArray", Array),
        named("ND1", "OptimizedNullArrayDumpFloat", Masked(F::Float, S::Plain, &[Order, Start, MaskBytes])),
        named("ND2", "OptimizedNullArrayDumpDouble", Masked(F::Double, S::Plain, &[Order, Start, MaskBytes])),
        named("ND3", "OptimizedNullArrayDumpLong", Masked(F::Integer, S::Plain, &[Order, Start, Count, MaskBytes])),
        named("ND4", "OptimizedNullArrayDumpString", Masked(F::String, S::Plain, BLOBS)),
        named("ND6", "OptimizedNullArrayDumpBytes", Masked(F::Bytes, S::Plain, BLOBS)),
        named("ND7", "FlagIndexedOptimizedNullArrayDumpBoolean", Masked(F::FlaggedBoolean, S::Plain, &[Start, MaskBytes])),
        named("ND5", "OptimizedNullArrayDumpBoolean", Masked(F::Boolean, S::Plain, &[Start, MaskBytes])),
        named("N1", "OptimizedNullArrayFloat", Masked(F::Float, S::Dictionary, FLOAT_DICTIONARY)),
        named("N2", "OptimizedNullArrayDouble", Masked(F::Double, S::Dictionary, FLOAT_DICTIONARY)),
        named("N3", "OptimizedNullArrayLong", Masked(F::Integer, S::Dictionary,
            &[Order, Start, Count, DictionarySize, MaskBytes, IdBytes])),
        named("N4", "OptimizedNullArrayString", Masked(F::String, S::Dictionary,
            &[Order, Start, Count, MinLength, MaxLength, DictionarySize, MaskBytes, IdBytes, LengthBytes])),
        named("RLE3", "RleLong", Masked(F::Integer, S::Runs, &[Order, Start, Count, RunCount, MaxRun, MaskBytes, RunBytes])),
        named("RLE4", "RleString", Masked(F::String, S::Runs,
            &[Order, Start, RunCount, MaxRun, MinLength, MaxLength, MaskBytes, RunBytes, LengthBytes])),
        named("DRLE4", "DictionaryRleString", Masked(F::String, S::DictionaryRuns,
            &[Order, Start, RunCount, MaxRun, DictionarySize, MinLength, MaxLength, MaskBytes, IdBytes, RunBytes, LengthBytes])),
        named("", "Unsupported", Placeholder),
        named("D0", "DumpArray", LegacyArray),
        named("D1", "DumpBoolean", Legacy(F::Boolean, L::Unbounded, First)),
        named("D3", "DumpBytes", Legacy(F::Bytes, L::Unbounded, First)),
        named("D4", "DumpDouble", Legacy(F::Double, L::Unbounded, First)),
        named("D5", "DumpFloat", Legacy(F::Float, L::Unbounded, First)),
        named("RD0", "RangeDumpDouble", Legacy(F::Double, L::Plain, First)),
        named("RD5", "RangeDumpFloat", Legacy(F::Float, L::Plain, First)),
        named("OD10", "OptimizeDumpLong", Legacy(F::Integer, L::Plain, First)),
        named("OD11", "OptimizeDumpString", Legacy(F::String, L::Plain, First)),
        named("OI11", "OptimizeIndexDumpString", Legacy(F::String, L::Sparse, First)),
        named("O0", "OptimizeLong", Legacy(F::Integer, L::Dictionary, First)),
        named("O1", "OptimizeFloat", Legacy(F::Float, L::Dictionary, First)),
        named("O2", "OptimizeDouble", Legacy(F::Double, L::Dictionary, First)),
        named("O11", "OptimizeString", Legacy(F::String, L::Dictionary, First)),
        named("XD1", "UnsafeRangeDumpFloat", Legacy(F::Float, L::Plain, Second)),
        named("XD2", "UnsafeRangeDumpDouble", Legacy(F::Double, L::Plain, Second)),
        named("XOD10", "UnsafeOptimizeDumpLong", Legacy(F::Integer, L::Plain, Second)),
        named("XOD11", "UnsafeOptimizeDumpString", Legacy(F::String, L::Plain, Second)),
        named("XO0", "UnsafeOptimizeLong", Legacy(F::Integer, L::Dictionary, Second)),
        named("XO1", "UnsafeOptimizeFloat", Legacy(F::Float, L::Dictionary, Second)),
        named("XO2", "UnsafeOptimizeDouble", Legacy(F::Double, L::Dictionary, Second)),
        named("XO11", "UnsafeOptimizeString", Legacy(F::String, L::Dictionary, Second)),
    ]
};
pub(crate) static CONSTANT: &Encoding = &ENCODINGS[0];
pub(crate) static STRUCT: &Encoding = &ENCODINGS[1];
pub(crate) static UNION: &Encoding = &ENCODINGS[2];
pub(crate) static ARRAY: &Encoding = &ENCODINGS[3];

impl Encoding {
    /// By short name or Java class name.
    pub fn find(name: &str) -> Option<&'static Self> {
        match name.strip_prefix(CLASS_PACKAGE).and_then(|class| class.strip_suffix(CLASS_SUFFIX)) {
            Some(stem) => ENCODINGS.iter().find(|known| known.stem == stem),
            None if name == "OD0" => Self::find("O0"),
            None => ENCODINGS.iter().find(|known| known.short_name == name && !name.is_empty()),
        }
    }

    /// The current encoding for values of `column_type` in `shape`, if the format has one.
    pub fn masked(column_type: ColumnType, shape: Shape) -> Option<&'static Self> {
        ENCODINGS
            .iter()
            .find(|known| matches!(known.layout, Layout::Masked(_, own, _) if own == shape) && known.holds(column_type))
    }

    /// The name that a descriptor stores.
    pub fn stored_name(&self) -> std::borrow::Cow<'static, str> {
        match self.short_name {
            "" => format!("{CLASS_PACKAGE}{}{CLASS_SUFFIX}", self.stem).into(),
            short => short.into(),
        }
    }

    pub fn holds(&self, column_type: ColumnType) -> bool {
        use ColumnType as T;
        match self.layout {
            Layout::Placeholder => true,
            Layout::Constant => {
                column_type.is_integer()
                    || matches!(column_type, T::Boolean | T::Float | T::Double | T::String | T::Bytes)
            }
            Layout::Struct => column_type == T::Spread,
            Layout::Union => column_type == T::Union,
            Layout::Array | Layout::LegacyArray => column_type == T::Array,
            Layout::Masked(family, ..) | Layout::Legacy(family, ..) => match family {
                Family::Boolean | Family::FlaggedBoolean => column_type == T::Boolean,
                Family::Integer => column_type.is_integer(),
                Family::Float => column_type == T::Float,
                Family::Double => column_type == T::Double,
                Family::String => column_type == T::String,
                Family::Bytes => column_type == T::Bytes,
            },
        }
    }

    /// The type of a chunk whose descriptor says `declared`.
    pub fn true_type(&self, declared: ColumnType) -> Result<ColumnType> {
        match (self.short_name, declared) {
            // This encoding declares DOUBLE but holds floats.
            ("XD1", ColumnType::Double) => Ok(ColumnType::Float),
            _ if self.holds(declared) => Ok(declared),
            _ => Err(Error::corrupt(format!("encoding {} cannot hold {}", self.stored_name(), declared.name()))),
        }
    }
}
