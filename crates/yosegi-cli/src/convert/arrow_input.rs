//! Parquet and Arrow IPC files as record batches.

use std::{
    fs::File,
    io::{self, Read, Seek},
    sync::Arc,
};

use anyhow::{Context, Result, bail};
use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, RecordBatchReader, new_null_array};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Schema, SchemaRef, TimeUnit};
use indexmap::IndexMap;
use parquet::{
    arrow::{
        ARROW_SCHEMA_META_KEY,
        arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder},
    },
    basic::{ConvertedType, Type as PhysicalType},
    variant::{VariantArray, unshred_variant},
};

use super::retype;
use crate::{
    format::Format,
    input::{Counted, Input},
    progress,
};

const IPC_FILE_MAGIC: &[u8] = b"ARROW1";
/// Wide rows come in smaller batches, which keeps a column of strings below Arrow's 2 GiB.
const BATCH_BYTES: usize = 32 << 20;

/// The batches of one file, with Variants unshredded.
pub struct ArrowInput<'a> {
    name: &'a str,
    reader: Box<dyn RecordBatchReader>,
    /// For a reader whose reads are not counted as progress.
    bytes_per_row: f64,
}

impl<'a> ArrowInput<'a> {
    pub fn open(input: &'a Input, format: Format) -> Result<Self> {
        let file = input.seekable()?;
        let opened = if format == Format::Parquet { open_parquet(file) } else { open_ipc(file).map(|ipc| (ipc, 0.0)) };
        let (reader, bytes_per_row) = opened.with_context(|| input.name.clone())?;
        Ok(Self { name: &input.name, reader, bytes_per_row })
    }

    fn schema(&self) -> Result<SchemaRef> {
        retype::mapped_schema(self.reader.schema(), unshred).with_context(|| self.name.to_owned())
    }
}

impl Iterator for ArrowInput<'_> {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = self.reader.next()?.and_then(|batch| retype::map_batch(&batch, unshred));
        let batch = batch.inspect(|batch| progress::advance((batch.num_rows() as f64 * self.bytes_per_row) as u64));
        Some(batch.map_err(|error| anyhow::anyhow!("{}: {error}", self.name)))
    }
}

fn open_ipc(mut file: File) -> Result<Box<dyn RecordBatchReader>> {
    let mut start = Vec::new();
    file.by_ref().take(IPC_FILE_MAGIC.len() as u64).read_to_end(&mut start)?;
    file.seek(io::SeekFrom::Start(0))?;
    Ok(if start == IPC_FILE_MAGIC {
        Box::new(FileReader::try_new_buffered(Counted(file), None)?)
    } else {
        Box::new(StreamReader::try_new_buffered(Counted(file), None).context("not an Arrow IPC file or stream")?)
    })
}

fn open_parquet(file: File) -> Result<(Box<dyn RecordBatchReader>, f64)> {
    let mut metadata = ArrowReaderMetadata::load(&file, ArrowReaderOptions::new())?;
    let pairs = metadata.metadata().file_metadata().key_value_metadata();
    if !pairs.into_iter().flatten().any(|pair| pair.key == ARROW_SCHEMA_META_KEY) {
        refuse_intervals(&metadata)?;
        metadata = with_spark_timestamps(metadata)?;
    }
    let rows = metadata.metadata().file_metadata().num_rows().max(1);
    let row_bytes = metadata.metadata().row_groups().iter().map(|row| row.total_byte_size() / row.num_rows().max(1));
    let batch_rows = (BATCH_BYTES / row_bytes.max().unwrap_or(1).max(1) as usize).max(1);
    let batch_rows = batch_rows.min(yosegi::WriteOptions::default().spread_rows());
    let bytes_per_row = file.metadata()?.len() as f64 / rows as f64;
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata);
    // The reader's own batches and schema lack the file's metadata.
    let schema = builder.schema().clone();
    let reader = builder.with_batch_size(batch_rows).build()?;
    Ok((Box::new(arrow_array::RecordBatchIterator::new(reader, schema)), bytes_per_row))
}

/// The Parquet library would drop their months without a word.
fn refuse_intervals(metadata: &ArrowReaderMetadata) -> Result<()> {
    let mut leaves = metadata.parquet_schema().columns().iter();
    let Some(leaf) = leaves.find(|leaf| leaf.converted_type() == ConvertedType::INTERVAL) else { return Ok(()) };
    bail!("the column {} is a Parquet INTERVAL, whose months would be lost; export it as another type", leaf.path())
}

/// Reads INT96 as Spark means it, an instant in microseconds. In nanoseconds, years past 2262 would wrap around.
fn with_spark_timestamps(metadata: ArrowReaderMetadata) -> Result<ArrowReaderMetadata> {
    let is_int96: Vec<_> =
        metadata.parquet_schema().columns().iter().map(|leaf| leaf.physical_type() == PhysicalType::INT96).collect();
    if !is_int96.contains(&true) {
        return Ok(metadata);
    }
    let mut leaves = is_int96.into_iter();
    let schema = retype::map_schema(metadata.schema(), &mut |field| {
        let is_int96 = !field.data_type().is_nested() && leaves.next()?;
        is_int96.then(|| field.clone().with_data_type(DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))))
    });
    Ok(ArrowReaderMetadata::try_new(metadata.metadata().clone(), ArrowReaderOptions::new().with_schema(schema))?)
}

fn unshred(field: &Field, array: &ArrayRef) -> Result<Option<ArrayRef>, ArrowError> {
    let is_shredded = retype::children(field.data_type()).iter().any(|part| part.name() == "typed_value");
    if yosegi::is_variant(field) && is_shredded {
        return Ok(Some(unshred_variant(&VariantArray::try_new(array)?)?.into()));
    }
    Ok(None)
}

/// The columns of all inputs, in order of first appearance. Those that an input lacks are null in its rows.
pub struct CommonSchema {
    pub schema: SchemaRef,
    is_shared_by_all: bool,
}

impl CommonSchema {
    pub fn of(inputs: &[Input], format: Format) -> Result<Self> {
        let schemas = inputs.iter().map(|input| ArrowInput::open(input, format)?.schema());
        let schemas = schemas.collect::<Result<Vec<_>>>()?;
        if let Some(first) = schemas.first().filter(|first| schemas.iter().all(|other| other.fields == first.fields)) {
            return Ok(Self { schema: first.clone(), is_shared_by_all: true });
        }
        let mut columns: IndexMap<&str, (&FieldRef, &str)> = IndexMap::new();
        for (schema, Input { name, .. }) in schemas.iter().zip(inputs) {
            for field in schema.fields() {
                let (first, first_name) = *columns.entry(field.name()).or_insert((field, name));
                let (column, expected, found) = (field.name(), first.data_type(), field.data_type());
                if expected != found {
                    bail!("the column {column:?} is {expected} in {first_name} and {found} in {name}");
                } else if !schema.field_with_name(column).is_ok_and(|named| std::ptr::eq(named, &**field)) {
                    bail!("{name}: two columns are named {column:?}");
                }
            }
        }
        let fields: Vec<_> = columns.values().map(|(field, _)| Field::clone(field).with_nullable(true)).collect();
        Ok(Self { schema: Arc::new(Schema::new(fields)), is_shared_by_all: false })
    }

    pub fn conform(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let by_name = |field: &FieldRef| {
            let column = batch.column_by_name(field.name()).cloned();
            column.unwrap_or_else(|| new_null_array(field.data_type(), batch.num_rows()))
        };
        let columns = if self.is_shared_by_all {
            batch.columns().to_vec()
        } else {
            self.schema.fields.iter().map(by_name).collect()
        };
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), columns, &options)?)
    }
}
