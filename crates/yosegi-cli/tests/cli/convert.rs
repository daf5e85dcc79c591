//! `yosegi convert`.

use std::{fs::File, io::Write, sync::Arc};

use arrow_array::{
    ArrayRef, BinaryArray, Date32Array, Decimal128Array, Int8Array, IntervalYearMonthArray, ListArray, RecordBatch,
    StringArray, TimestampMicrosecondArray, UInt64Array,
    builder::{Int32Builder, MapBuilder, StringBuilder},
    types::Int32Type,
};
use flate2::{Compression, write::GzEncoder};
use parquet::arrow::{ArrowWriter, arrow_reader::ParquetRecordBatchReader, arrow_writer::ArrowWriterOptions};
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_identical, numbered, to_lines};

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn messy_rows() -> Vec<Value> {
    let values = [json!([]), json!({}), json!(null), json!(1), json!(1.0), json!("é\n"), json!([{"a": [null, 2]}])];
    values.into_iter().map(|value| json!({"v": value})).chain([json!({})]).collect()
}

fn typed_batch() -> RecordBatch {
    let mut maps = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    maps.keys().append_value("k");
    maps.values().append_null();
    [true, true, false].into_iter().for_each(|is_valid| maps.append(is_valid).unwrap());
    let prices = Decimal128Array::from(vec![Some(1050), None, Some(-1)]).with_precision_and_scale(12, 2).unwrap();
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some(vec![Some(1), None]), Some(vec![]), None]);
    let columns: [(_, ArrayRef); 9] = [
        ("small", Arc::new(Int8Array::from(vec![-128, 0, 127]))),
        ("large", Arc::new(UInt64Array::from(vec![u64::MAX, 0, 1]))),
        ("price", Arc::new(prices)),
        ("day", Arc::new(Date32Array::from(vec![Some(19_000), Some(-1), None]))),
        ("at", Arc::new(TimestampMicrosecondArray::from(vec![1_500_000, 0, -1]).with_timezone("UTC"))),
        ("text", Arc::new(StringArray::from(vec![Some("東京"), Some(""), None]))),
        ("bytes", Arc::new(BinaryArray::from_vec(vec![b"\xff\0", b"", b"a"]))),
        ("list", Arc::new(lists)),
        ("map", Arc::new(maps.finish())),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

fn write_parquet(sandbox: &Sandbox, name: &str, batch: &RecordBatch, options: ArrowWriterOptions) {
    let file = File::create(sandbox.path(name)).unwrap();
    let mut writer = ArrowWriter::try_new_with_options(file, batch.schema(), options).unwrap();
    writer.write(batch).unwrap();
    writer.close().unwrap();
}

fn read_parquet(sandbox: &Sandbox, name: &str) -> RecordBatch {
    let file = File::open(sandbox.path(name)).unwrap();
    ParquetRecordBatchReader::try_new(file, usize::MAX).unwrap().next().unwrap().unwrap()
}

#[test]
fn json_comes_back_equal_through_each_form_of_json() {
    let sandbox = Sandbox::new();
    sandbox.store("a.yosegi", &messy_rows());
    for form in ["jsonl", "ndjson", "json", "jsonl.gz", "json.gz", "JSON"] {
        sandbox.run(&format!("convert a.yosegi b.{form}")).ok();
        sandbox.run(&format!("convert b.{form} c.yosegi --overwrite")).ok();
        assert_identical(&sandbox.run("cat c.yosegi").rows(), &messy_rows(), form);
    }
    assert_eq!(serde_json::from_slice::<Vec<Value>>(&sandbox.read("b.json")).unwrap(), messy_rows());
    assert!(sandbox.read("b.json.gz").starts_with(&[0x1f, 0x8b]));
}

#[test]
fn json_files_in_different_forms_join_in_order() {
    let (sandbox, rows) = (Sandbox::new(), numbered(0..10));
    let utf16 =
        format!("\u{FEFF}{}", to_lines(&rows[..2])).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    sandbox.write("in/0.jsonl", utf16);
    sandbox.write("in/1.json", serde_json::to_string_pretty(&rows[2..4]).unwrap());
    sandbox.write("in/2.jsonl", "");
    sandbox.write("in/3.jsonl", to_lines(&rows[4..6]).replace('\n', "\r\n\r\n").trim_end());
    sandbox.write("in/4.jsonl.gz", [&rows[6..8], &rows[8..]].map(|rows| gzipped(&to_lines(rows))).concat());
    sandbox.run("convert in out.yosegi").ok();
    assert_eq!(sandbox.run("cat out.yosegi").rows(), rows);
    assert_eq!(sandbox.run("inspect out.yosegi --json").json()["spreads"], 1, "small files share a spread");
}

#[test]
fn bad_json_is_an_error_with_its_file_and_line_and_leaves_no_output() {
    let (sandbox, good) = (Sandbox::new(), to_lines(&numbered(0..500)));
    sandbox.write("good.jsonl", &good);
    sandbox.write("bad.jsonl", format!("{good}{{\"id\": oops}}\n{good}"));
    sandbox.write("cut.jsonl.gz", &gzipped(&good)[..500]);
    for output in ["out.yosegi", "out.parquet"] {
        sandbox.run(&format!("convert good.jsonl bad.jsonl good.jsonl {output}")).exits(1, &["bad.jsonl: line 501"]);
        sandbox.run(&format!("convert cut.jsonl.gz {output}")).exits(1, &["cut.jsonl.gz"]);
    }
    assert_eq!(sandbox.names(), ["bad.jsonl", "cut.jsonl.gz", "good.jsonl"]);
}

#[test]
fn an_existing_file_is_replaced_only_on_request() {
    let sandbox = Sandbox::new();
    sandbox.store("a.yosegi", &numbered(0..1));
    sandbox.pipe("{}", "convert - a.yosegi").exits(1, &["a.yosegi", "--overwrite"]);
    assert_eq!(sandbox.run("cat a.yosegi").rows(), numbered(0..1));
    sandbox.store("a.yosegi --overwrite", &numbered(1..2));
    assert_eq!(sandbox.run("cat a.yosegi").rows(), numbered(1..2));
}

#[test]
fn a_device_or_a_pipe_is_written_in_place() {
    let sandbox = Sandbox::new();
    sandbox.store("a.yosegi", &numbered(0..3));
    assert_eq!(sandbox.run("convert a.yosegi /dev/stdout --to jsonl").rows(), numbered(0..3));
}

#[test]
fn types_survive_parquet_arrow_and_merging() {
    let (sandbox, batch) = (Sandbox::new(), typed_batch());
    write_parquet(&sandbox, "0.parquet", &batch, ArrowWriterOptions::new());
    let steps = ["0.parquet", "1.yosegi", "2.arrow", "3.yosegi", "4.arrows", "5.yosegi"];
    steps.windows(2).for_each(|pair| drop(sandbox.run(&format!("convert {} {}", pair[0], pair[1])).ok()));
    sandbox.run("merge 5.yosegi 6.yosegi").ok();
    sandbox.run("convert 6.yosegi 7.parquet").ok();
    assert_eq!(read_parquet(&sandbox, "7.parquet"), batch);
    let first = concat!(
        r#"{"small":-128,"large":18446744073709551615,"price":10.50,"day":"2022-01-08","at":"1970-01-01T00:00:01.500Z","#,
        r#""text":"東京","bytes":"/wA=","list":[1,null],"map":{"k":null}}"#
    );
    for command in ["cat 6.yosegi", "convert 0.parquet -"] {
        assert_eq!(sandbox.run(command).ok().text().lines().next(), Some(first), "{command}");
    }
}

#[test]
fn many_batches_keep_their_order_in_parquet() {
    let (sandbox, rows) = (Sandbox::new(), numbered(0..5000));
    sandbox.store("a.yosegi --option record.writer.max.rows=100", &rows);
    sandbox.run("convert a.yosegi b.parquet").ok();
    assert_eq!(sandbox.run("convert b.parquet -").rows(), rows);
}

#[test]
fn mixed_types_go_to_parquet_and_arrow_as_variant() {
    let rows = [json!({"v": 1, "e": {}}), json!({"v": "one", "e": {}}), json!({"v": {"a": [1.5, null]}, "e": {}})];
    let sandbox = Sandbox::new();
    for name in ["a.parquet", "a.arrow"] {
        sandbox.store(name, &rows);
        sandbox.run(&format!("convert {name} b.yosegi --overwrite")).ok();
        assert_identical(&sandbox.run("cat b.yosegi").rows(), &rows, name);
    }
}

#[test]
fn parquet_files_may_lack_columns_but_not_differ_in_type() {
    let sandbox = Sandbox::new();
    sandbox.store("a.parquet", &[json!({"x": 1})]);
    sandbox.store("b.parquet", &[json!({"y": "b"})]);
    sandbox.store("c.parquet", &[json!({"x": "c"})]);
    sandbox.run("convert a.parquet b.parquet ab.yosegi").ok();
    assert_eq!(sandbox.run("cat ab.yosegi").rows(), [json!({"x": 1, "y": null}), json!({"x": null, "y": "b"})]);
    sandbox.run("convert a.parquet c.parquet ac.yosegi").exits(1, &["\"x\"", "a.parquet", "c.parquet"]);
}

#[test]
fn a_parquet_interval_is_refused_rather_than_losing_its_months() {
    let (sandbox, months) = (Sandbox::new(), Arc::new(IntervalYearMonthArray::from(vec![14])) as ArrayRef);
    let batch = RecordBatch::try_from_iter([("term", months)]).unwrap();
    // As a writer that knows nothing of Arrow leaves it.
    write_parquet(&sandbox, "a.parquet", &batch, ArrowWriterOptions::new().with_skip_arrow_metadata(true));
    sandbox.run("convert a.parquet a.yosegi").exits(1, &["a.parquet", "term", "INTERVAL"]);
}

#[test]
fn the_compressor_is_the_one_asked_for() {
    let sandbox = Sandbox::new();
    for (flag, stored) in [("", "zstd"), ("--compression gzip", "gzip"), ("--option compression=lz4", "lz4")] {
        sandbox.store(&format!("a.yosegi --overwrite {flag}"), &numbered(0..1000));
        assert_eq!(sandbox.run("inspect a.yosegi --json").json()["columns"][1]["compressors"], json!([stored]));
    }
}
