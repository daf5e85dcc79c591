//! Files from the Java library give the values that it was given.

use std::sync::Arc;

use arrow_schema::Schema;
use serde_json::Value;
use yosegi::{ErrorKind, ReadOptions, SchemalessWriter, Source, WriteOptions, variant_field};

use crate::support::{
    arrow_rows,
    cases::{self, Case},
    open, stored_rows, try_batch, try_text,
    values::{same_after_widening, without_empties},
};

const SUITES: [&str; 5] = ["core", "public", "legacy", "encrypted", "expand"];

fn assert_rows(case: &Case, actual: &[Value], same: impl Fn(&Value, &Value) -> bool) {
    let expected = case.expected();
    assert_eq!(actual.len(), expected.len(), "{}", case.name);
    for (row, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
        assert!(same(actual, expected), "{} row {row}: {actual} is not {expected}", case.name);
    }
}

/// Compares the text too, which tells `1` from `1.0` and `0.0` from `-0.0`.
fn identical(actual: &Value, expected: &Value) -> bool {
    let texts = [actual, expected].map(Value::to_string);
    texts[0] == texts[1]
}

fn equal_as_arrow(actual: &Value, expected: &Value) -> bool {
    same_after_widening(&without_empties(actual), &without_empties(expected))
}

#[test]
fn every_case_gives_its_values_as_json() {
    for case in cases::suites(&SUITES) {
        assert_rows(&case, &stored_rows(case.file().scan()), identical);
    }
}

#[test]
fn every_case_reads_under_its_inferred_schema() {
    for case in cases::suites(&SUITES) {
        assert_rows(&case, &arrow_rows(case.file().scan()), equal_as_arrow);
    }
}

#[test]
fn every_case_reads_with_all_columns_as_variant() {
    for case in cases::suites(&SUITES) {
        let fields: Vec<_> =
            case.file().schema().unwrap().fields().iter().map(|field| variant_field(field.name())).collect();
        assert_rows(&case, &arrow_rows(case.file().scan().with_schema(Arc::new(Schema::new(fields)))), equal_as_arrow);
    }
}

#[test]
fn every_case_survives_being_rewritten() {
    for case in cases::suites(&SUITES) {
        let mut writer = SchemalessWriter::try_new(Vec::new(), WriteOptions::default()).unwrap();
        writer.write_stored(case.file().scan()).unwrap();
        assert_rows(&case, &stored_rows(open(&writer.finish().unwrap()).scan()), identical);
    }
}

#[test]
fn splits_of_any_size_give_each_row_once() {
    let multi_block: Vec<_> =
        cases::suite("core").into_iter().filter(|case| case.entry["blocks"].as_u64() > Some(1)).collect();
    assert!(!multi_block.is_empty());
    for case in multi_block {
        let (file, whole) = (case.file(), try_text(case.file().scan()).unwrap());
        for size in [1, 7, 118, 1023, 1024, 4093, 4096, 4097, 65_536, file.size() - 1, file.size() + 1] {
            let size = size.max(file.size() / 20_000);
            let splits = (0..file.size())
                .step_by(size as usize)
                .map(|start| try_text(file.scan().with_split(start, size)).unwrap());
            assert!(splits.collect::<String>() == whole, "{} in splits of {size}", case.name);
        }
    }
}

#[test]
fn a_column_without_its_key_is_an_error_that_names_it() {
    let schema = cases::named("encrypted", "all_keys").file().schema().unwrap();
    let locked = cases::named("encrypted", "no_keys").file();
    assert!(!locked.summary().unwrap().hidden().is_empty());
    for (column, named) in [("pay", "pay"), ("user", "user.mail")] {
        let error = try_batch(
            locked.scan().with_schema(Arc::new(schema.project(&[schema.index_of(column).unwrap()]).unwrap())),
        )
        .unwrap_err();
        assert_eq!((error.kind(), error.column()), (ErrorKind::MissingKey, Some(named)));
    }
    let without_keys = cases::named("encrypted", "meta_encrypted").file().with_options(ReadOptions::default());
    assert_eq!(without_keys.schema().unwrap_err().kind(), ErrorKind::MissingKey);
}

#[test]
fn keys_come_from_a_file_and_never_show() {
    let case = cases::named("encrypted", "all_keys");
    let setting = &case.options()["keystore.setting"];
    let store = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&store, setting).unwrap();
    let mut pairs = case.options();
    pairs.remove("keystore.setting");
    pairs.insert("yosegi.keystore.file".into(), store.path().display().to_string());
    let options = ReadOptions::from_pairs(pairs).unwrap();
    let secret = serde_json::from_str::<Value>(setting).unwrap()[0]["config"]["text"].as_str().unwrap().to_owned();
    let bad_store = ReadOptions::from_pairs([("keystore.setting", format!("{:?}", secret))]).unwrap_err();
    assert!(!format!("{options:?} {bad_store}").contains(&secret));
    assert_rows(&case, &stored_rows(case.file().with_options(options).scan()), identical);
}
