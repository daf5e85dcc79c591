//! Columns as JSON text, each value as it is stored.

use std::io::Write;

use arrow_array::BinaryArray;
use arrow_buffer::Buffer;
use base64::Engine;

use super::{Pieces, Rendered, put};
use crate::{
    Result,
    column::{
        BlobBuilder, Body, Column, ENTRY_KEY, ENTRY_VALUE, List, Member, Object, Part, Presence, Scalar, blobs_from,
    },
    limits,
};

const NULL: &[u8] = b"null";
const DELETE: u8 = 0x7F;
/// The first byte of U+0080 to U+00BF.
const C1_LEAD: u8 = 0xC2;

/// The JSON of each value. Empties that may stand for an absent value count as absent.
pub(crate) fn render(column: &Column) -> Result<Rendered> {
    render_column(&column.without_empties())
}

/// One line for each row of a spread.
pub(crate) fn render_lines(rows: &Column) -> Result<Buffer> {
    let Some(Part { present, body: Body::Object(root), .. }) = rows.parts.first() else { return Ok(Buffer::default()) };
    let cleaned = |member: &Member| Member::new(member.name.clone(), member.column.without_empties());
    let root = Object { fields: root.fields.iter().map(cleaned).collect(), typed: root.typed };
    Ok(render_objects(present, &root, b"}\n")?.values().clone())
}

fn render_column(column: &Column) -> Result<Rendered> {
    let render_part = |Part { present, body, .. }: &Part| match body {
        Body::Null => Ok(Pieces::repeated(present, NULL)),
        Body::Leaf(leaf) => Pieces::of_leaf(present, leaf, write_scalar),
        Body::List(list) => Ok(Pieces::new(present, render_lists(present.count(), list)?)),
        Body::Object(object) => Ok(Pieces::new(present, render_objects(present, object, b"}")?)),
    };
    Ok(Rendered { len: column.len, parts: column.parts.iter().map(render_part).collect::<Result<_>>()? })
}

/// Entries with string keys become an object, and other entries an array of pairs.
fn render_lists(count: usize, list: &List) -> Result<BinaryArray> {
    let keys = if list.entries { Some(list.items.field(ENTRY_KEY)?) } else { None };
    let keys = keys.as_ref().and_then(Column::texts);
    let items =
        if keys.is_some() { render_column(&list.items.field(ENTRY_VALUE)?)? } else { render_column(&list.items)? };
    let (items, brackets) = (items.by_slot(NULL), if keys.is_some() { b"{}" } else { b"[]" });
    let lengths = items.iter().chain(keys.iter().flatten()).map(|bytes| bytes.len() + 3);
    let mut lists = BlobBuilder::with_capacity(lengths.sum::<usize>() + 2 * count)?;
    for rank in 0..count {
        lists.data.push(brackets[0]);
        for (position, item) in list.range(rank).enumerate() {
            if position > 0 {
                lists.data.push(b',');
            }
            if let Some(keys) = &keys {
                write_string(keys[item], &mut lists.data);
                lists.data.push(b':');
            }
            lists.data.extend_from_slice(items[item]);
        }
        lists.data.push(brackets[1]);
        lists.end_value();
    }
    lists.finish()
}

fn render_objects(present: &Presence, object: &Object, closing: &[u8]) -> Result<BinaryArray> {
    let mut fields = Vec::with_capacity(object.fields.len());
    // Holds each object's size, and then where its next field goes.
    let mut positions = vec![0; present.len()];
    for Member { name, column, .. } in &object.fields {
        let mut label = vec![b','];
        write_string(name.as_bytes(), &mut label);
        label.push(b':');
        let mut values = render_column(&column.restrict(present)?).map_err(|error| error.in_column(name))?;
        if object.typed {
            values.parts.push(Pieces::repeated(&present.intersect(&column.occupied().complement()), NULL));
        }
        values.for_each(|slot, bytes| positions[slot] += label.len() + bytes.len());
        fields.push((label, values));
    }
    let (mut offsets, mut total) = (vec![0], 0);
    present.for_each(|_, slot| {
        // The first comma becomes the opening brace.
        total += std::mem::replace(&mut positions[slot], total).max(1) + closing.len();
        offsets.push(total as i32);
    });
    let mut text = limits::zeroed(total)?;
    for (label, values) in &fields {
        values.for_each(|slot, bytes| {
            let at = &mut positions[slot];
            put(&mut text, at, label);
            put(&mut text, at, bytes);
        });
    }
    for ends in offsets.windows(2) {
        text[ends[0] as usize] = b'{';
        put(&mut text, &mut (ends[1] as usize - closing.len()), closing);
    }
    Ok(blobs_from(offsets, Buffer::from_vec(text)))
}

fn write_scalar(scalar: Scalar<'_>, out: &mut Vec<u8>) {
    match scalar {
        Scalar::Float(value) if value.is_finite() => {
            out.extend_from_slice(ryu::Buffer::new().format_finite(value).as_bytes())
        }
        Scalar::Double(value) if value.is_finite() => {
            out.extend_from_slice(ryu::Buffer::new().format_finite(value).as_bytes())
        }
        Scalar::Boolean(_) | Scalar::Integer(_) | Scalar::Decimal(..) => scalar.write_text(out),
        Scalar::Number(text) if text.iter().all(|byte| b"+-.eE0123456789".contains(byte)) => {
            out.extend_from_slice(text)
        }
        Scalar::Text(text) | Scalar::Number(text) => write_string(text, out),
        Scalar::Bytes(bytes) => write_string(base64::engine::general_purpose::STANDARD.encode(bytes).as_bytes(), out),
        _ => {
            out.push(b'"');
            scalar.write_text(out);
            out.push(b'"');
        }
    }
}

/// Escapes every control character, DEL and the C1 range too, because the text may reach a terminal.
fn write_string(bytes: &[u8], out: &mut Vec<u8>) {
    let (suspect, high_bits) = bytes
        .iter()
        .fold((false, 0), |(suspect, high_bits), &byte| (suspect | may_need_escape(byte), high_bits | byte));
    out.push(b'"');
    if !high_bits.is_ascii() && simdutf8::basic::from_utf8(bytes).is_err() {
        write_escaped(String::from_utf8_lossy(bytes).as_bytes(), out);
    } else if suspect {
        write_escaped(bytes, out);
    } else {
        out.extend_from_slice(bytes);
    }
    out.push(b'"');
}

#[inline]
fn may_need_escape(byte: u8) -> bool {
    (byte < b' ') | (byte == b'"') | (byte == b'\\') | (byte == DELETE) | (byte == C1_LEAD)
}

/// From valid UTF-8.
fn write_escaped(mut text: &[u8], out: &mut Vec<u8>) {
    loop {
        let is_plain = |run: &&[u8; 16]| !run.iter().fold(false, |any, &byte| any | may_need_escape(byte));
        let skipped = 16 * text.as_chunks().0.iter().take_while(is_plain).count();
        let plain = skipped + text[skipped..].iter().take_while(|&&byte| !may_need_escape(byte)).count();
        out.extend_from_slice(&text[..plain]);
        // The second byte of such a character is also its number.
        let (character, length) = match text[plain..] {
            [] => return,
            [C1_LEAD, second, ..] => (char::from(second), 2),
            [only, ..] => (char::from(only), 1),
        };
        match character {
            '"' | '\\' => out.extend_from_slice(&[b'\\', character as u8]),
            '\n' => out.extend_from_slice(b"\\n"),
            '\r' => out.extend_from_slice(b"\\r"),
            '\t' => out.extend_from_slice(b"\\t"),
            _ if character.is_control() => drop(write!(out, "\\u{:04x}", u32::from(character))),
            _ => out.extend_from_slice(&text[plain..plain + length]),
        }
        text = &text[plain + length..];
    }
}
