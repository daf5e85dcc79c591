//! Cuts a stream of JSON into pieces of whole records, which can then be parsed side by side.

use std::io::Read;

use crate::{Result, limits::MAX_RECORD_BYTES};

const SMALL_INPUT_BYTES: usize = 1 << 20;

/// Whole records, unless the input is malformed.
pub(super) struct Piece {
    pub bytes: Vec<u8>,
    pub first_line: usize,
    /// The records are elements of a top-level array.
    pub in_array: bool,
    /// It starts after a comma of that array.
    pub continues_array: bool,
    pub ending: Ending,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    BetweenRecords,
    EndOfInput,
    /// No record ended within the limit on its size.
    TooLong,
}

pub(super) struct Pieces<R> {
    input: R,
    target_bytes: usize,
    carried: Vec<u8>,
    line: usize,
    in_array: Option<bool>,
    has_ended: bool,
}

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r' | b'\t')
}

impl<R: Read> Pieces<R> {
    pub fn new(input: R, target_bytes: usize) -> Self {
        Self { input, target_bytes, carried: Vec::new(), line: 1, in_array: None, has_ended: false }
    }

    fn next_piece(&mut self) -> Result<Piece> {
        let (mut bytes, continues_array) = (std::mem::take(&mut self.carried), self.in_array == Some(true));
        let ending = loop {
            let wanted = self.target_bytes.max(bytes.len());
            let has_more = self.read_up_to(wanted, &mut bytes)?;
            self.in_array =
                self.in_array.or_else(|| bytes.iter().find(|&&byte| !is_space(byte)).map(|&first| first == b'['));
            let cut = match self.in_array {
                _ if !has_more => {
                    bytes.shrink_to_fit();
                    break Ending::EndOfInput;
                }
                Some(true) => scan_for_cut(&bytes, isize::from(continues_array), 1),
                _ => cut_between_lines(&bytes).or_else(|| scan_for_cut(&bytes, 0, 0)),
            };
            if let Some(cut) = cut {
                self.carried = bytes.split_off(cut);
                break Ending::BetweenRecords;
            } else if bytes.len() > MAX_RECORD_BYTES {
                break Ending::TooLong;
            }
        };
        let first_line = self.line;
        self.has_ended = ending != Ending::BetweenRecords;
        self.line += memchr::memchr_iter(b'\n', &bytes).count();
        Ok(Piece { bytes, first_line, in_array: self.in_array == Some(true), continues_array, ending })
    }

    /// Whether all `wanted` bytes came. Room for them is made only once the input proves not to be small.
    fn read_up_to(&mut self, wanted: usize, bytes: &mut Vec<u8>) -> Result<bool> {
        let (end, trial) = (bytes.len() + wanted, wanted.min(SMALL_INPUT_BYTES));
        if self.input.by_ref().take(trial as u64).read_to_end(bytes)? == trial {
            bytes.reserve_exact(wanted - trial);
            self.input.by_ref().take((wanted - trial) as u64).read_to_end(bytes)?;
        }
        Ok(bytes.len() == end)
    }
}

impl<R: Read> Iterator for Pieces<R> {
    type Item = Result<Piece>;

    fn next(&mut self) -> Option<Result<Piece>> {
        (!self.has_ended).then(|| self.next_piece())
    }
}

/// A line break is never inside a string, and `}` is followed by `{` only between records: no scan is needed.
fn cut_between_lines(bytes: &[u8]) -> Option<usize> {
    let mut end = bytes.len();
    loop {
        let line_break = memchr::memrchr(b'\n', &bytes[..end])?;
        end = bytes[..line_break].iter().rposition(|&byte| !is_space(byte))?;
        if bytes[end] == b'}' && bytes[line_break..].iter().find(|&&byte| !is_space(byte)) == Some(&b'{') {
            return Some(line_break);
        }
    }
}

/// The end of the last whole record at `record_depth`: after its comma in an array, and else after its brace.
///
/// Only a cut takes a branch, since the bytes of JSON cannot be predicted.
fn scan_for_cut(bytes: &[u8], mut depth: isize, record_depth: isize) -> Option<usize> {
    let last_of_record = if record_depth == 0 { b'}' } else { b',' };
    let (mut cut, mut in_string, mut is_escaped) = (None, false, false);
    for (at, &byte) in bytes.iter().enumerate() {
        in_string ^= (byte == b'"') & !is_escaped;
        is_escaped = (byte == b'\\') & !is_escaped;
        depth += isize::from(DEPTH_CHANGE[usize::from(byte)]) * isize::from(!in_string);
        if (depth == record_depth) & (byte == last_of_record) & !in_string {
            cut = Some(at + 1);
        }
    }
    cut
}

const DEPTH_CHANGE: [i8; 256] = {
    let mut changes = [0; 256];
    (changes[b'{' as usize], changes[b'[' as usize]) = (1, 1);
    (changes[b'}' as usize], changes[b']' as usize]) = (-1, -1);
    changes
};
