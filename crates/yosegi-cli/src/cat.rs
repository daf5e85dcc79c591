//! `yosegi cat`.

use std::{io::Write, sync::Arc};

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use serde_json::value::RawValue;
use yosegi::ReadOptions;

use crate::{
    args::{Cat, CatFormat},
    columns::{self, ColumnPath},
    format::Format,
    input::{Input, warn_of_hidden_columns},
    listing::Listing,
    options::Options,
    output::Output,
    table::{self, Align},
    terminal,
};

const DEFAULT_TABLE_ROWS: usize = 40;
/// A longer table starts again with its own headings and widths, so that memory stays bounded.
const ROWS_PER_PAGE: usize = 1000;

type Row = IndexMap<String, Box<RawValue>>;

pub fn run(args: &Cat) -> Result<()> {
    let paths = columns::parse(&args.columns)?;
    let options = Options::for_reading(&args.reading.settings, &paths)?;
    let listing = Listing::new(&args.reading.files)?;
    listing.warn_of_partitions();
    let inputs = listing.inputs(Format::Yosegi)?;
    columns::check_present(&paths, &inputs, &options)?;
    let (rows, mut out) = (StoredRows { inputs: &inputs, options: &options, paths: &paths }, Output::stdout()?);
    if args.table || args.format == CatFormat::Table {
        print_table(&rows, args, &mut out)
    } else {
        rows.for_each_lines(args.limit, |lines| Ok(out.write_all(lines)?))
    }
}

/// The rows of Yosegi files, each value as it is stored.
pub struct StoredRows<'a> {
    pub inputs: &'a [Input],
    pub options: &'a Arc<ReadOptions>,
    /// The columns that were asked for by name, which `options` already selects.
    pub paths: &'a [ColumnPath],
}

impl StoredRows<'_> {
    /// Gives `take` many whole lines of JSON at a time.
    pub fn for_each_lines(&self, mut limit: Option<usize>, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        for input in self.inputs {
            let file = input.yosegi(self.options)?;
            if self.paths.is_empty() {
                warn_of_hidden_columns(&file)?;
            }
            for lines in limit.into_iter().fold(file.scan(), yosegi::Scan::with_limit).json_lines()? {
                let lines = lines?;
                limit = limit.map(|rows| rows - lines.iter().filter(|&&byte| byte == b'\n').count());
                take(&lines)?;
            }
            if limit == Some(0) {
                break;
            }
        }
        Ok(())
    }
}

fn print_table(rows: &StoredRows<'_>, args: &Cat, out: &mut Output) -> Result<()> {
    let mut page: Vec<Row> = Vec::new();
    let mut print = |page: &[Row]| terminal::write_lines(out, page_lines(page, rows.paths, args.cell_width as usize));
    // One row more than the default shows whether there are others.
    rows.for_each_lines(args.limit.or(Some(DEFAULT_TABLE_ROWS + 1)), |lines| {
        for row in serde_json::Deserializer::from_slice(lines).into_iter() {
            if page.len() == ROWS_PER_PAGE {
                print(&std::mem::take(&mut page))?;
            }
            page.push(row?);
        }
        Ok(())
    })?;
    if args.limit.is_none() && page.len() > DEFAULT_TABLE_ROWS {
        print(&page[..DEFAULT_TABLE_ROWS])?;
        terminal::message(format!("note: these are the first {DEFAULT_TABLE_ROWS} rows; --limit shows more"));
    } else if !page.is_empty() {
        print(&page)?;
    }
    Ok(())
}

fn page_lines(rows: &[Row], paths: &[ColumnPath], cell_width: usize) -> Vec<String> {
    let asked_for = paths.iter().filter_map(|path| path.first());
    let names: IndexSet<&String> = asked_for.chain(rows.iter().flat_map(Row::keys)).collect();
    let is_number = |value: &RawValue| value.get().starts_with(|first: char| first == '-' || first.is_ascii_digit());
    let align = |name: &String| {
        let mut values = rows.iter().filter_map(|row| row.get(name)).filter(|value| value.get() != "null");
        if values.all(|value| is_number(value)) { Align::Right } else { Align::Left }
    };
    let cell = |value: &RawValue| {
        let text = serde_json::from_str::<String>(value.get());
        table::clipped(text.as_deref().unwrap_or(value.get()), cell_width)
    };
    let cells = |row: &Row| names.iter().map(|&name| row.get(name).map_or_else(String::new, |v| cell(v))).collect();
    let headings: Vec<_> = names.iter().map(|name| (name.as_str(), align(name))).collect();
    table::lines(&headings, &rows.iter().map(cells).collect::<Vec<_>>())
}
