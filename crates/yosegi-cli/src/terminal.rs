//! Text for people. Names, values and errors come from files, so none reaches the terminal unescaped.

use std::{
    borrow::Cow,
    fmt::Write as _,
    io::{self, Write},
};

fn is_unprintable(character: char) -> bool {
    let reorders_text = matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    character.is_control() || reorders_text
}

/// One line with its control characters escaped as in JSON, so that a line of JSON keeps its meaning.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '\n' => escaped.push_str("\\n"),
            '\r' => escaped.push_str("\\r"),
            '\t' => escaped.push_str("\\t"),
            _ if is_unprintable(character) => drop(write!(escaped, "\\u{:04x}", u32::from(character))),
            _ => escaped.push(character),
        }
    }
    escaped.into()
}

/// Writes one line to standard error, where a failure has nowhere to be reported.
pub fn message(text: impl AsRef<str>) {
    crate::progress::suspended(|| drop(writeln!(io::stderr(), "{}", printable(text.as_ref()))));
}

pub fn write_lines(out: &mut impl Write, lines: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
    let text: String = lines.into_iter().map(|line| format!("{}\n", printable(line.as_ref()))).collect();
    out.write_all(text.as_bytes())
}

pub fn write_json(out: &mut impl Write, value: &impl serde::Serialize) -> io::Result<()> {
    write_lines(out, serde_json::to_string_pretty(value)?.lines())
}

/// Such as "1 row" or "2,000 rows".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}
