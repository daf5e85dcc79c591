//! `yosegi convert`. JSON and Yosegi values keep their own types where the output allows; the rest goes through Arrow.

mod arrow_input;
mod arrow_output;
mod json_output;
mod parquet_output;
mod retype;

use std::{io::Write, path::Path, sync::Arc};

use anyhow::{Context, Result};
use arrow_array::RecordBatch;
use arrow_input::{ArrowInput, CommonSchema};
use arrow_output::{BatchFormat, BatchWriter};
use json_output::JsonOutput;
use yosegi::{ReadOptions, SchemalessWriter, WriteOptions};

use crate::{
    args::Convert,
    cat::StoredRows,
    columns,
    format::{Format, is_gzipped},
    input::{Input, summary_of, warn_of_hidden_columns},
    listing::Listing,
    options::{COMPRESSION, Options},
    output::Output,
    progress::Progress,
    terminal, usage,
};

enum Target {
    Json { as_array: bool, gzipped: bool },
    Batches(BatchFormat),
}

pub fn run(args: &Convert) -> Result<()> {
    let (arguments, path) = args.writing.inputs_and_output()?;
    let (mut options, paths) = (Options::new(&args.writing.settings)?, columns::parse(&args.columns)?);
    args.compression.iter().for_each(|name| options.set(COMPRESSION, name));
    let listing = Listing::new(arguments)?;
    listing.refuse_partitions()?;
    let from = args.from.map_or_else(|| listing.format(), Ok)?.reader();
    if from != Format::Yosegi && !paths.is_empty() {
        return Err(usage("--columns applies to Yosegi inputs only"));
    }
    let reader = if from == Format::Yosegi { options.reader(&paths)? } else { Arc::default() };
    let target = Target::new(args.to, path, &mut options)?;
    options.finish()?;
    let inputs = listing.inputs(from)?;
    columns::check_present(&paths, &inputs, &reader)?;

    let mut output = Output::create(path, args.writing.overwrite, &inputs)?;
    if !matches!(target, Target::Json { .. }) {
        output = output.refuse_terminal()?;
    }
    let _progress = (!output.is_terminal()).then(|| Progress::start(&inputs));
    match from {
        Format::Yosegi => {
            from_yosegi(&StoredRows { inputs: &inputs, options: &reader, paths: &paths }, target, &mut output)
        }
        Format::Jsonl | Format::Json => from_json(&inputs, target, &mut output),
        _ => from_arrow(&inputs, from, target, &mut output),
    }?;
    output.commit()
}

impl Target {
    fn new(format: Option<Format>, path: &Path, options: &mut Options) -> Result<Self> {
        let format = format.or_else(|| Format::of(path)).or((path == Path::new("-")).then_some(Format::Jsonl));
        let format = format.ok_or_else(|| usage(format!("{}: name its format with --to", path.display())))?;
        if format.is_json() {
            Ok(Self::Json { as_array: format == Format::Json, gzipped: is_gzipped(path) })
        } else if is_gzipped(path) {
            Err(usage(format!("{}: only JSON is gzipped as a whole; see --compression", path.display())))
        } else {
            BatchFormat::new(format, options).map(Self::Batches)
        }
    }
}

fn from_json(inputs: &[Input], target: Target, output: &mut Output) -> Result<()> {
    if let Target::Batches(BatchFormat::Yosegi(options)) = target {
        return ingest(inputs, options, output);
    }
    // A schema is known only after the last record, so the records wait in columns.
    let mut scratch = output.scratch_file().context("cannot create a temporary file")?;
    ingest(inputs, WriteOptions::default(), &mut scratch)?;
    let staged = [Input::of_file(inputs.iter().map(|input| &*input.name).collect::<Vec<_>>().join(", "), scratch)];
    let _progress = (!output.is_terminal()).then(|| Progress::start(&staged));
    from_yosegi(&StoredRows { inputs: &staged, options: &Arc::<ReadOptions>::default(), paths: &[] }, target, output)
}

fn ingest(inputs: &[Input], options: WriteOptions, sink: impl Write) -> Result<()> {
    let mut writer = SchemalessWriter::try_new(sink, options)?;
    writer.write_json_inputs(inputs.iter().map(|input| Ok((&*input.name, input.unzipped()?))))?;
    writer.finish()?;
    Ok(())
}

fn from_yosegi(rows: &StoredRows<'_>, target: Target, output: &mut Output) -> Result<()> {
    let format = match target {
        Target::Json { as_array, gzipped } => {
            let mut json = JsonOutput::new(output, as_array, gzipped);
            rows.for_each_lines(None, |lines| Ok(json.write_lines(lines)?))?;
            return Ok(json.finish()?);
        }
        Target::Batches(format) => format,
    };
    let open = |input: &Input| {
        let file = input.yosegi(rows.options)?;
        if rows.paths.is_empty() {
            warn_of_hidden_columns(&file)?;
        }
        if file.is_encrypted()? {
            terminal::message(format!("warning: {}: the output is not encrypted", input.name));
        }
        anyhow::Ok(file)
    };
    let summary = summary_of(rows.inputs, rows.options)?;
    if let BatchFormat::Yosegi(options) = &format
        && !summary.has_recorded_schema()
    {
        let mut writer = SchemalessWriter::try_new(output, options.clone())?;
        rows.inputs.iter().try_for_each(|input| anyhow::Ok(writer.write_stored(open(input)?.scan())?))?;
        return Ok(writer.finish().map(drop)?);
    }
    let schema = format.schema_to_request(summary.resolve(rows.options)?);
    let mut writer = BatchWriter::new(format, &schema, output)?;
    for input in rows.inputs {
        let mut batches = open(input)?.scan().with_schema(schema.clone()).batches()?;
        while let Some(batch) = batches.next_batch()? {
            writer.write(&batch)?;
        }
    }
    writer.finish()
}

fn from_arrow(inputs: &[Input], from: Format, target: Target, output: &mut Output) -> Result<()> {
    let for_each_batch = |take: &mut dyn FnMut(&RecordBatch) -> Result<()>| {
        inputs.iter().try_for_each(|input| ArrowInput::open(input, from)?.try_for_each(|batch| take(&batch?)))
    };
    match target {
        Target::Json { as_array, gzipped } => {
            let mut json = JsonOutput::new(output, as_array, gzipped);
            for_each_batch(&mut |batch| Ok(json.write_lines(&yosegi::json_lines(batch)?)?))?;
            Ok(json.finish()?)
        }
        Target::Batches(format) => {
            let common = CommonSchema::of(inputs, from)?;
            let mut writer = BatchWriter::new(format, &common.schema, output)?;
            for_each_batch(&mut |batch| writer.write(&common.conform(batch)?))?;
            writer.finish()
        }
    }
}
