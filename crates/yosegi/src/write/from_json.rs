//! JSON records straight into columns.

use std::sync::Arc;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::{
    builder::{Place, ValueBuilder},
    json_pieces::{Ending, Piece, is_space},
    key_census::KeyCensus,
    sink::{Emit, Input},
};
use crate::{
    Error, Result,
    column::{Scalar, decimal},
    limits::MAX_RECORD_BYTES,
};

/// Files that were joined end to end have one in the middle.
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
const MAX_DECIMAL_DIGITS: usize = 38;
/// Any integer of this many characters fits 64 bits.
const SHORT_INTEGER: usize = 18;

pub(super) struct JsonInput {
    pub name: Arc<str>,
    pub piece: Piece,
    pub spread_rows: usize,
}

/// The builder's errors have no position of their own.
enum Failure {
    Syntax(JiterError),
    Value(Error),
}

impl From<JiterError> for Failure {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Value(error)
    }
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

impl Input for JsonInput {
    fn build(&self, census: &mut KeyCensus, emit: &mut Emit<'_>) -> Result<()> {
        self.build_rows(ValueBuilder::new(census, None), emit).map_err(|error| error.in_file(&self.name))
    }
}

impl JsonInput {
    fn build_rows(&self, mut builder: ValueBuilder<'_>, emit: &mut Emit<'_>) -> Result<()> {
        use Expecting::{Array, CommaOrEnd, Element, ElementOrEnd, Record};
        let Piece { bytes, in_array, continues_array, ending, .. } = &self.piece;
        let mut expecting = if *continues_array {
            Element
        } else if *in_array {
            Array
        } else {
            Record
        };
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            (expecting, at) = match (expecting, byte) {
                _ if is_space(byte) => (expecting, at + 1),
                (Record | Element | ElementOrEnd, b'{') => {
                    (if expecting == Record { Record } else { CommaOrEnd }, self.add_record(&mut builder, at)?)
                }
                (Array, b'[') => (ElementOrEnd, at + 1),
                (ElementOrEnd | CommaOrEnd, b']') => (Array, at + 1),
                (CommaOrEnd, b',') => (Element, at + 1),
                (Record | Array, _) if bytes[at..].starts_with(BYTE_ORDER_MARK) => {
                    (expecting, at + BYTE_ORDER_MARK.len())
                }
                (CommaOrEnd, _) => return Err(self.malformed("expected `,` or `]`", at, at)),
                (Array, _) => return Err(self.malformed("unexpected text after the array of records", at, at)),
                _ => return Err(self.malformed("a record must be a JSON object", at, at)),
            };
            if builder.is_full(self.spread_rows) {
                emit(builder.finish()?)?;
            }
        }
        if *ending == Ending::TooLong || (*ending == Ending::EndOfInput && !matches!(expecting, Record | Array)) {
            return Err(self.cut_short(at.saturating_sub(1)));
        }
        Some(builder.finish()?).filter(|rows| rows.len > 0).map_or(Ok(()), emit)
    }

    /// Returns where the record ends.
    fn add_record(&self, builder: &mut ValueBuilder<'_>, start: usize) -> Result<usize> {
        let (mut parser, place) = (Jiter::new(&self.piece.bytes[start..]), builder.next_row());
        match add_value(&mut parser, Peek::Object, builder, place) {
            Ok(()) if parser.current_index() <= MAX_RECORD_BYTES => Ok(start + parser.current_index()),
            Ok(()) => Err(self.too_long(start)),
            Err(Failure::Value(error)) => Err(error.on_line(self.line_of(start + parser.current_index()))),
            Err(Failure::Syntax(error)) if is_end_of_input(&error) => Err(self.cut_short(start)),
            Err(Failure::Syntax(error)) => {
                Err(self.malformed(&error.error_type.to_string(), start, start + error.index))
            }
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
        let nearby = &bytes[at.saturating_sub(4).min(bytes.len())..(at + 4).min(bytes.len())];
        let problem = match problem {
            _ if nearby.contains(&0) => {
                "there is a zero byte, as in UTF-16 without a byte-order mark or in a file that is not text"
            }
            "invalid unicode code point" => "the text is not UTF-8",
            _ if matches!(bytes.get(at), Some(b'N' | b'I')) && at > record_start => {
                "NaN and Infinity are not JSON numbers"
            }
            other => other,
        };
        let (first, own) = (self.line_of(record_start), self.line_of(at));
        let place = if own == first { String::new() } else { format!(" (found on line {own})") };
        Error::input(format!("malformed JSON: {problem}{place}")).on_line(first)
    }
}

fn is_end_of_input(error: &JiterError) -> bool {
    use JsonErrorType::{EofWhileParsingList, EofWhileParsingObject, EofWhileParsingString, EofWhileParsingValue};
    matches!(
        error.error_type,
        JiterErrorType::JsonError(
            EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue
        )
    )
}

/// The builder limits the depth of this recursion.
fn add_value(parser: &mut Jiter<'_>, peek: Peek, builder: &mut ValueBuilder<'_>, place: Place) -> Result<(), Failure> {
    match peek {
        Peek::String => builder.scalar(place, Scalar::Text(parser.known_str()?.as_bytes()))?,
        Peek::True | Peek::False => builder.scalar(place, Scalar::Boolean(parser.known_bool(peek)?))?,
        Peek::Null => parser.known_null().map(|()| builder.null(place))??,
        Peek::Object => {
            let mut object = builder.object(place)?;
            let mut key = parser.known_object()?;
            while let Some(name) = key {
                let (place, peek) = (builder.field(&mut object, name)?, parser.peek()?);
                add_value(parser, peek, builder, place)?;
                key = parser.next_key()?;
            }
        }
        Peek::Array => {
            let array = builder.array(place)?;
            let mut next = parser.known_array()?;
            while let Some(peek) = next {
                let place = builder.element(&array);
                add_value(parser, peek, builder, place)?;
                next = parser.array_step()?;
            }
        }
        _ => add_number(parser.known_number_bytes(peek)?, builder, place)?,
    }
    Ok(())
}

/// From valid JSON. A number that no 64-bit type holds keeps its digits.
#[inline]
fn add_number(text: &[u8], builder: &mut ValueBuilder<'_>, place: Place) -> Result<()> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let is_integer = digits.iter().all(u8::is_ascii_digit);
    if is_integer && digits.len() <= SHORT_INTEGER {
        let magnitude = digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0'));
        return builder.scalar(place, Scalar::Integer(if digits.len() < text.len() { -magnitude } else { magnitude }));
    }
    let characters = str::from_utf8(text).unwrap_or_default();
    let scalar = if is_integer {
        let wide = || {
            decimal::parse(text, 0)
                .filter(|_| digits.len() <= MAX_DECIMAL_DIGITS)
                .map(|value| Scalar::Decimal(value, 0))
        };
        characters.parse().ok().map(Scalar::Integer).or_else(wide)
    } else {
        let is_zero = || {
            digits.iter().take_while(|byte| !byte.eq_ignore_ascii_case(&b'e')).all(|byte| matches!(byte, b'0' | b'.'))
        };
        characters
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite() && (*number != 0.0 || is_zero()))
            .map(Scalar::Double)
    };
    builder.scalar(place, scalar.unwrap_or(Scalar::Number(text)))
}
