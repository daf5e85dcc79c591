//! Projection, filters, limits and aggregates read less, as the bytes and requests show.

use std::{
    io,
    sync::{Arc, atomic::Ordering},
};

use arrow_buffer::Buffer;
use arrow_schema::{DataType, Field};
use rand::RngExt;
use serde_json::{Value, json};
use yosegi::{Aggregate, Filter, Literal, MemorySource, Operand, Scan, ScanMetrics, Source, Step, Test, YosegiFile};

use crate::support::{arrow_rows, cases, from_json, open, random, schema_of, to_lines};

fn sample() -> (Vec<u8>, Vec<Value>) {
    let mut rng = random::seeded(2);
    let mut noise = || format!("{:032x}", rng.random::<u128>());
    let row = |id: i64| json!({"id": id, "unsorted": id * 7919 % 20_000, "half": (id % 2 == 0).then_some(id), "s": {"small": id % 3, "big": noise()}, "items": [{"small": id % 5, "big": noise()}]});
    let rows: Vec<_> = (0..20_000).map(row).collect();
    (from_json(to_lines(&rows), &[("record.writer.max.rows", "1000")]), rows)
}

/// The rows, the bytes read and the requests.
fn measured(scan: Scan) -> (Vec<Value>, usize, usize) {
    let metrics = Arc::new(ScanMetrics::default());
    let rows = arrow_rows(scan.with_metrics(metrics.clone()));
    (rows, metrics.bytes_read.load(Ordering::Relaxed) as usize, metrics.requests.load(Ordering::Relaxed) as usize)
}

fn equals(column: &str, value: i128) -> Filter {
    Filter::test([column], Test::Eq(Literal::Int(value)))
}

#[test]
fn nested_projection_reads_only_its_leaves() {
    let (bytes, _) = sample();
    let small = || DataType::Struct(vec![Field::new("small", DataType::Int64, true)].into());
    let schema =
        schema_of([Field::new("s", small(), true), Field::new("items", DataType::new_list(small(), true), true)]);
    let (rows, read, _) = measured(open(&bytes).scan().with_schema(schema));
    assert_eq!(rows[19_999], json!({"s": {"small": 1}, "items": [{"small": 4}]}));
    assert!(read < bytes.len() / 20, "{read} of {}", bytes.len());
}

#[test]
fn a_filter_or_a_limit_reads_the_other_columns_of_one_spread() {
    let (bytes, rows) = sample();
    let scan = open(&bytes).scan();
    for (scan, row) in [
        (scan.clone().with_filter(equals("id", 4321)), 4321),
        (scan.clone().with_filter(equals("unsorted", 7919)), 1),
        (scan.with_limit(1), 0),
    ] {
        let (found, read, _) = measured(scan);
        assert_eq!(found, [rows[row].clone()]);
        assert!(read < bytes.len() / 5, "{read} of {}", bytes.len());
    }
}

struct Distant(MemorySource);

impl Source for Distant {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read(&self, offset: u64, length: usize) -> io::Result<Buffer> {
        self.0.read(offset, length)
    }

    fn merge_gap(&self) -> Option<u64> {
        Some(4096)
    }
}

#[test]
fn a_distant_source_gets_few_requests() {
    let (bytes, rows) = sample();
    let scan = || {
        YosegiFile::new(Arc::new(Distant(MemorySource::new("far", &bytes[..]))))
            .scan()
            .with_schema(open(&bytes).schema().unwrap())
    };
    let (all, _, requests) = measured(scan());
    assert!(all == rows && requests <= 3, "{requests} requests");
    let (found, read, requests) = measured(scan().with_filter(equals("unsorted", 7919)));
    assert!(found == rows[1..2] && requests <= 10 && read < bytes.len() / 4, "{requests} requests, {read} bytes");
}

#[test]
fn a_variant_filter_drops_rows_only_where_its_cast_cannot_fail() {
    let bytes =
        from_json(r#"{"v":{"a":1}} {"v":{"a":2}} {"v":{"a":1}} {"v":{"a":"x"}}"#, &[("record.writer.max.rows", "2")]);
    let operand = Operand { path: vec!["v".into(), "a".into()], variant_as: Some("Int64".into()) };
    let scan = open(&bytes).scan().with_schema(schema_of([yosegi::variant_field("v")]));
    let rows = arrow_rows(scan.with_filter(Filter::Test(operand, Test::Eq(Literal::Int(2)))));
    assert_eq!(json!(rows), json!([{"v": {"a": 2}}, {"v": {"a": 1}}, {"v": {"a": "x"}}]));
}

#[test]
fn aggregates_of_our_files_come_from_the_head() {
    let (bytes, _) = sample();
    let (metrics, half) = (Arc::new(ScanMetrics::default()), || vec![Step::from("half")]);
    let scan = open(&bytes).scan().with_schema(open(&bytes).schema().unwrap()).with_metrics(metrics.clone());
    let results = scan
        .aggregate(&[Aggregate::Rows, Aggregate::Count(half()), Aggregate::Min(half()), Aggregate::Max(half())])
        .unwrap();
    assert_eq!(results, [20_000, 10_000, 0, 19_998].map(Some));
    assert_eq!(metrics.requests.load(Ordering::Relaxed), 1);
}

#[test]
fn aggregates_of_files_from_java_match_their_values() {
    let mut checked = 0;
    for case in cases::suites(&["core", "legacy", "expand"]) {
        let (schema, expected) = (case.file().schema().unwrap(), case.expected());
        for field in schema.fields().iter().filter(|field| field.data_type().is_signed_integer()).take(4) {
            let (path, values) = (
                || vec![Step::from(field.name().as_str())],
                || expected.iter().filter_map(|row| row[field.name()].as_i64()),
            );
            let results = case.file().scan().aggregate(&[
                Aggregate::Rows,
                Aggregate::Count(path()),
                Aggregate::Min(path()),
                Aggregate::Max(path()),
            ]);
            assert_eq!(
                results.unwrap(),
                [Some(expected.len() as i64), Some(values().count() as i64), values().min(), values().max()],
                "{}",
                case.name
            );
            checked += 1;
        }
    }
    assert!(checked > 50);
}

#[test]
fn deferred_rows_read_each_chunk_once() {
    let mut rng = random::seeded(1);
    let json: String = (0..20_000).map(|_| format!("{{\"n\":{}}}\n", rng.random::<i64>())).collect();
    let (file, metrics) = (open(&from_json(&json, &[])), Arc::new(ScanMetrics::default()));
    let rows = file.scan().with_metrics(metrics.clone()).deferred().unwrap().next().unwrap().unwrap();
    let bytes_after_a_read = || {
        assert_eq!(rows.read(&file.schema().unwrap()).unwrap().num_rows(), 20_000);
        metrics.bytes_read.load(Ordering::Relaxed)
    };
    let first = bytes_after_a_read();
    assert!(first > 8 * 20_000);
    assert_eq!(bytes_after_a_read(), first);
}
