//! JSON Lines out as they are or as one array, plain or gzipped.

use std::io::{self, Write};

use flate2::{Compression, write::GzEncoder};

pub struct JsonOutput<W: Write> {
    sink: Sink<W>,
    as_array: bool,
    has_rows: bool,
}

enum Sink<W: Write> {
    Plain(W),
    Gzipped(Box<GzEncoder<W>>),
}

impl<W: Write> JsonOutput<W> {
    pub fn new(sink: W, as_array: bool, gzipped: bool) -> Self {
        let sink = if gzipped {
            Sink::Gzipped(GzEncoder::new(sink, Compression::default()).into())
        } else {
            Sink::Plain(sink)
        };
        Self { sink, as_array, has_rows: false }
    }

    /// Takes whole lines.
    pub fn write_lines(&mut self, lines: &[u8]) -> io::Result<()> {
        if !self.as_array {
            return self.put(lines);
        }
        let mut elements = Vec::with_capacity(lines.len() + lines.len() / 8);
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            elements.extend_from_slice(if std::mem::replace(&mut self.has_rows, true) { b",\n" } else { b"[\n" });
            elements.extend_from_slice(line.trim_ascii_end());
        }
        self.put(&elements)
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.as_array {
            self.put(if self.has_rows { b"\n]\n" } else { b"[]\n" })?;
        }
        if let Sink::Gzipped(encoder) = self.sink { encoder.finish().map(drop) } else { Ok(()) }
    }

    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.sink {
            Sink::Plain(sink) => sink.write_all(bytes),
            Sink::Gzipped(sink) => sink.write_all(bytes),
        }
    }
}
