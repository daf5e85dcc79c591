//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

use crate::format::Format;

/// Convert, print and look after Yosegi files: columnar storage that needs no schema
#[derive(Parser)]
#[command(name = "yosegi", version)]
#[command(after_help = "\
An input is a file, a directory, a glob or - for standard input.
The exit status is 0, 1 for a failure, or 2 for wrong usage.

Examples:
  yosegi convert events.jsonl events.yosegi
  yosegi cat events.yosegi --columns user.id,kind --limit 5
  yosegi inspect events.yosegi
  yosegi merge 'hours/*.yosegi' day.yosegi")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print rows as JSON Lines or as a table, each value as it is stored
    #[command(after_help = "\
Examples:
  yosegi cat events.yosegi | jq .user
  yosegi cat logs/ --columns user.id,items.sku --limit 100
  yosegi cat events.yosegi --format table
  yosegi cat secret.yosegi --keys keystore.json")]
    Cat(Cat),
    /// Print the schema under which all the files read
    #[command(after_help = "\
Examples:
  yosegi schema events.yosegi
  yosegi schema logs/ --format ddl --option yosegi.schema.conflicts=variant")]
    Schema(Schema),
    /// Convert among JSON Lines, JSON arrays, Parquet, Arrow IPC and Yosegi
    #[command(override_usage = "yosegi convert [OPTIONS] <INPUT>... <OUTPUT>")]
    #[command(after_help = "\
Formats go by extension: .jsonl .ndjson .json (each also with .gz), .parquet,
.arrow .feather .ipc, .arrows and .yosegi. For - the default is JSON Lines.

Examples:
  yosegi convert events.jsonl.gz events.yosegi
  yosegi convert 'logs/*.yosegi' logs.parquet
  yosegi convert old.yosegi new.yosegi --compression zstd
  producer | yosegi convert - events.yosegi --overwrite")]
    Convert(Convert),
    /// Show blocks, spreads and rows, and each column's types, size, nulls and bounds
    #[command(after_help = "\
Examples:
  yosegi inspect events.yosegi
  yosegi inspect events.yosegi --json | jq '.columns | max_by(.bytes)'")]
    Inspect(Inspect),
    /// Decode everything, and report damaged blocks and stored bounds that exclude values
    #[command(after_help = "\
The exit status is 1 if any file has either fault.

Examples:
  yosegi verify archive/
  yosegi verify 'logs/**/*.yosegi' | grep -v ': ok'")]
    Verify(Reading),
    /// Join Yosegi files by copying their chunks, without decoding them
    #[command(override_usage = "yosegi merge [OPTIONS] <INPUT>... <OUTPUT>")]
    #[command(after_help = "\
Examples:
  yosegi merge hours/ day.yosegi
  yosegi merge a.yosegi b.yosegi both.yosegi --option block.size=134217728")]
    Merge(Writing),
    /// Copy the sound rows of damaged files, and report the ranges that are lost
    #[command(override_usage = "yosegi salvage [OPTIONS] <INPUT>... <OUTPUT>")]
    #[command(after_help = "\
Examples:
  yosegi salvage damaged.yosegi rescued.yosegi")]
    Salvage(Writing),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "\
Examples:
  source <(yosegi completions bash)
  yosegi completions fish > ~/.config/fish/completions/yosegi.fish")]
    Completions { shell: clap_complete::Shell },
}

/// The flags that become reader and writer options.
#[derive(Args)]
pub struct Settings {
    /// A reader or writer option, with the same keys as in Spark; repeatable
    #[arg(long = "option", value_name = "KEY=VALUE")]
    pub options: Vec<String>,
    /// A key store for encrypted inputs, in JSON; $YOSEGI_KEYSTORE may hold one too
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub keys: Option<String>,
}

#[derive(Args)]
pub struct Reading {
    /// Yosegi files, directories or globs, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Writing {
    /// Files, directories or globs to read, and then the file to write; - is standard input or output
    #[arg(required = true, num_args = 1.., value_name = "INPUT... OUTPUT")]
    pub paths: Vec<PathBuf>,
    /// Replace the output if it exists
    #[arg(long, short = 'f', visible_alias = "force")]
    pub overwrite: bool,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Cat {
    #[command(flatten)]
    pub reading: Reading,
    /// Only these columns, such as id,user.name,`name.with.dots`
    #[arg(long, short, value_name = "PATHS")]
    pub columns: Vec<String>,
    /// Stop after this many rows [default for a table: 40]
    #[arg(long, short = 'n', value_name = "ROWS")]
    pub limit: Option<usize>,
    #[arg(long, value_enum, default_value_t = CatFormat::Jsonl)]
    pub format: CatFormat,
    /// The same as --format table
    #[arg(long, short, conflicts_with = "format")]
    pub table: bool,
    /// Cut a table's cells at this many characters
    #[arg(long, value_name = "WIDTH", default_value_t = 40, value_parser = clap::value_parser!(u32).range(1..))]
    pub cell_width: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum CatFormat {
    /// One JSON object per line
    #[value(alias = "json")]
    Jsonl,
    /// Aligned columns
    Table,
}

#[derive(Args)]
pub struct Schema {
    #[command(flatten)]
    pub reading: Reading,
    #[arg(long, value_enum, default_value_t = SchemaFormat::Tree)]
    pub format: SchemaFormat,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum SchemaFormat {
    /// A line per field, with its Arrow type
    Tree,
    /// A column list for Spark SQL
    Ddl,
    /// What Spark's StructType.fromJson takes
    Json,
}

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    pub reading: Reading,
    /// Print one JSON object per file
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Convert {
    #[command(flatten)]
    pub writing: Writing,
    /// The format of the inputs, whatever their extension
    #[arg(long, value_enum, value_name = "FORMAT")]
    pub from: Option<Format>,
    /// The format of the output, whatever its extension
    #[arg(long, value_enum, value_name = "FORMAT")]
    pub to: Option<Format>,
    /// Only these columns of Yosegi inputs, such as id,user.name
    #[arg(long, short, value_name = "PATHS")]
    pub columns: Vec<String>,
    /// Such as zstd, gzip, lz4, snappy or none [default: zstd, and none for Arrow]
    #[arg(long, value_name = "NAME")]
    pub compression: Option<String>,
}
