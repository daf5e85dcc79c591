//! The Java library reads what we write. It is not on Maven Central, so this runs only on request: see CONTRIBUTING.md.

use std::{fs, process::Command, sync::Arc};

use arrow_array::{
    ArrayRef, Date32Array, Decimal128Array, RecordBatch, TimestampMicrosecondArray,
    builder::{Int32Builder, MapBuilder, StringBuilder},
};
use serde_json::{Value, json};
use yosegi::SchemalessWriter;

use crate::support::{
    borrowed,
    cases::{self, Case},
    from_batches, from_json, open, parse_lines, random, to_lines,
    values::{same_after_widening, without_empties},
    varied_options, write_options,
};

struct Sample {
    name: String,
    bytes: Vec<u8>,
    expected: Vec<Value>,
}

fn rewritten_corpus() -> Vec<Sample> {
    let mut samples = Vec::new();
    for (round, case) in cases::suites(&["core", "public", "legacy"]).iter().enumerate() {
        let varied =
            [varied_options(round), vec![("block.size", "4000000".into()), ("record.writer.max.rows", "1000".into())]]
                .concat();
        for (form, options) in [("default", Vec::new()), ("varied", varied)] {
            let mut writer = SchemalessWriter::try_new(Vec::new(), write_options(&borrowed(&options))).unwrap();
            writer.write_stored(case.file().scan()).unwrap();
            samples.push(Sample {
                name: format!("{}-{round}-{form}", case.name),
                bytes: writer.finish().unwrap(),
                expected: case.expected(),
            });
        }
    }
    samples
}

/// Chunks from every version of the Java library, copied beside ours: each case alone, and all in one file.
fn merged_corpus() -> Vec<Sample> {
    let merged = |name: String, cases: &[Case], options: &[(&str, &str)]| {
        let own = open(&from_json(r#"{"ours":[1,"x"]}"#, &[]));
        let files = cases.iter().map(Case::file).chain([own]).map(Ok);
        let expected = cases.iter().flat_map(Case::expected).chain([json!({"ours": [1, "x"]})]).collect();
        Sample { name, bytes: yosegi::merge(files, Vec::new(), &write_options(options)).unwrap(), expected }
    };
    // Copying chunks cannot mend those that Java's own reader fails on, or whose own bounds are wrong.
    let mut cases = cases::suites(&["core", "public", "legacy"]);
    cases.retain(|case| case.entry["java_reader_bug"].is_null() && case.name != "string_lone_surrogate");
    let alone =
        cases.chunks(1).enumerate().map(|(index, case)| merged(format!("{}-{index}-merged", case[0].name), case, &[]));
    alone.chain([merged("all-merged".into(), &cases, &[("block.size", "1000000")])]).collect()
}

fn random_json() -> Vec<Sample> {
    let sample = |round| {
        let mut rng = random::seeded(round);
        let expected: Vec<Value> = (0..60).map(|_| random::json_object(&mut rng, 2)).collect();
        Sample {
            name: format!("json-{round}"),
            bytes: from_json(to_lines(&expected), &borrowed(&varied_options(round))),
            expected,
        }
    };
    (0..100).map(sample).collect()
}

fn logical_types() -> Vec<Sample> {
    let decimals = |values: [i128; 2], scale| {
        Arc::new(Decimal128Array::from(values.to_vec()).with_precision_and_scale(38, scale).unwrap()) as ArrayRef
    };
    let mut maps = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    for key in ["x", "y"] {
        maps.keys().append_value(key);
        maps.values().append_value(1);
        maps.append(true).unwrap();
    }
    let batch = RecordBatch::try_from_iter([
        ("date", Arc::new(Date32Array::from(vec![Some(-1), None])) as ArrayRef),
        ("time", Arc::new(TimestampMicrosecondArray::from(vec![1, 1_234_567]))),
        ("whole", decimals([5, -6], 0)),
        ("cents", decimals([150, -1], 2)),
        ("long", decimals([12_345_678_901_234_567_890, 1], 4)),
        ("map", Arc::new(maps.finish())),
    ]);
    let expected = vec![
        json!({"date": -1, "time": 1, "whole": 5, "cents": 1.5, "long": "1234567890123456.7890", "map": {"x": 1}}),
        json!({"time": 1_234_567, "whole": -6, "cents": -0.01, "long": "0.0001", "map": {"y": 1}}),
    ];
    let keyed: Vec<_> = (0..3000).map(|row| json!({"m": {format!("k{row}"): row}})).collect();
    let entries = (0..3000).map(|row| json!({"m": [{"key": format!("k{row}"), "value": row}]})).collect();
    let batch = batch.unwrap();
    vec![
        Sample { name: "typed".into(), bytes: from_batches(std::slice::from_ref(&batch), &[]), expected },
        Sample { name: "no-rows".into(), bytes: from_batches(&[batch.slice(0, 0)], &[]), expected: Vec::new() },
        Sample { name: "entries".into(), bytes: from_json(to_lines(&keyed), &[]), expected: entries },
    ]
}

#[test]
#[ignore = "needs YOSEGI_JAVA_JARS"]
fn java_reads_our_files_with_its_pushdown_on() {
    assert_java_reads([rewritten_corpus(), random_json(), logical_types()].into_iter().flatten().collect());
}

#[test]
#[ignore = "needs YOSEGI_JAVA_JARS"]
fn java_reads_merged_files_with_its_pushdown_on() {
    assert_java_reads(merged_corpus());
}

fn assert_java_reads(samples: Vec<Sample>) {
    let (class_path, directory) = (std::env::var("YOSEGI_JAVA_JARS").unwrap(), tempfile::tempdir().unwrap());
    samples.iter().for_each(|sample| fs::write(directory.path().join(&sample.name), &sample.bytes).unwrap());
    let program = cases::repository().join("crates/yosegi/tests/format/JavaReader.java");
    let mut java = Command::new("java");
    java.current_dir(&directory).args(["-Dfile.encoding=UTF-8", "-cp", &class_path]).arg(program);
    assert!(java.args(samples.iter().map(|sample| &sample.name)).status().unwrap().success());
    for Sample { name, expected, .. } in samples {
        let rows = parse_lines(&fs::read_to_string(directory.path().join(format!("{name}.jsonl"))).unwrap());
        assert_eq!(rows.len(), expected.len(), "{name}");
        for (row, expected) in rows.iter().zip(&expected) {
            assert!(
                same_after_widening(&without_empties(row), &without_empties(expected)),
                "{name}: {row} is not {expected}"
            );
        }
    }
}
