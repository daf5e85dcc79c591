//! Record batches out as Yosegi, Parquet or Arrow IPC.

use std::io::BufWriter;

use anyhow::{Result, ensure};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_ipc::{
    CompressionType,
    writer::{FileWriter, IpcWriteOptions, StreamWriter},
};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef, TimeUnit};
use parquet::basic::Compression;
use yosegi::WriteOptions;

use super::{parquet_output::ParquetWriter, retype};
use crate::{
    format::Format,
    options::{COMPRESSION, Options},
    output::Output,
    usage,
};

pub enum BatchFormat {
    Yosegi(WriteOptions),
    Parquet(Compression),
    ArrowFile(IpcWriteOptions),
    ArrowStream(IpcWriteOptions),
}

impl BatchFormat {
    /// Takes the options that `format` knows.
    pub fn new(format: Format, options: &mut Options) -> Result<Self> {
        if format == Format::Yosegi {
            return options.writer().map(Self::Yosegi);
        }
        let name = options.take(|key| key == COMPRESSION).pop().map(|(_, name)| name.to_ascii_lowercase());
        let unknown = |known: &str| Err(usage(format!("the compression of this format is one of {known}")));
        if format == Format::Parquet {
            return Ok(Self::Parquet(match name.as_deref() {
                None | Some("zstd") => Compression::ZSTD(Default::default()),
                Some("gzip") => Compression::GZIP(Default::default()),
                Some("brotli") => Compression::BROTLI(Default::default()),
                Some("lz4") => Compression::LZ4_RAW,
                Some("snappy") => Compression::SNAPPY,
                Some("none" | "uncompressed") => Compression::UNCOMPRESSED,
                Some(_) => return unknown("zstd, gzip, brotli, lz4, snappy, none"),
            }));
        }
        let ipc = IpcWriteOptions::default().try_with_compression(match name.as_deref() {
            None | Some("none" | "uncompressed") => None,
            Some("zstd") => Some(CompressionType::ZSTD),
            Some("lz4") => Some(CompressionType::LZ4_FRAME),
            Some(_) => return unknown("zstd, lz4, none"),
        })?;
        Ok(if format == Format::Arrow { Self::ArrowFile(ipc) } else { Self::ArrowStream(ipc) })
    }

    /// The types to read Yosegi files in. Parquet has no struct without fields, but its Variant holds `{}`.
    pub fn schema_to_request(&self, schema: Schema) -> SchemaRef {
        retype::map_schema(&schema, &mut |field| {
            let is_empty_struct = matches!(field.data_type(), DataType::Struct(fields) if fields.is_empty());
            (is_empty_struct && matches!(self, Self::Parquet(_))).then(|| yosegi::variant_field(field.name()))
        })
    }
}

pub enum BatchWriter<'a> {
    Yosegi(Box<yosegi::Writer<&'a mut Output>>),
    Parquet(Box<ParquetWriter<&'a mut Output>>),
    ArrowFile(Box<FileWriter<BufWriter<&'a mut Output>>>),
    ArrowStream(Box<StreamWriter<BufWriter<&'a mut Output>>>),
}

impl<'a> BatchWriter<'a> {
    pub fn new(format: BatchFormat, schema: &SchemaRef, output: &'a mut Output) -> Result<Self> {
        Ok(match format {
            BatchFormat::Yosegi(options) => {
                Self::Yosegi(yosegi::Writer::try_new(output, schema.clone(), options)?.into())
            }
            BatchFormat::Parquet(compression) => {
                ensure!(!schema.fields.is_empty(), "the input has no columns, and a Parquet file needs one");
                let schema = retype::mapped_schema(schema.clone(), to_parquet_units)?;
                Self::Parquet(ParquetWriter::new(output, schema, compression)?.into())
            }
            BatchFormat::ArrowFile(options) => {
                let schema = retype::mapped_schema(schema.clone(), unpack_dictionary)?;
                Self::ArrowFile(FileWriter::try_new_with_options(BufWriter::new(output), &schema, options)?.into())
            }
            BatchFormat::ArrowStream(options) => {
                Self::ArrowStream(StreamWriter::try_new_with_options(BufWriter::new(output), schema, options)?.into())
            }
        })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        match self {
            Self::Yosegi(writer) => writer.write(batch)?,
            Self::Parquet(writer) => writer.write(&retype::map_batch(batch, to_parquet_units)?)?,
            Self::ArrowFile(writer) => writer.write(&retype::map_batch(batch, unpack_dictionary)?)?,
            Self::ArrowStream(writer) => writer.write(batch)?,
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::Yosegi(writer) => drop(writer.finish()?),
            Self::Parquet(writer) => writer.finish()?,
            Self::ArrowFile(mut writer) => writer.finish()?,
            Self::ArrowStream(mut writer) => writer.finish()?,
        }
        Ok(())
    }
}

fn cast_exactly(array: &ArrayRef, data_type: &DataType) -> Result<Option<ArrayRef>, ArrowError> {
    let options = arrow_cast::CastOptions { safe: false, ..Default::default() };
    arrow_cast::cast_with_options(array, data_type, &options).map(Some)
}

/// Parquet has no such units, and other readers would see bare integers.
fn to_parquet_units(field: &Field, array: &ArrayRef) -> Result<Option<ArrayRef>, ArrowError> {
    match field.data_type() {
        DataType::Timestamp(TimeUnit::Second, zone) => {
            cast_exactly(array, &DataType::Timestamp(TimeUnit::Millisecond, zone.clone()))
        }
        DataType::Time32(TimeUnit::Second) => cast_exactly(array, &DataType::Time32(TimeUnit::Millisecond)),
        DataType::Date64 => cast_exactly(array, &DataType::Date32),
        _ => Ok(None),
    }
}

/// An IPC file has one dictionary per column, and each batch comes with its own.
fn unpack_dictionary(field: &Field, array: &ArrayRef) -> Result<Option<ArrayRef>, ArrowError> {
    if let DataType::Dictionary(_, values) = field.data_type() { cast_exactly(array, values) } else { Ok(None) }
}
