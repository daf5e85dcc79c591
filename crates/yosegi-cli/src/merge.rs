//! `yosegi merge` and `yosegi salvage`.

use std::sync::Arc;

use anyhow::{Result, ensure};
use yosegi::{WriteOptions, YosegiFile};

use crate::{
    args::Writing,
    format::Format,
    input::Input,
    listing::Listing,
    options::Options,
    output::Output,
    progress::Progress,
    terminal::{self, counted},
    usage,
};

pub fn merge(args: &Writing) -> Result<()> {
    let (inputs, output, options) = prepare(args)?;
    let _progress = Progress::start(&inputs);
    yosegi::merge(inputs.iter().map(open), output, &options)?.commit()
}

pub fn salvage(args: &Writing) -> Result<()> {
    let (inputs, output, options) = prepare(args)?;
    let _progress = Progress::start(&inputs);
    let (output, report) = yosegi::salvage(inputs.iter().map(open), output, &options)?;
    for loss in &report.losses {
        terminal::message(format!("lost {} in block {}: {}", loss.describe_rows(), loss.block, loss.error));
    }
    ensure!(report.rows > 0 || report.losses.is_empty(), "no row could be saved");
    let kept = format!("kept {} in {}", counted(report.rows, "row"), output.name);
    output.commit()?;
    terminal::message(if report.losses.is_empty() { format!("{kept}; found no damage") } else { kept });
    Ok(())
}

fn prepare(args: &Writing) -> Result<(Vec<Input>, Output, WriteOptions)> {
    let ((arguments, path), options) = (args.inputs_and_output()?, Options::for_copying(&args.settings)?);
    if Format::of(path).is_some_and(|format| format != Format::Yosegi) {
        return Err(usage(format!("{}: this command writes Yosegi; convert writes other formats", path.display())));
    }
    let listing = Listing::new(arguments)?;
    listing.refuse_partitions()?;
    let inputs = listing.inputs(Format::Yosegi)?;
    let output = Output::create(path, args.overwrite, &inputs)?.refuse_terminal()?;
    Ok((inputs, output, options))
}

fn open(input: &Input) -> yosegi::Result<YosegiFile> {
    input.yosegi(&Arc::default())
}
