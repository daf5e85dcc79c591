//! Aligned columns of text.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::terminal::printable;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

/// `text` escaped, and cut to `width` terminal cells.
pub fn clipped(text: &str, width: usize) -> String {
    let text = printable(text);
    if text.width() <= width {
        return text.into_owned();
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used < width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// The lines of a table: headings, a rule, and the rows.
pub fn lines(headings: &[(&str, Align)], rows: &[Vec<String>]) -> Vec<String> {
    let names: Vec<String> = headings.iter().map(|(name, _)| (*name).to_owned()).collect();
    let width_of = |index: usize| rows.iter().chain([&names]).map(|row| printable(&row[index]).width()).max();
    let widths: Vec<usize> = (0..names.len()).map(|index| width_of(index).unwrap_or(0)).collect();
    let rule: Vec<String> = widths.iter().map(|&width| "─".repeat(width)).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).zip(headings).map(|((cell, width), (_, align))| {
            let cell = printable(cell);
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            if *align == Align::Right { format!("{padding}{cell}") } else { format!("{cell}{padding}") }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    [&names, &rule].into_iter().chain(rows).map(line).collect()
}
