//! What the tests share.

pub mod cases;
pub mod random;
pub mod values;

use std::sync::Arc;

use arrow_array::RecordBatch;
use serde_json::Value;
use yosegi::{MemorySource, ReadOptions, Scan, SchemalessWriter, WriteOptions, Writer, YosegiFile};

pub fn open(bytes: &[u8]) -> YosegiFile {
    YosegiFile::new(Arc::new(MemorySource::new("test.yosegi", bytes)))
}

pub fn open_with(bytes: &[u8], options: &[(&str, &str)]) -> YosegiFile {
    open(bytes).with_options(ReadOptions::from_pairs(options.iter().copied()).unwrap())
}

pub fn write_options(options: &[(&str, &str)]) -> WriteOptions {
    WriteOptions::from_pairs(options.iter().copied()).unwrap()
}

pub fn try_from_json(json: impl AsRef<[u8]>, options: &[(&str, &str)]) -> yosegi::Result<Vec<u8>> {
    let mut writer = SchemalessWriter::try_new(Vec::new(), write_options(options))?;
    writer.write_json("input.json", json.as_ref())?;
    writer.finish()
}

pub fn from_json(json: impl AsRef<[u8]>, options: &[(&str, &str)]) -> Vec<u8> {
    try_from_json(json, options).unwrap()
}

pub fn from_batches(batches: &[RecordBatch], options: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = Writer::try_new(Vec::new(), batches[0].schema(), write_options(options)).unwrap();
    batches.iter().for_each(|batch| writer.write(batch).unwrap());
    writer.finish().unwrap()
}

pub fn try_text(scan: Scan) -> yosegi::Result<String> {
    scan.json_lines()?.map(|lines| Ok(String::from_utf8(lines?.to_vec()).unwrap())).collect()
}

pub fn parse_lines(text: &str) -> Vec<Value> {
    let parse = |line| {
        let mut parser = serde_json::Deserializer::from_str(line);
        parser.disable_recursion_limit();
        parser.into_iter().next().unwrap().unwrap()
    };
    text.split_terminator('\n').map(parse).collect()
}

pub fn to_lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// The rows as they are stored.
pub fn stored_rows(scan: Scan) -> Vec<Value> {
    parse_lines(&try_text(scan).unwrap())
}

pub fn try_batch(scan: Scan) -> yosegi::Result<RecordBatch> {
    let reader = scan.batches()?;
    let schema = arrow_array::RecordBatchReader::schema(&reader);
    Ok(arrow_select::concat::concat_batches(&schema, &reader.collect::<Result<Vec<_>, _>>()?)?)
}

/// The rows as Arrow gives them.
pub fn arrow_rows(scan: Scan) -> Vec<Value> {
    scan.batches().unwrap().flat_map(|batch| values::rows_of(&batch.unwrap())).collect()
}

pub const COMPRESSORS: [&str; 10] =
    ["default", "gzip", "gz", "deflater", "bzip2", "lz4", "snappy", "snappy_2", "lzma", "zstd"];

/// Values of `spread.column.maker.setting` that between them fix every scalar encoding.
pub fn encoding_settings() -> Vec<String> {
    let choices = [
        ("ND3", "ND1", "ND2", "ND4", "ND7"),
        ("N3", "N1", "N2", "N4", "ND5"),
        ("RLE3", "N1", "ND2", "RLE4", "ND7"),
        ("N3", "ND1", "N2", "DRLE4", "ND5"),
    ];
    let setting = |(integer, float, double, string, boolean)| {
        serde_json::json!({
            "column_name": "root", "byte_maker_class": integer, "short_maker_class": integer, "integer_maker_class": integer,
            "long_maker_class": integer, "float_maker_class": float, "double_maker_class": double,
            "string_maker_class": string, "boolean_maker_class": boolean,
        })
        .to_string()
    };
    choices.map(setting).into()
}

/// Writer options that go through every compressor and encoding as `round` counts up, with small spreads and blocks.
pub fn varied_options(round: usize) -> Vec<(&'static str, String)> {
    let mut options = vec![("compression", COMPRESSORS[round % 10].to_owned()), ("block.size", "65536".into())];
    options.push(("record.writer.max.rows", [7, 64, 1000][round % 3].to_string()));
    options.extend(
        encoding_settings().get(round / 10 % 5).map(|setting| ("spread.column.maker.setting", setting.clone())),
    );
    options
}

pub fn borrowed<'a>(options: &'a [(&'static str, String)]) -> Vec<(&'static str, &'a str)> {
    options.iter().map(|(key, value)| (*key, value.as_str())).collect()
}

pub fn schema_of(fields: impl IntoIterator<Item = arrow_schema::Field>) -> arrow_schema::SchemaRef {
    Arc::new(arrow_schema::Schema::new(fields.into_iter().collect::<Vec<_>>()))
}
