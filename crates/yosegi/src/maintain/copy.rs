//! New files from the chunks of others, which are copied as they are stored.

use std::io::Write;

use super::walk::{Damage, walk};
use crate::{
    Error, ErrorKind, Result, Source, WriteOptions, YosegiFile,
    codec::encoding::Layout,
    column::Body,
    layout::{
        assemble::{Assembler, EncodedChunk, EncodedColumn, EncodedSpread, check_fits},
        tree::{Chunk, Node},
    },
    options::projection::Projection,
    read::load::SpreadLoader,
    write::encode::Encoder,
};

/// How a Snappy stream from before version 0.10.10 starts, after the length of its content.
const FRAMED_SNAPPY: &[u8] = b"\xff\x06\0\0sNaPpY";

/// Writes the rows of `files`, in order, as one file, and gives the sink back.
///
/// Chunks are copied without being decoded; their checksums are verified, or added where Java wrote none. Only a spread
/// that is too large for a block, or in an encoding that Java no longer reads, is encoded again with `options`.
/// Encrypted files are refused, and the files' own read options do not apply.
///
/// ```no_run
/// use yosegi::{AtomicFile, WriteOptions, YosegiFile};
///
/// let files = ["monday.yosegi", "tuesday.yosegi"].map(YosegiFile::open);
/// yosegi::merge(files, AtomicFile::create("week.yosegi", false)?, &WriteOptions::default())?.commit()?;
/// # Ok::<(), yosegi::Error>(())
/// ```
pub fn merge<W: Write>(
    files: impl IntoIterator<Item = Result<YosegiFile>>,
    sink: W,
    options: &WriteOptions,
) -> Result<W> {
    let (mut assembler, recipe) =
        (Assembler::new(sink, options.block_size, options.tree_compressor()), options.clone());
    let copy = move |loader: &SpreadLoader| copy_spread(loader, &recipe);
    walk(files.into_iter().map(refuse_encrypted), options.threads, copy, |outcome| {
        outcome.map_err(|damage| damage.error)?.result.into_iter().try_for_each(|spread| assembler.add(spread))
    })?;
    assembler.finish()
}

/// What [`salvage`] kept and lost.
#[derive(Debug, Default)]
pub struct Salvage {
    /// The number of rows written.
    pub rows: u64,
    /// The parts left out, in order.
    pub losses: Vec<Damage>,
}

/// As [`merge`], but decodes every spread first and leaves out those that are damaged.
///
/// A file whose header is damaged is an error, since nothing in it can be found.
pub fn salvage<W: Write>(
    files: impl IntoIterator<Item = Result<YosegiFile>>,
    sink: W,
    options: &WriteOptions,
) -> Result<(W, Salvage)> {
    let (mut assembler, recipe) =
        (Assembler::new(sink, options.block_size, options.tree_compressor()), options.clone());
    // The inner error is a failure to write sound rows, which must not pass for damage.
    let copy = move |loader: &SpreadLoader| match loader.load(&Projection::All).map(|_| copy_spread(loader, &recipe))? {
        Err(error) if error.kind() == ErrorKind::Corrupt => Err(error),
        copied => Ok(copied),
    };
    let mut report = Salvage::default();
    walk(files.into_iter().map(refuse_encrypted), options.threads, copy, |outcome| {
        match outcome {
            Ok(done) => {
                report.rows += done.rows;
                done.result?.into_iter().try_for_each(|spread| assembler.add(spread))?;
            }
            Err(damage) => report.losses.push(damage),
        }
        Ok(())
    })?;
    Ok((assembler.finish()?, report))
}

fn refuse_encrypted(file: Result<YosegiFile>) -> Result<YosegiFile> {
    let file = file?;
    if file.is_encrypted()? {
        let message = "an encrypted file cannot be merged, because the result would not be encrypted";
        return Err(Error::new(ErrorKind::Unsupported, message).in_file(file.name()));
    }
    Ok(file)
}

fn copy_spread(loader: &SpreadLoader, options: &WriteOptions) -> Result<Vec<EncodedSpread>> {
    let (rows, schema) = (loader.rows(), loader.reader.block.schema_of(loader.spread));
    if rows == 0 && schema.is_none() {
        return Ok(Vec::new());
    }
    let spread =
        EncodedSpread { rows, columns: copy_children(loader, &loader.reader.block.root)?, schema: schema.cloned() };
    // Java drops the rows of a block without columns, so the encoder gives such a spread a filler.
    let java_reads_it = !spread.columns.is_empty() && !spread.columns.iter().any(is_outdated);
    if java_reads_it && check_fits(&spread, options.block_size).is_ok() {
        return Ok(vec![spread]);
    }
    let (mut values, mut spreads) = (loader.load(&Projection::All)?, Vec::new());
    for part in &mut values.parts {
        if let Body::Object(root) = &mut part.body {
            root.fields.iter_mut().for_each(|member| member.column = member.column.without_empties());
        }
    }
    Encoder::new(options, false).spreads(&values, schema, &mut spreads)?;
    Ok(spreads)
}

/// Placeholders and fillers are copied too, since Java needs them.
fn copy_children(loader: &SpreadLoader, node: &Node) -> Result<Vec<EncodedColumn>> {
    let mut columns = Vec::new();
    for (child, chunk) in node.children.iter().filter_map(|child| Some((child, child.chunk(loader.spread)?))) {
        let named = |error: Error| error.in_column(&child.name);
        let offset = loader.reader.block.data.start + chunk.offset as u64;
        let chunk = copy_chunk(loader, chunk).map_err(|error| named(error.at(offset)))?;
        let children = copy_children(loader, child).map_err(named)?;
        columns.push(EncodedColumn { name: child.name.clone(), chunk, children });
    }
    Ok(columns)
}

#[inline(never)]
fn copy_chunk(SpreadLoader { reader, .. }: &SpreadLoader, chunk: &Chunk) -> Result<Box<EncodedChunk>> {
    let facts = (chunk.role(), chunk.logical(), chunk.extension.as_ref().and_then(|extension| extension.nulls));
    let verified = (reader.payload(chunk)?, chunk.extension.as_ref().map(|extension| extension.checksum));
    EncodedChunk::new(chunk.descriptor.clone(), verified, reader.stored_side(chunk)?, facts).map(Box::new)
}

fn is_outdated(column: &EncodedColumn) -> bool {
    let EncodedChunk { descriptor, payload, .. } = &*column.chunk;
    let is_outdated_here = match descriptor.encoding.layout {
        Layout::Legacy(..) | Layout::LegacyArray => true,
        Layout::Array | Layout::Union => payload.get(4..).is_some_and(|stream| stream.starts_with(FRAMED_SNAPPY)),
        _ => false,
    };
    is_outdated_here || column.children.iter().any(is_outdated)
}
