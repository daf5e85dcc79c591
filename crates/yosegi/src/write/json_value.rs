//! One JSON value into columns.
//!
//! Punctuation, plain strings and short integers are most of any input, and are read here without a call. jiter reads
//! the other strings, numbers and literals.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::{
    builder::{Place, ValueBuilder},
    json_pieces::is_space,
};
use crate::{
    Error,
    column::{Scalar, decimal},
};

const MAX_DECIMAL_DIGITS: usize = 38;
/// Any integer of this many digits fits 64 bits.
const SHORT_INTEGER_DIGITS: usize = 18;

/// What went wrong at the parser's position.
pub(super) enum Failure {
    Syntax(Box<JiterErrorType>),
    Value(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Value(error)
    }
}

type Parsed<T> = Result<T, Failure>;

pub(super) struct ValueParser<'a> {
    bytes: &'a [u8],
    /// The same bytes, or none if they are not UTF-8, which leaves jiter to find the string at fault.
    text: &'a str,
    pub at: usize,
    unescaped: String,
    /// jiter's own room for unescaping.
    tape: Vec<u8>,
}

impl<'a> ValueParser<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let text = simdutf8::basic::from_utf8(bytes).unwrap_or_default();
        Self { bytes, text, at: 0, unescaped: String::new(), tape: Vec::new() }
    }

    #[inline(always)]
    pub fn add_value(&mut self, builder: &mut ValueBuilder<'_>, place: Place) -> Parsed<()> {
        match self.peek()? {
            b'"' => self.string(|text| builder.scalar(place, Scalar::Text(text.as_bytes()))),
            b'{' => self.add_object(builder, place),
            b'[' => self.add_array(builder, place),
            _ => match self.short_integer() {
                Some(number) => Ok(builder.scalar(place, Scalar::Integer(number))?),
                None => self.add_other_scalar(builder, place),
            },
        }
    }

    /// The builder limits the depth of this recursion.
    #[inline(never)]
    fn add_object(&mut self, builder: &mut ValueBuilder<'_>, place: Place) -> Parsed<()> {
        let (mut object, mut has_more) = (builder.object(place)?, self.open(b'}')?);
        while has_more {
            if self.peek()? != b'"' {
                return Err(syntax(JsonErrorType::KeyMustBeAString));
            }
            let place = self.string(|key| builder.field(&mut object, key))?;
            if !self.take(b':')? {
                return Err(syntax(JsonErrorType::ExpectedColon));
            }
            self.add_value(builder, place)?;
            has_more = self.step(b'}', || JsonErrorType::ExpectedObjectCommaOrEnd)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn add_array(&mut self, builder: &mut ValueBuilder<'_>, place: Place) -> Parsed<()> {
        let (array, mut has_more) = (builder.array(place)?, self.open(b']')?);
        while has_more {
            let place = builder.element(&array);
            self.add_value(builder, place)?;
            has_more = self.step(b']', || JsonErrorType::ExpectedListCommaOrEnd)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn add_other_scalar(&mut self, builder: &mut ValueBuilder<'_>, place: Place) -> Parsed<()> {
        let mut parser = Jiter::new(&self.bytes[self.at..]);
        let added = parser.peek().and_then(|peek| match peek {
            Peek::Null => parser.known_null().map(|()| builder.null(place)),
            Peek::True | Peek::False => parser.known_bool(peek).map(|is| builder.scalar(place, Scalar::Boolean(is))),
            _ => parser.known_number_bytes(peek).map(|text| builder.scalar(place, number(text))),
        });
        added.map_err(|error| self.move_to(error))??;
        self.at += parser.current_index();
        Ok(())
    }

    /// The next byte that is not a space.
    #[inline(always)]
    fn peek(&mut self) -> Parsed<u8> {
        while let Some(&byte) = self.bytes.get(self.at) {
            if byte > b' ' || !is_space(byte) {
                return Ok(byte);
            }
            self.at += 1;
        }
        Err(syntax(JsonErrorType::EofWhileParsingValue))
    }

    #[inline(always)]
    fn take(&mut self, wanted: u8) -> Parsed<bool> {
        let is_next = self.peek()? == wanted;
        if is_next {
            self.at += 1;
        }
        Ok(is_next)
    }

    /// Passes an opening bracket, and tells whether an item follows.
    #[inline(always)]
    fn open(&mut self, closing: u8) -> Parsed<bool> {
        self.at += 1;
        Ok(!self.take(closing)?)
    }

    /// Passes what follows an item, and tells whether there is another.
    #[inline(always)]
    fn step(&mut self, closing: u8, problem: impl FnOnce() -> JsonErrorType) -> Parsed<bool> {
        if self.take(b',')? {
            if self.peek()? == closing { Err(syntax(JsonErrorType::TrailingComma)) } else { Ok(true) }
        } else if self.take(closing)? {
            Ok(false)
        } else {
            Err(syntax(problem()))
        }
    }

    /// From the opening quote.
    #[inline(always)]
    fn string<T>(&mut self, take: impl FnOnce(&str) -> crate::Result<T>) -> Parsed<T> {
        let start = self.at + 1;
        let end =
            plain_length(&self.bytes[start..]).map(|length| start + length).filter(|&end| self.bytes[end] == b'"');
        let Some(text) = end.and_then(|end| self.text.get(start..end)) else {
            return self.other_string(take);
        };
        self.at = start + text.len() + 1;
        Ok(take(text)?)
    }

    #[inline(never)]
    fn other_string<T>(&mut self, take: impl FnOnce(&str) -> crate::Result<T>) -> Parsed<T> {
        if let Some(end) = self.unescape_common() {
            self.at = end;
            return Ok(take(&self.unescaped)?);
        }
        let mut parser = Jiter::with_tape(&self.bytes[self.at..], std::mem::take(&mut self.tape));
        let taken = take(parser.known_str().map_err(|error| self.move_to(error))?)?;
        self.at += parser.current_index();
        self.tape = parser.into_tape();
        Ok(taken)
    }

    /// Where a string with only the commonest escapes ends. jiter would spend most of its time checking UTF-8 again.
    fn unescape_common(&mut self) -> Option<usize> {
        let mut at = self.at + 1;
        self.unescaped.clear();
        loop {
            let end = at + plain_length(&self.bytes[at..])?;
            self.unescaped.push_str(self.text.get(at..end)?);
            self.unescaped.push(match self.bytes[end..] {
                [b'"', ..] => return Some(end + 1),
                [b'\\', itself @ (b'"' | b'\\' | b'/'), ..] => itself.into(),
                [b'\\', b'n', ..] => '\n',
                [b'\\', b'r', ..] => '\r',
                [b'\\', b't', ..] => '\t',
                _ => return None,
            });
            at = end + 2;
        }
    }

    #[inline(always)]
    fn short_integer(&mut self) -> Option<i64> {
        let is_negative = self.bytes[self.at] == b'-';
        let start = self.at + usize::from(is_negative);
        let (mut end, mut magnitude) = (start, 0i64);
        while let Some(digit @ b'0'..=b'9') = self.bytes.get(end) {
            (end, magnitude) = (end + 1, magnitude.wrapping_mul(10).wrapping_add((digit - b'0').into()));
        }
        let digits = end - start;
        let is_short = digits == 1 || ((2..=SHORT_INTEGER_DIGITS).contains(&digits) && self.bytes[start] != b'0');
        if !is_short || matches!(self.bytes.get(end), Some(b'.' | b'e' | b'E')) {
            return None;
        }
        self.at = end;
        Some(if is_negative { -magnitude } else { magnitude })
    }

    #[cold]
    fn move_to(&mut self, error: JiterError) -> Failure {
        self.at += error.index;
        Failure::Syntax(error.error_type.into())
    }
}

#[cold]
fn syntax(problem: JsonErrorType) -> Failure {
    Failure::Syntax(JiterErrorType::JsonError(problem).into())
}

/// The bytes before the first quote, backslash or control character. The last few bytes are not searched.
#[inline(always)]
fn plain_length(bytes: &[u8]) -> Option<usize> {
    const EACH_BYTE: u64 = u64::MAX / 0xFF;
    // A borrow can mark a byte wrongly only after one that is rightly marked.
    let below = |word: u64, limit: u8| word.wrapping_sub(EACH_BYTE * u64::from(limit)) & !word & (EACH_BYTE << 7);
    let equal = |word: u64, byte: u8| below(word ^ (EACH_BYTE * u64::from(byte)), 1);
    for (index, eight) in bytes.as_chunks::<8>().0.iter().enumerate() {
        let word = u64::from_le_bytes(*eight);
        let marks = equal(word, b'"') | equal(word, b'\\') | below(word, b' ');
        if marks != 0 {
            return Some(8 * index + marks.trailing_zeros() as usize / 8);
        }
    }
    None
}

/// From valid JSON. A number that no 64-bit type holds keeps its digits.
fn number(text: &[u8]) -> Scalar<'_> {
    let (digits, characters) = (text.strip_prefix(b"-").unwrap_or(text), str::from_utf8(text).unwrap_or_default());
    let scalar = if digits.iter().all(u8::is_ascii_digit) {
        let wide = || decimal::parse(text, 0).filter(|_| digits.len() <= MAX_DECIMAL_DIGITS);
        characters.parse().ok().map(Scalar::Integer).or_else(|| wide().map(|value| Scalar::Decimal(value, 0)))
    } else {
        let is_zero = || {
            digits.iter().take_while(|byte| !byte.eq_ignore_ascii_case(&b'e')).all(|byte| matches!(byte, b'0' | b'.'))
        };
        let is_in_range = |number: &f64| number.is_finite() && (*number != 0.0 || is_zero());
        characters.parse().ok().filter(is_in_range).map(Scalar::Double)
    };
    scalar.unwrap_or(Scalar::Number(text))
}
