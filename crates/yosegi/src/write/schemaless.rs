//! The writer for data that has no schema.

use std::io::{Read, Write};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{
    builder::{Place, ValueBuilder},
    from_json::{JsonInput, NamedPiece},
    json_pieces::Pieces,
    key_census::KeyCensus,
    sink::{Emit, Input, SpreadSink},
};
use crate::{
    Result, Scan, WriteOptions,
    column::{Body, Column},
};

/// The same on any machine, so that the same input gives the same spreads.
const PIECE_BYTES: usize = 8 << 20;
/// Bounds memory where cores are many. The one thread that reads could hardly feed more.
const MOST_PIECES_AT_ONCE: usize = 8;

/// Writes records of any shape. Each field becomes a column, and a field of mixed types a union.
///
/// ```
/// let mut writer = yosegi::SchemalessWriter::try_new(Vec::new(), yosegi::WriteOptions::default())?;
/// writer.write_json("example", &br#"{"status": 200} {"status": "timeout", "tags": []}"#[..])?;
/// let bytes: Vec<u8> = writer.finish()?;
/// # Ok::<(), yosegi::Error>(())
/// ```
pub struct SchemalessWriter<W: Write> {
    sink: SpreadSink<W>,
}

impl<W: Write> SchemalessWriter<W> {
    /// Writes nothing yet.
    pub fn try_new(sink: W, options: WriteOptions) -> Result<Self> {
        Ok(Self { sink: SpreadSink::new(sink, options, None) })
    }

    /// Adds the objects in JSON Lines, in concatenated or pretty-printed JSON, or in a JSON array.
    ///
    /// The text is UTF-8, or UTF-16 with a byte-order mark. Errors give `name` and the line.
    pub fn write_json(&mut self, name: &str, input: impl Read) -> Result<()> {
        self.write_json_inputs([Ok((name, input))])
    }

    /// As [`write_json`](Self::write_json) for each of `inputs`, but small ones share spreads and all cores.
    pub fn write_json_inputs<'a>(
        &mut self,
        inputs: impl IntoIterator<Item = Result<(&'a str, impl Read)>>,
    ) -> Result<()> {
        let piece_bytes = PIECE_BYTES.min(self.sink.options().spread_bytes);
        let spread_rows = self.sink.options().spread_rows;
        self.sink.guarded(|sink| {
            let (mut waiting, mut waiting_bytes) = (Vec::new(), 0);
            for input in inputs {
                let (name, input) = input?;
                let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
                for piece in Pieces::new(text, piece_bytes) {
                    let piece = piece.map_err(|error| error.in_file(name))?;
                    waiting_bytes += piece.bytes.len();
                    waiting.push(NamedPiece { name: name.into(), piece });
                    if waiting_bytes > piece_bytes / 2 {
                        sink.submit(JsonInput { pieces: std::mem::take(&mut waiting), spread_rows }, false)?;
                        sink.drain_to(MOST_PIECES_AT_ONCE - 1)?;
                        waiting_bytes = 0;
                    }
                }
            }
            sink.submit(JsonInput { pieces: waiting, spread_rows }, true)?;
            sink.drain()
        })
    }

    /// Adds a host's own records, each of which `add` describes as an object. It may be asked to describe one twice.
    ///
    /// Each call ends a spread, so pass about [`WriteOptions::spread_rows`] records at a time.
    pub fn write_records<T>(
        &mut self,
        records: &[T],
        add: impl Fn(&mut ValueBuilder<'_>, Place, &T) -> Result<()>,
    ) -> Result<()> {
        let spread_rows = self.sink.options().spread_rows;
        self.sink.guarded(|sink| {
            records.chunks(spread_rows).try_for_each(|records| sink.append_now(&Records { records, add: &add }))
        })
    }

    /// Adds the rows of another Yosegi file, each value with the type that it is stored in.
    pub fn write_stored(&mut self, scan: Scan) -> Result<()> {
        let spreads = scan.map_stored(self.sink.options().spread_rows, |rows| Ok(Stored(rows)))?;
        self.sink.guarded(|sink| spreads.into_iter().try_for_each(|rows| sink.submit(rows?, false)))
    }

    /// Writes the last block, flushes the sink and gives it back.
    pub fn finish(self) -> Result<W> {
        self.sink.finish()
    }
}

struct Records<'a, T, F> {
    records: &'a [T],
    add: &'a F,
}

impl<T, F: Fn(&mut ValueBuilder<'_>, Place, &T) -> Result<()>> Input for Records<'_, T, F> {
    fn build(&self, census: &mut KeyCensus, emit: &mut Emit<'_>) -> Result<()> {
        let mut builder = ValueBuilder::new(census, None);
        for (index, record) in self.records.iter().enumerate() {
            let place = builder.next_row();
            (self.add)(&mut builder, place, record)?;
            if builder.is_full(usize::MAX) || index + 1 == self.records.len() {
                emit(builder.finish()?)?;
            }
        }
        Ok(())
    }
}

struct Stored(Column);

impl Input for Stored {
    fn build(&self, _: &mut KeyCensus, emit: &mut Emit<'_>) -> Result<()> {
        let mut rows = self.0.clone();
        for part in &mut rows.parts {
            if let Body::Object(root) = &mut part.body {
                root.fields.iter_mut().for_each(|member| member.column = member.column.without_empties());
            }
        }
        emit(rows)
    }
}
