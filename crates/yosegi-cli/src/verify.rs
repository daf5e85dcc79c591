//! `yosegi verify`.

use std::io;

use anyhow::{Result, ensure};
use yosegi::{Verification, WrongBounds};

use crate::{
    args::Reading,
    columns,
    format::Format,
    listing::Listing,
    options::Options,
    progress::{self, Progress},
    terminal::{self, counted},
};

pub fn run(args: &Reading) -> Result<()> {
    let options = Options::for_keys(&args.settings)?;
    let inputs = Listing::new(&args.files)?.inputs(Format::Yosegi)?;
    let (_progress, mut faulty) = (Progress::start(&inputs), Vec::new());
    for input in &inputs {
        let report = input.yosegi(&options).and_then(|file| yosegi::verify(&file));
        if !report.as_ref().is_ok_and(Verification::is_sound) {
            faulty.push(&input.name);
        }
        let lines = report.map_or_else(|error| vec![error.to_string()], |report| describe(&input.name, &report));
        match progress::suspended(|| terminal::write_lines(&mut io::stdout(), lines)) {
            // The exit status is the verdict, so the work goes on when nobody reads the lines.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            written => written?,
        }
    }
    let others = if faulty.len() > 1 { format!(" and {} more", faulty.len() - 1) } else { String::new() };
    ensure!(faulty.is_empty(), "{}{others} failed verification", faulty[0]);
    Ok(())
}

fn describe(name: &str, report: &Verification) -> Vec<String> {
    for key in &report.missing_keys {
        terminal::message(format!("warning: {name}: columns encrypted with the key {key:?} were not checked"));
    }
    let damage = report.damage.iter().map(ToString::to_string);
    let wrong_bounds = report.wrong_bounds.iter().map(|WrongBounds { block, path, in_chunk }| {
        let (place, column) = (if *in_chunk { "a chunk" } else { "the index" }, columns::display(path));
        format!("{name}: the bounds in {place} exclude values (column '{column}'); block {block}")
    });
    let rows = counted(report.rows, "row");
    let verdict = if !report.damage.is_empty() {
        format!("damaged; `yosegi salvage` can keep {rows}")
    } else if !report.wrong_bounds.is_empty() {
        format!("wrong bounds, by which Java can skip rows; `yosegi convert` rewrites all {rows} with true ones")
    } else {
        format!("ok, {rows}{}", if report.lacks_checksums { ", no checksums" } else { "" })
    };
    damage.chain(wrong_bounds).chain([format!("{name}: {verdict}")]).collect()
}
