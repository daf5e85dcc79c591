//! The `B1` block layout, whose metadata and columns can be sealed with AES-GCM. It is only read.

use arrow_buffer::Buffer;

use super::{
    block::{Block, HeadBytes, parse_row_counts},
    keys::{Key, Keys},
    tree::{Budget, Chunk, Node},
};
use crate::{
    Error, ErrorKind, Result,
    codec::{bytes::Cursor, compress::Compressor},
    limits::MAX_TREE_BYTES,
};

const CIPHERS: [&str; 2] = ["aesgcm", "jp.co.yahoo.yosegi.encryptor.AesGcmEncryptorFactory"];

/// The kinds of sealed item. Each kind is numbered from 0 in each block.
#[derive(Clone, Copy)]
enum Module {
    Metadata = 0x00,
    ColumnNode = 0x0A,
    Chunk = 0x0C,
    KeyCheck = 0xFF,
}

/// The reader's keys that fit one block, under the names that the block gives them.
pub(crate) struct Unsealer {
    keys: Vec<(Vec<u8>, Key)>,
    aad_start: Vec<u8>,
}

impl std::fmt::Debug for Unsealer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Unsealer")
    }
}

impl Unsealer {
    fn aad(&self, module: Module, ordinal: u32) -> Vec<u8> {
        [&self.aad_start[..], &[module as u8], &ordinal.to_be_bytes()].concat()
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.keys.iter().position(|(known, _)| known == name.as_bytes())
    }

    fn open(&self, key: usize, module: Module, ordinal: u32, sealed: &[u8]) -> Result<Buffer> {
        let clear = self.keys[key].1.open(sealed, &self.aad(module, ordinal));
        clear.map(Buffer::from_vec).ok_or_else(|| Error::corrupt("encrypted data fails authentication under its key"))
    }

    pub fn chunk(&self, key: usize, stored: &[u8]) -> Result<Buffer> {
        let mut cursor = Cursor(stored);
        self.open(key, Module::Chunk, cursor.u32()?, cursor.blob()?)
    }
}

/// The name of the key, if there is one, and the content.
fn envelope<'a>(cursor: &mut Cursor<'a>) -> Result<(Option<&'a str>, &'a [u8])> {
    let (sealed, key_name) = (cursor.u8()? == 1, cursor.utf8()?);
    Ok((sealed.then_some(key_name), cursor.blob()?))
}

pub(super) fn read(head: &mut HeadBytes<'_>, ordinal: u64, keys: &Keys) -> Result<Block> {
    let bytes = head.counted(1)?;
    let mut cursor = Cursor(&bytes);
    let compressor = Compressor::stored(cursor.utf8()?)?;
    let _envelope_size = cursor.i32()?;
    let mut short_blob = || cursor.u8().and_then(|length| cursor.take(length.into()));
    let (file_id, stored_prefix) = (short_blob()?, short_blob()?);
    // Java stores the ordinal wrongly from block 128 on, and the position also reveals reordered blocks.
    let _stored_ordinal = cursor.take(2)?;
    let cipher = cursor.utf8()?;
    if !CIPHERS.contains(&cipher) {
        return Err(Error::new(ErrorKind::Unsupported, format!("unknown cipher {cipher:?}")));
    }
    let prefix = if keys.aad_prefix.is_empty() { stored_prefix } else { &keys.aad_prefix };
    let mut unsealer =
        Unsealer { keys: Vec::new(), aad_start: [file_id, prefix, &(ordinal as u16).to_be_bytes()].concat() };
    let mut checks = Cursor(cursor.blob()?);
    for position in 0..checks.u32()? {
        let (check, aad) = (checks.blob()?, unsealer.aad(Module::KeyCheck, position));
        unsealer.keys.extend(keys.keys.iter().find_map(|key| Some((key.open(check, &aad)?, key.clone()))));
    }
    let stored = match envelope(&mut cursor)? {
        (None, clear) => Buffer::from(clear),
        (Some(name), sealed) => {
            let message = format!(
                "the metadata is encrypted with the key {name:?}, which is missing or has the wrong AAD prefix"
            );
            let key = unsealer.find(name).ok_or_else(|| Error::new(ErrorKind::MissingKey, message))?;
            unsealer.open(key, Module::Metadata, 0, sealed)?
        }
    };
    let metadata = compressor.decompress(&stored, MAX_TREE_BYTES)?;
    let mut cursor = Cursor(&metadata);
    let spreads = cursor.size()?;
    let spread_rows = parse_row_counts(Cursor(cursor.take(4 * spreads)?))?;
    // Chunks have their own bounds, which serve in place of the index.
    let _index = cursor.blob()?;
    let mut parser = Parser { cursor, spreads, unsealer: &unsealer, sealed_nodes: 0, budget: Budget::default() };
    let root = parser.node(0)?.map_err(|_| Error::corrupt("the root column is encrypted"))?;
    Ok(Block { unsealer: Some(unsealer), ..head.finish(spread_rows, root)? })
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    spreads: usize,
    unsealer: &'a Unsealer,
    sealed_nodes: u32,
    budget: Budget,
}

impl Parser<'_> {
    /// The node, or the name of the key that it needs.
    fn node(&mut self, depth: usize) -> Result<Result<Node, String>> {
        self.budget.enter(depth)?;
        let (children, _entries) = (self.cursor.size()?, self.cursor.i32()?);
        let mut node = Node::default();
        for _ in 0..children {
            match self.node(depth + 1)? {
                Ok(child) => node.children.push(child),
                Err(key_name) => node.missing_keys.push(key_name),
            }
        }
        match envelope(&mut self.cursor)? {
            (None, clear) => self.fill(&mut node, Cursor(clear), None)?,
            (Some(name), sealed) => {
                self.sealed_nodes += 1;
                let Some(key) = self.unsealer.find(name) else { return Ok(Err(name.to_owned())) };
                let clear = self.unsealer.open(key, Module::ColumnNode, self.sealed_nodes - 1, sealed)?;
                self.fill(&mut node, Cursor(&clear), Some(key))?;
            }
        }
        Ok(Ok(node))
    }

    fn fill(&self, node: &mut Node, mut content: Cursor<'_>, key: Option<usize>) -> Result<()> {
        node.name = content.utf8()?.into();
        let (_data_start, _data_length) = (content.i32()?, content.i32()?);
        let mut entries = Cursor(content.blob()?);
        while !entries.0.is_empty() {
            let (spread, descriptor_size, length) = (entries.size()?, entries.size()?, entries.size()?);
            if descriptor_size > 0 {
                let chunk = Chunk::parse(Cursor(entries.take(descriptor_size)?), spread, None)?;
                let length = if key.is_some() { length } else { chunk.length };
                node.add_chunk(Chunk { length, key, ..chunk }, self.spreads)?;
            }
        }
        Ok(())
    }
}
