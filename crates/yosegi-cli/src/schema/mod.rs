//! `yosegi schema`.

mod spark;
mod tree;

use anyhow::Result;
use arrow_schema::{DataType, Field, FieldRef, Fields};

use crate::{
    args::{Schema, SchemaFormat},
    format::Format,
    input::{summary_of, warn_of_hidden_columns},
    listing::Listing,
    options::Options,
    output::Output,
    terminal,
};

pub fn run(args: &Schema) -> Result<()> {
    let options = Options::for_reading(&args.reading.settings, &[])?;
    let listing = Listing::new(&args.reading.files)?;
    listing.warn_of_partitions();
    let inputs = listing.inputs(Format::Yosegi)?;
    inputs.iter().try_for_each(|input| warn_of_hidden_columns(&input.yosegi(&options)?))?;
    let (fields, mut out) = (summary_of(&inputs, &options)?.resolve(&options)?.fields, Output::stdout()?);
    Ok(match if args.json { SchemaFormat::Json } else { args.format } {
        SchemaFormat::Tree => terminal::write_lines(&mut out, tree::lines(&fields)),
        SchemaFormat::Ddl => terminal::write_lines(&mut out, spark::ddl_lines(&fields)),
        SchemaFormat::Json => terminal::write_json(&mut out, &spark::json(&fields)),
    }?)
}

/// A field's type without the layout that Arrow gives it.
enum Shape<'a> {
    Variant,
    Struct(&'a Fields),
    List(&'a FieldRef),
    Map(&'a FieldRef, &'a FieldRef),
    Scalar(&'a DataType),
}

impl<'a> Shape<'a> {
    fn of(field: &'a Field) -> Self {
        match field.data_type() {
            _ if yosegi::is_variant(field) => Self::Variant,
            DataType::Struct(fields) => Self::Struct(fields),
            DataType::List(element)
            | DataType::LargeList(element)
            | DataType::ListView(element)
            | DataType::LargeListView(element)
            | DataType::FixedSizeList(element, _) => Self::List(element),
            DataType::Map(entries, _) => match entries.data_type() {
                DataType::Struct(pair) if pair.len() == 2 => Self::Map(&pair[0], &pair[1]),
                _ => Self::List(entries),
            },
            DataType::Dictionary(_, values) => Self::Scalar(values),
            DataType::RunEndEncoded(_, values) => Self::of(values),
            scalar => Self::Scalar(scalar),
        }
    }
}
