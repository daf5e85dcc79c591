//! A file being written from Spark's rows.

use arrow_schema::SchemaRef;
use yosegi::{WriteOptions, Writer};

use crate::{
    guard::{Failure, Result},
    hadoop::HadoopOutput,
    transpose::RowColumns,
};

pub struct RowWriter {
    writer: Option<Writer<HadoopOutput>>,
    columns: RowColumns,
    spread_rows: usize,
    /// Large rows end a spread early, which bounds memory and keeps 32-bit offsets from overflowing.
    spread_bytes: usize,
    rows: usize,
    bytes: usize,
}

impl RowWriter {
    pub fn new(output: HadoopOutput, schema: SchemaRef, options: WriteOptions) -> Result<Self> {
        let columns = RowColumns::new(schema.fields())?;
        let (spread_rows, spread_bytes) = (options.spread_rows(), options.spread_bytes());
        let writer = Some(Writer::try_new(output, schema, options)?);
        Ok(Self { writer, columns, spread_rows, spread_bytes, rows: 0, bytes: 0 })
    }

    /// Takes `UnsafeRow`s, each after its size in eight bytes.
    pub fn write(&mut self, mut staged: &[u8]) -> Result<()> {
        if self.bytes + staged.len() > self.spread_bytes {
            self.flush()?;
        }
        let mut rows = Vec::new();
        while let Some((size, rest)) = staged.split_first_chunk() {
            let row;
            (row, staged) = rest.split_at(u64::from_ne_bytes(*size) as usize);
            rows.push(row);
            self.bytes += row.len();
            if staged.is_empty() || self.rows + rows.len() == self.spread_rows {
                self.columns.append(&rows);
                self.rows += rows.len();
                rows.clear();
                if self.rows == self.spread_rows {
                    self.flush()?;
                }
            }
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        self.flush()?;
        self.writer.take().ok_or_else(finished)?.finish()?;
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        if self.rows > 0 {
            self.writer.as_mut().ok_or_else(finished)?.write_columns(&self.columns.take()?, self.rows)?;
        }
        (self.rows, self.bytes) = (0, 0);
        Ok(())
    }
}

fn finished() -> Failure {
    Failure::internal("the writer is finished")
}
