//! The ten compressors. All but `default` store the uncompressed length, then one stream.

use std::{
    cell::RefCell,
    io::{self, Read, Write},
};

use arrow_buffer::Buffer;
use zstd::zstd_safe::{CParameter, Strategy};

use super::bytes::{Cursor, Put};
use crate::{Error, ErrorKind, Result, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Algorithm {
    None,
    Gzip,
    Zlib,
    Bzip2,
    Lz4,
    Snappy,
    Lzma,
    Zstd,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Compressor {
    pub name: &'static str,
    class: &'static str,
    algorithm: Algorithm,
}

const fn compressor(name: &'static str, class: &'static str, algorithm: Algorithm) -> Compressor {
    Compressor { name, class, algorithm }
}

pub(crate) static COMPRESSORS: [Compressor; 10] = [
    compressor("default", "DefaultCompressor", Algorithm::None),
    compressor("zstd", "ZstdCommonsCompressor", Algorithm::Zstd),
    compressor("gzip", "GzipCompressor", Algorithm::Gzip),
    compressor("gz", "GzipCommonsCompressor", Algorithm::Gzip),
    compressor("deflater", "DeflateCommonsCompressor", Algorithm::Zlib),
    compressor("bzip2", "BZip2CommonsCompressor", Algorithm::Bzip2),
    compressor("lz4", "FramedLZ4CommonsCompressor", Algorithm::Lz4),
    compressor("snappy", "SnappyCommonsCompressor", Algorithm::Snappy),
    compressor("snappy_2", "SnappyCompressor", Algorithm::Snappy),
    compressor("lzma", "LzmaCommonsCompressor", Algorithm::Lzma),
];
pub(crate) static UNCOMPRESSED: &Compressor = &COMPRESSORS[0];
pub(crate) static ZSTD: &Compressor = &COMPRESSORS[1];

const CLASS_PACKAGE: &str = "jp.co.yahoo.yosegi.compressor.";
const FRAMED_SNAPPY_CLASS: &str = "FramedSnappyCommonsCompressor";
const FRAMED_SNAPPY_MAGIC: &[u8] = b"\xff\x06\0\0sNaPpY";
/// Deflate's largest ratio, which also bounds Snappy's.
const MAX_DEFLATE_RATIO: usize = 1032;
const LZMA_MEMORY_KIB: u32 = 128 << 10;

/// What a body mostly holds, which decides how Zstandard looks for repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    /// Small numbers, whose short repeats are chance: coding them costs time and saves nothing.
    Ids,
    Integers,
    Floats,
    Text,
}

impl Content {
    /// A value of 0 leaves a parameter to the level.
    fn zstd_parameters(self, body: &[u8]) -> [CParameter; 5] {
        use Strategy::{ZSTD_dfast as TwoTables, ZSTD_fast as OneTable};
        let (level, shortest_match, strategy, (long_table_log, short_table_log)) = match self {
            Self::Ids => (1, 7, OneTable, (0, 0)),
            // A negative level still finds repeats, but leaves the other bytes as they are.
            Self::Integers | Self::Floats if !is_worth_huffman_coding(body) => (-1, 0, OneTable, (0, 0)),
            Self::Integers => (1, 0, OneTable, (0, 0)),
            Self::Floats => (1, 4, OneTable, (14, 0)),
            // Decoding takes time per match, so look for long ones.
            Self::Text => (1, 7, TwoTables, (16, 6)),
        };
        [
            CParameter::CompressionLevel(level),
            CParameter::MinMatch(shortest_match),
            CParameter::Strategy(strategy),
            CParameter::HashLog(long_table_log),
            CParameter::ChainLog(short_table_log),
        ]
    }
}

/// Whether it should save a tenth. For less, noisy numbers would take many times as long to write and to read.
fn is_worth_huffman_coding(body: &[u8]) -> bool {
    const SHORTEST: usize = 256;
    const SAMPLE: usize = 2048;
    if body.len() < SHORTEST {
        return false;
    }
    // An odd step meets each byte of a number equally often.
    let (sample, mut counts) = (body.iter().step_by((body.len() / SAMPLE) | 1), [0u32; 256]);
    let size = sample.len() as f32;
    sample.for_each(|&byte| counts[usize::from(byte)] += 1);
    let bits: f32 =
        counts.iter().filter(|&&count| count > 0).map(|&count| count as f32 * (size / count as f32).log2()).sum();
    bits < 0.9 * 8.0 * size
}

thread_local! {
    // Setting up a context costs more than a small chunk does.
    static INFLATER: RefCell<libdeflater::Decompressor> = RefCell::default();
    static DEFLATER: RefCell<libdeflater::Compressor> = RefCell::default();
    static ZSTD_READER: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
    static ZSTD_WRITER: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
}

impl Compressor {
    /// By short name or Java class name.
    pub fn find(name: &str) -> Option<&'static Self> {
        match name.strip_prefix(CLASS_PACKAGE) {
            Some(FRAMED_SNAPPY_CLASS) => Self::find("snappy"),
            Some(class) => COMPRESSORS.iter().find(|known| known.class == class),
            None => COMPRESSORS.iter().find(|known| known.name == name),
        }
    }

    pub fn stored(name: &str) -> Result<&'static Self> {
        Self::find(name).ok_or_else(|| Error::corrupt(format!("unknown compressor {name:?}")))
    }

    pub fn decompress(&self, stored: &Buffer, max_length: usize) -> Result<Buffer> {
        if self.algorithm == Algorithm::None {
            return Ok(stored.clone());
        }
        let mut cursor = Cursor(stored);
        let length = cursor.size()?;
        if length > max_length {
            return Err(Error::limit(format!("{length} bytes after decompression are over the limit of {max_length}")));
        }
        let bytes = self.inflate(cursor.0, length).map_err(|error| match error.kind() {
            ErrorKind::Limit => Error::limit(error.message()),
            _ => Error::corrupt(format!("the {} stream is damaged: {}", self.name, error.message())),
        })?;
        if bytes.len() != length {
            return Err(Error::corrupt(format!("the {} stream does not hold the {length} bytes it claims", self.name)));
        }
        Ok(bytes)
    }

    fn inflate(&self, stream: &[u8], length: usize) -> Result<Buffer> {
        let damaged = |error: &dyn std::fmt::Display| Error::corrupt(error.to_string());
        // Values come last in a body, so with its end aligned they can be used where they are.
        let lead = length.wrapping_neg() % align_of::<f64>();
        // These decoders need initialised room, so a claimed length is first held against the stream's.
        let room = || limits::zeroed(lead + length.min(stream.len().saturating_mul(MAX_DEFLATE_RATIO)));
        let filled = |bytes: Vec<u8>, written| Buffer::from_vec(bytes).slice_with_length(lead, written);
        match self.algorithm {
            Algorithm::None => Ok(stream.into()),
            Algorithm::Gzip | Algorithm::Zlib => {
                let mut bytes = room()?;
                let written = INFLATER.with_borrow_mut(|inflater| match self.algorithm {
                    Algorithm::Gzip => inflater.gzip_decompress(stream, &mut bytes[lead..]),
                    _ => inflater.zlib_decompress(stream, &mut bytes[lead..]),
                });
                Ok(filled(bytes, written.map_err(|_| damaged(&"bad data, length or checksum"))?))
            }
            Algorithm::Snappy if stream.starts_with(FRAMED_SNAPPY_MAGIC) => {
                drain(snap::read::FrameDecoder::new(stream), length)
            }
            Algorithm::Snappy => {
                let mut bytes = room()?;
                let written = snap::raw::Decoder::new()
                    .decompress(stream, &mut bytes[lead..])
                    .map_err(|error| damaged(&error))?;
                Ok(filled(bytes, written))
            }
            Algorithm::Zstd => {
                let frame = zstd::zstd_safe::find_frame_compressed_size(stream)
                    .map_err(|code| damaged(&zstd::zstd_safe::get_error_name(code)))?;
                let mut bytes = io::Cursor::new(limits::buffer_for(lead + length)?);
                bytes.write_all(&[0; 8][..lead])?;
                let written =
                    ZSTD_READER.with_borrow_mut(|reader| reader.decompress_to_buffer(&stream[..frame], &mut bytes))?;
                Ok(filled(bytes.into_inner(), written))
            }
            Algorithm::Bzip2 => drain(bzip2::bufread::BzDecoder::new(stream), length),
            Algorithm::Lz4 => drain(lz4_flex::frame::FrameDecoder::new(stream), length),
            Algorithm::Lzma => drain(lzma_rust2::LzmaReader::new_mem_limit(stream, LZMA_MEMORY_KIB, None)?, length),
        }
    }

    /// Appends the stored form of `body`.
    pub fn compress(&self, body: &[u8], content: Content, out: &mut Vec<u8>) -> Result<()> {
        if body.len() > limits::MAX_BUFFER_BYTES {
            return Err(Error::too_large(format!("a chunk of {} bytes is over the limit of 2 GiB", body.len())));
        }
        if self.algorithm != Algorithm::None {
            out.put_size(body.len());
        }
        match self.algorithm {
            Algorithm::None => out.extend_from_slice(body),
            Algorithm::Gzip | Algorithm::Zlib => DEFLATER.with_borrow_mut(|deflater| {
                let mut stream = vec![0; deflater.gzip_compress_bound(body.len())];
                let written = match self.algorithm {
                    Algorithm::Gzip => deflater.gzip_compress(body, &mut stream),
                    _ => deflater.zlib_compress(body, &mut stream),
                };
                out.write_all(&stream[..written.map_err(io::Error::other)?])
            })?,
            Algorithm::Snappy => out.extend(snap::raw::Encoder::new().compress_vec(body).map_err(io::Error::from)?),
            Algorithm::Zstd => ZSTD_WRITER.with_borrow_mut(|writer| {
                let parameters = content.zstd_parameters(body);
                parameters.into_iter().try_for_each(|parameter| writer.set_parameter(parameter))?;
                out.write_all(&writer.compress(body)?)
            })?,
            Algorithm::Bzip2 => {
                let mut encoder = bzip2::write::BzEncoder::new(out, bzip2::Compression::new(6));
                encoder.write_all(body)?;
                encoder.finish()?;
            }
            Algorithm::Lz4 => {
                let mut encoder = lz4_flex::frame::FrameEncoder::new(out);
                encoder.write_all(body)?;
                encoder.finish().map_err(io::Error::from)?;
            }
            Algorithm::Lzma => {
                let mut options = lzma_rust2::LzmaOptions::with_preset(6);
                options.dict_size = options.dict_size.min(body.len().next_power_of_two().max(4096) as u32);
                let mut encoder = lzma_rust2::LzmaWriter::new_use_header(out, &options, None)?;
                encoder.write_all(body)?;
                encoder.finish()?;
            }
        }
        Ok(())
    }
}

/// Reads one byte past `length`, which makes the decoder reach its checksum.
fn drain(decoder: impl Read, length: usize) -> Result<Buffer> {
    let mut bytes = limits::buffer_for(length)?;
    decoder.take(length as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Buffer::from_vec(bytes))
}
