//! `yosegi inspect`.

use anyhow::Result;
use indexmap::IndexSet;
use indicatif::{HumanBytes, HumanCount};
use serde_json::Value;
use yosegi::{ColumnFacts, Inspection};

use crate::{
    args::Inspect,
    columns::display_name,
    format::Format,
    input::warn_of_hidden_columns,
    listing::Listing,
    options::Options,
    output::Output,
    table::{
        self,
        Align::{Left, Right},
    },
    terminal::{self, counted},
};

const BAR_WIDTH: usize = 10;
const BOUND_WIDTH: usize = 20;
const NAME_WIDTH: usize = 48;
/// The JSON form lists them all.
const MOST_BLOCKS_SHOWN: usize = 20;

pub fn run(args: &Inspect) -> Result<()> {
    let (options, mut out) = (Options::for_keys(&args.reading.settings)?, Output::stdout()?);
    for (index, input) in Listing::new(&args.reading.files)?.inputs(Format::Yosegi)?.iter().enumerate() {
        let file = input.yosegi(&options)?;
        warn_of_hidden_columns(&file)?;
        let report = yosegi::inspect(&file)?;
        if args.json {
            terminal::write_json(&mut out, &report)?;
        } else {
            let sections = [overview(&report), block_table(&report), column_table(&report)];
            terminal::write_lines(
                &mut out,
                (index > 0).then(String::new).into_iter().chain(sections.join(&String::new())),
            )?;
        }
    }
    Ok(())
}

fn overview(report: &Inspection) -> Vec<String> {
    let counts = [
        counted(report.rows, "row"),
        counted(report.blocks.len() as u64, "block"),
        counted(report.spreads as u64, "spread"),
        counted(report.columns.len() as u64, "stored column"),
        HumanBytes(report.bytes).to_string(),
    ];
    let compressors: IndexSet<_> = report.columns.iter().flat_map(|column| &column.compressors).collect();
    let compressors: Vec<_> = compressors.into_iter().copied().filter(|&name| name != "default").collect();
    let traits = [
        format!("block size {}", HumanBytes(report.block_size)),
        if compressors.is_empty() { "uncompressed".into() } else { compressors.join(" and ") },
        if report.checksums { "checksums" } else { "no checksums" }.into(),
    ];
    let encrypted = if report.encrypted { ", encrypted layout" } else { "" };
    vec![report.file.clone(), counts.join(", "), format!("{}{encrypted}", traits.join(", "))]
}

fn block_table(report: &Inspection) -> Vec<String> {
    let rows = report.blocks.iter().enumerate().take(MOST_BLOCKS_SHOWN).map(|(ordinal, block)| {
        let rows: usize = block.spread_rows.iter().sum();
        let counts = [ordinal as u64, block.offset, block.spread_rows.len() as u64, rows as u64];
        counts.iter().map(|&count| HumanCount(count).to_string()).chain([HumanBytes(block.bytes).to_string()]).collect()
    });
    let headings = ["block", "offset", "spreads", "rows", "size"].map(|heading| (heading, Right));
    let mut lines = table::lines(&headings, &rows.collect::<Vec<_>>());
    if report.blocks.len() > MOST_BLOCKS_SHOWN {
        lines.push(format!("and {} more, which --json lists", report.blocks.len() - MOST_BLOCKS_SHOWN));
    }
    lines
}

fn column_table(report: &Inspection) -> Vec<String> {
    let largest = report.columns.iter().map(|column| column.bytes).max().unwrap_or(0).max(1);
    let row = |column: &ColumnFacts| {
        let name = column.path.last().map(|name| table::clipped(&display_name(name), NAME_WIDTH)).unwrap_or_default();
        vec![
            format!("{}{name}", "  ".repeat(column.path.len() - 1)),
            column.types.join(" "),
            column.encodings.join(" "),
            HumanBytes(column.bytes).to_string(),
            format!("{:.1}%", 100.0 * column.share),
            bar(column.bytes as f64 / largest as f64),
            column.nulls.map(|nulls| HumanCount(nulls).to_string()).unwrap_or_default(),
            bound(column.min.as_ref()),
            bound(column.max.as_ref()),
        ]
    };
    let names = ["column", "types", "encodings", "size", "share", "", "nulls", "min", "max"];
    let headings = names.map(|name| (name, if matches!(name, "size" | "share" | "nulls") { Right } else { Left }));
    table::lines(&headings, &report.columns.iter().map(row).collect::<Vec<_>>())
}

fn bar(fraction: f64) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (fraction * (8 * BAR_WIDTH) as f64).round() as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

fn bound(value: Option<&Value>) -> String {
    let text = value.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    table::clipped(&text.unwrap_or_default(), BOUND_WIDTH)
}
