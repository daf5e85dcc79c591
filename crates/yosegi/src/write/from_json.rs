//! JSON records straight into columns.

use std::sync::Arc;

use jiter::{JiterErrorType, JsonErrorType};

use super::{
    builder::ValueBuilder,
    json_pieces::{Ending, Piece, is_space},
    json_value::{Failure, ValueParser},
    key_census::KeyCensus,
    sink::{Emit, Input},
};
use crate::{Error, Result, limits::MAX_RECORD_BYTES};

/// Files that were joined end to end have one in the middle.
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
/// How much of the text at fault an error shows.
const QUOTED_BYTES: usize = 12;

/// Pieces whose records share spreads: one of a large input, or those of many small ones.
pub(super) struct JsonInput {
    pub pieces: Vec<NamedPiece>,
    pub spread_rows: usize,
}

pub(super) struct NamedPiece {
    pub name: Arc<str>,
    pub piece: Piece,
}

/// What may come next between records.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expecting {
    Record,
    Array,
    ElementOrEnd,
    Element,
    CommaOrEnd,
}

impl Expecting {
    fn objection_to(self, text: &[u8]) -> String {
        let found = text[..text.len().min(QUOTED_BYTES)].split(|&byte| is_space(byte)).next().unwrap_or_default();
        let objection = match (self, text[0]) {
            (Self::Element, b']') => return "trailing comma".into(),
            (Self::Record, b',') => return "records that are separated by commas need `[` and `]` around them".into(),
            (Self::CommaOrEnd, _) => "expected `,` or `]`",
            (Self::Array, _) => "expected nothing after the array of records",
            _ => "a record must be a JSON object",
        };
        format!("{objection}, but found {:?}", String::from_utf8_lossy(found))
    }
}

impl Input for JsonInput {
    fn build(&self, census: &mut KeyCensus, emit: &mut Emit<'_>) -> Result<()> {
        let mut builder = ValueBuilder::new(census, None);
        for piece in &self.pieces {
            piece.add_rows(&mut builder, self.spread_rows, emit).map_err(|error| error.in_file(&piece.name))?;
        }
        Some(builder.finish()?).filter(|rows| rows.len > 0).map_or(Ok(()), emit)
    }
}

impl NamedPiece {
    fn add_rows(&self, builder: &mut ValueBuilder<'_>, spread_rows: usize, emit: &mut Emit<'_>) -> Result<()> {
        use Expecting::{Array, CommaOrEnd, Element, ElementOrEnd, Record};
        let Piece { bytes, in_array, continues_array, ending, .. } = &self.piece;
        let mut expecting = if *continues_array {
            Element
        } else if *in_array {
            Array
        } else {
            Record
        };
        let (mut parser, mut at) = (ValueParser::new(bytes), 0);
        while let Some(&byte) = bytes.get(at) {
            (expecting, at) = match (expecting, byte) {
                _ if is_space(byte) => (expecting, at + 1),
                (Record | Element | ElementOrEnd, b'{') => {
                    (if expecting == Record { Record } else { CommaOrEnd }, self.add_record(&mut parser, builder, at)?)
                }
                (Array, b'[') => (ElementOrEnd, at + 1),
                (ElementOrEnd | CommaOrEnd, b']') => (Array, at + 1),
                (CommaOrEnd, b',') => (Element, at + 1),
                (Record | Array, _) if bytes[at..].starts_with(BYTE_ORDER_MARK) => {
                    (expecting, at + BYTE_ORDER_MARK.len())
                }
                _ => return Err(self.malformed(&expecting.objection_to(&bytes[at..]), at, at)),
            };
            if builder.is_full(spread_rows) {
                emit(builder.finish()?)?;
            }
        }
        if *ending == Ending::TooLong || (*ending == Ending::EndOfInput && !matches!(expecting, Record | Array)) {
            return Err(self.cut_short(at.saturating_sub(1)));
        }
        Ok(())
    }

    /// Returns where the record ends.
    fn add_record(&self, parser: &mut ValueParser<'_>, builder: &mut ValueBuilder<'_>, start: usize) -> Result<usize> {
        let place = builder.next_row();
        parser.at = start;
        match parser.add_value(builder, place) {
            Ok(()) if parser.at - start <= MAX_RECORD_BYTES => Ok(parser.at),
            Ok(()) => Err(self.too_long(start)),
            Err(Failure::Value(error)) => Err(error.on_line(self.line_of(parser.at))),
            Err(Failure::Syntax(problem)) if is_end_of_input(&problem) => Err(self.cut_short(start)),
            Err(Failure::Syntax(problem)) => Err(self.malformed(&problem.to_string(), start, parser.at)),
        }
    }

    fn line_of(&self, at: usize) -> usize {
        self.piece.first_line + memchr::memchr_iter(b'\n', &self.piece.bytes[..at.min(self.piece.bytes.len())]).count()
    }

    fn too_long(&self, start: usize) -> Error {
        Error::limit(format!("a record is longer than the limit of {MAX_RECORD_BYTES} bytes"))
            .on_line(self.line_of(start))
    }

    fn cut_short(&self, start: usize) -> Error {
        if self.piece.ending == Ending::TooLong {
            return self.too_long(start);
        }
        Error::input("malformed JSON: a record or the array around it is not closed").on_line(self.line_of(start))
    }

    fn malformed(&self, problem: &str, record_start: usize, at: usize) -> Error {
        let bytes = &self.piece.bytes;
        let (rest, before) = (&bytes[at.min(bytes.len())..], at.saturating_sub(4).min(bytes.len()));
        let problem = match problem {
            _ if bytes[before..].iter().take(8).any(|&byte| byte == 0) => {
                "there is a zero byte, as in UTF-16 without a byte-order mark or in a file that is not text"
            }
            "invalid unicode code point" => "the text is not UTF-8",
            "unexpected end of hex escape" | "lone leading surrogate in hex escape" => {
                "a string has half of a surrogate pair, which is not a character"
            }
            _ if rest.starts_with(b"NaN") || rest.starts_with(b"Infinity") => "NaN and Infinity are not JSON numbers",
            _ if rest.starts_with(b"//") || rest.starts_with(b"/*") || rest.starts_with(b"#") => "JSON has no comments",
            _ if rest.starts_with(b"'") => "strings need double quotes",
            other => other,
        };
        let (first, own) = (self.line_of(record_start), self.line_of(at));
        let place = if own == first { String::new() } else { format!(" (found on line {own})") };
        Error::input(format!("malformed JSON: {problem}{place}")).on_line(first)
    }
}

fn is_end_of_input(problem: &JiterErrorType) -> bool {
    use JsonErrorType::{EofWhileParsingString, EofWhileParsingValue};
    matches!(problem, JiterErrorType::JsonError(EofWhileParsingString | EofWhileParsingValue))
}
