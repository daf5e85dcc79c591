//! A Parquet writer that encodes its columns on all cores.

use std::{cmp::Reverse, io::Write};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::{
    arrow::{
        ArrowWriter,
        arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves},
    },
    basic::Compression,
    errors::Result,
    file::{properties::WriterProperties, writer::SerializedFileWriter},
};
use rayon::prelude::*;

const ROW_GROUP_ROWS: usize = 1 << 20;
const ROW_GROUP_BYTES: usize = 128 << 20;
/// A larger dictionary falls out of the cache, and saves little once pages are compressed.
const DICTIONARY_BYTES: usize = 128 << 10;

pub struct ParquetWriter<W: Write + Send> {
    file: SerializedFileWriter<W>,
    factory: ArrowRowGroupWriterFactory,
    schema: SchemaRef,
    /// The leaf columns of the open row group, and its rows so far.
    columns: Vec<ArrowColumnWriter>,
    rows: usize,
}

impl<W: Write + Send> ParquetWriter<W> {
    pub fn new(sink: W, schema: SchemaRef, compression: Compression) -> Result<Self> {
        let properties = WriterProperties::builder().set_compression(compression);
        let properties = properties.set_dictionary_page_size_limit(DICTIONARY_BYTES).build();
        let (file, factory) = ArrowWriter::try_new(sink, schema.clone(), Some(properties))?.into_serialized_writer()?;
        Ok(Self { file, factory, schema, columns: Vec::new(), rows: 0 })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        if self.columns.is_empty() {
            self.columns = self.factory.create_column_writers(self.file.flushed_row_groups().len())?;
        }
        let fields = self.schema.fields.par_iter().zip(batch.columns());
        let leaves = fields.map(|(field, array)| compute_leaves(field, array)).collect::<Result<Vec<_>>>()?;
        let mut jobs: Vec<_> = self.columns.iter_mut().zip(leaves.into_iter().flatten()).collect();
        // The largest column starts first, or the other cores would wait for it.
        jobs.sort_by_cached_key(|(column, _)| Reverse(column.get_estimated_total_bytes()));
        jobs.into_iter().par_bridge().try_for_each(|(column, leaf)| column.write(&leaf))?;
        self.rows += batch.num_rows();
        let bytes: usize = self.columns.iter().map(ArrowColumnWriter::get_estimated_total_bytes).sum();
        if self.rows >= ROW_GROUP_ROWS || bytes >= ROW_GROUP_BYTES { self.end_row_group() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<()> {
        if self.rows > 0 {
            self.end_row_group()?;
        }
        self.file.close().map(drop)
    }

    fn end_row_group(&mut self) -> Result<()> {
        let chunks = self.columns.par_drain(..).map(ArrowColumnWriter::close).collect::<Result<Vec<_>>>()?;
        let mut row_group = self.file.next_row_group()?;
        chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut row_group))?;
        self.rows = 0;
        row_group.close().map(drop)
    }
}
