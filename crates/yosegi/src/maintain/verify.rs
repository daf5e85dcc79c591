//! Decoding everything in a file, to find damage and bounds that lie.

use std::collections::BTreeSet;

use super::{
    extremes::Extremes,
    walk::{Damage, walk},
};
use crate::{
    Result, YosegiFile,
    codec::bytes::Cursor,
    column::Body,
    layout::{
        index::IndexNode,
        tree::{Chunk, Node},
    },
    options::projection::Projection,
    read::load::SpreadLoader,
    types::ColumnType,
};

/// What [`verify`] found.
#[derive(Debug, Default)]
pub struct Verification {
    /// The number of rows that decode.
    pub rows: u64,
    /// Whether some rows have no checksums, as in files from Java, so that damage can pass unnoticed.
    pub lacks_checksums: bool,
    /// The parts that cannot be read, in order.
    pub damage: Vec<Damage>,
    /// The columns whose values are sound, but outside their stored bounds.
    pub wrong_bounds: BTreeSet<WrongBounds>,
    /// The names of the keys without which some columns could not be checked.
    pub missing_keys: BTreeSet<String>,
}

impl Verification {
    /// Whether nothing is wrong with what could be checked.
    pub fn is_sound(&self) -> bool {
        self.damage.is_empty() && self.wrong_bounds.is_empty()
    }
}

/// Stored bounds that exclude a value. A reader that skips by them loses rows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WrongBounds {
    /// The number of the block, from 0.
    pub block: u64,
    /// The field names that lead to the column.
    pub path: Vec<String>,
    /// The bounds are those of a chunk, rather than those of the block's index.
    pub in_chunk: bool,
}

/// Decodes every chunk, checks every checksum, and compares the stored bounds with the values.
///
/// Of the file's options only the keys apply. An error means that the header is unreadable or a head needs a key.
pub fn verify(file: &YosegiFile) -> Result<Verification> {
    let mut report = Verification::default();
    walk([Ok(file.clone())], true, check_spread, |outcome| {
        match outcome {
            Ok(done) => {
                report.rows += done.rows;
                report.lacks_checksums |= done.result.lacks_checksums;
                report.missing_keys.extend(done.result.missing_keys);
                let wrong = |(path, in_chunk)| WrongBounds { block: done.block, path, in_chunk };
                report.wrong_bounds.extend(done.result.wrong_bounds.into_iter().map(wrong));
            }
            Err(damage) => report.damage.push(damage),
        }
        Ok(())
    })?;
    Ok(report)
}

#[derive(Default)]
struct Findings {
    lacks_checksums: bool,
    wrong_bounds: Vec<(Vec<String>, bool)>,
    missing_keys: Vec<String>,
}

fn check_spread(loader: &SpreadLoader) -> Result<Findings> {
    loader.load(&Projection::All)?;
    let block = &loader.reader.block;
    let findings = Findings { lacks_checksums: block.extension.is_none(), ..Findings::default() };
    let mut checker = Checker { loader, path: Vec::new(), findings };
    checker.check_fields(&block.root, IndexNode::parse(&mut Cursor(&block.index)).ok().as_ref())?;
    Ok(checker.findings)
}

struct Checker<'a> {
    loader: &'a SpreadLoader,
    path: Vec<String>,
    findings: Findings,
}

impl Checker<'_> {
    fn check_fields(&mut self, node: &Node, index: Option<&IndexNode<'_>>) -> Result<()> {
        self.findings.missing_keys.extend_from_slice(&node.missing_keys);
        for field in &node.children {
            self.path.push(field.name.to_string());
            let index = index.and_then(|index| index.child(&field.name));
            self.check(field, index.as_ref()).map_err(|error| error.in_column(&field.name))?;
            self.path.pop();
        }
        Ok(())
    }

    /// Neither an array nor a union adds a level to the index.
    fn check(&mut self, node: &Node, index: Option<&IndexNode<'_>>) -> Result<()> {
        let Some(chunk) = node.chunk(self.loader.spread) else { return Ok(()) };
        if chunk.is_void() || chunk.column_type() == ColumnType::Spread {
            // Loading had no need of this payload, so its checksum is still unchecked.
            self.loader.reader.payload(chunk)?;
        }
        if chunk.column_type() == ColumnType::Spread {
            return self.check_fields(node, index);
        }
        self.findings.missing_keys.extend_from_slice(&node.missing_keys);
        self.check_bounds(node, chunk, index)?;
        node.children.iter().try_for_each(|child| self.check(child, index))
    }

    #[inline(never)]
    fn check_bounds(&mut self, node: &Node, chunk: &Chunk, index: Option<&IndexNode<'_>>) -> Result<()> {
        let Some(parts) = self.loader.loaded_scalars(chunk) else { return Ok(()) };
        let stored =
            [(self.loader.reader.chunk_bounds(node, chunk)?, true), (index.and_then(IndexNode::bounds), false)];
        for part in parts {
            let Body::Leaf(leaf) = part.body else { continue };
            let extremes = Extremes::of(&leaf.dense_values()?);
            for (bounds, in_chunk) in &stored {
                if bounds.as_ref().is_some_and(|bounds| extremes.are_outside(bounds)) {
                    self.findings.wrong_bounds.push((self.path.clone(), *in_chunk));
                }
            }
        }
        Ok(())
    }
}
