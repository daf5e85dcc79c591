//! Stored values under a requested type, in both modes.

use arrow_schema::{DataType, DataType::*, Field, TimeUnit};
use serde_json::json;
use yosegi::ErrorKind;

use crate::support::{arrow_rows, from_json, open, open_with, schema_of, try_batch};

fn read(stored: &str, requested: &DataType, mode: &str) -> yosegi::Result<String> {
    let file = open_with(&from_json(format!("{{\"v\":{stored}}}"), &[]), &[("mode", mode)]);
    let batch = try_batch(file.scan().with_schema(schema_of([Field::new("v", requested.clone(), true)])))?;
    let options = arrow_cast::display::FormatOptions::new().with_null("NULL");
    Ok(arrow_cast::display::ArrayFormatter::try_new(batch.column(0), &options).unwrap().value(0).to_string())
}

fn zoned(zone: &str) -> DataType {
    Timestamp(TimeUnit::Microsecond, Some(zone.into()))
}

fn map_of(value: DataType) -> DataType {
    Field::new_map("m", "entries", Field::new("key", Utf8, false), Field::new("value", value, true), false, true)
        .data_type()
        .clone()
}

#[test]
fn values_that_fit_read_the_same_in_both_modes() {
    let local = Timestamp(TimeUnit::Microsecond, None);
    let cases = [
        ("\"TRUE\"", Boolean, "true"),
        ("\"false\"", Boolean, "false"),
        ("127", Int8, "127"),
        ("2.0", Int32, "2"),
        ("\"-7\"", Int64, "-7"),
        ("16777217", Float32, "16777216.0"),
        ("\" 2.5d \"", Float64, "2.5"),
        ("\"-Infinity\"", Float64, "-inf"),
        ("true", Utf8, "true"),
        ("2.0", Utf8, "2.0"),
        ("1e30", Utf8, "1.0E30"),
        ("0.00012", Utf8, "1.2E-4"),
        ("12345678.5", Utf8, "1.23456785E7"),
        ("12", Decimal128(5, 2), "12.00"),
        ("1.005", Decimal128(5, 2), "1.01"),
        ("\"-0.125\"", Decimal128(5, 2), "-0.13"),
        ("\"1e2\"", Decimal128(5, 2), "100.00"),
        ("18446744073709551615", UInt64, "18446744073709551615"),
        ("-1", Date32, "1969-12-31"),
        ("\"2026-08-12\"", Date32, "2026-08-12"),
        ("1234567", local.clone(), "1970-01-01T00:00:01.234567"),
        ("\"2026-08-12 01:02:03+09:00\"", local, "2026-08-12T01:02:03"),
        ("\"2026-08-12 01:02:03\"", zoned("Asia/Tokyo"), "2026-08-12T01:02:03+09:00"),
        ("\"2026-08-12T01:02:03Z\"", zoned("Asia/Tokyo"), "2026-08-12T10:02:03+09:00"),
        ("\"2026-03-08 02:30:00\"", zoned("America/New_York"), "2026-03-08T03:30:00-04:00"),
        ("{\"b\":1,\"a\":null}", map_of(Int32), "{a: NULL, b: 1}"),
        ("null", Int32, "NULL"),
    ];
    for (stored, requested, expected) in cases {
        for mode in ["FAILFAST", "permissive"] {
            assert_eq!(read(stored, &requested, mode).unwrap(), expected, "{stored} as {requested}");
        }
    }
}

#[test]
fn a_value_that_would_be_lost_is_an_error_unless_permissive() {
    let cases = [
        ("1", Boolean, "NULL"),
        ("\"yes\"", Boolean, "false"),
        ("true", Int32, "NULL"),
        ("128", Int8, "NULL"),
        ("-2.7", Int32, "-2"),
        ("1e30", Int64, "NULL"),
        ("\"2.5\"", Int32, "NULL"),
        ("\" 7\"", Int32, "NULL"),
        ("1e39", Float32, "NULL"),
        ("\"inf\"", Float64, "NULL"),
        ("5000000000", Decimal128(5, 2), "NULL"),
        ("999.995", Decimal128(5, 2), "NULL"),
        ("\"2026-13-01\"", Date32, "NULL"),
        ("[1]", Utf8, "NULL"),
        ("{\"a\":1}", Utf8, "NULL"),
        ("1", DataType::new_list(Int32, true), "NULL"),
        ("[1,\"x\"]", DataType::new_list(Int32, true), "[1, NULL]"),
        ("\"x\"", Struct(vec![Field::new("k", Boolean, true)].into()), "NULL"),
        ("{\"a\":1,\"b\":\"x\"}", map_of(Int32), "{a: 1}"),
    ];
    for (stored, requested, permissive) in cases {
        assert_eq!(read(stored, &requested, "PERMISSIVE").unwrap(), permissive, "{stored} as {requested}");
        let error = read(stored, &requested, "FAILFAST").unwrap_err();
        assert_eq!((error.kind(), error.file()), (ErrorKind::Mismatch, Some("test.yosegi")), "{stored} as {requested}");
        assert!(error.column().unwrap().starts_with('v') && error.to_string().contains("mode=PERMISSIVE"), "{error}");
    }
}

#[test]
fn each_row_of_a_union_converts_from_its_own_member() {
    let file = open_with(&from_json(r#"{"v":1} {"v":"x"} {"v":{"k":true}} {}"#, &[]), &[("mode", "PERMISSIVE")]);
    let as_type = |data_type| arrow_rows(file.scan().with_schema(schema_of([Field::new("v", data_type, true)])));
    assert_eq!(json!(as_type(Utf8)), json!([{"v": "1"}, {"v": "x"}, {"v": null}, {"v": null}]));
    assert_eq!(
        json!(as_type(Struct(vec![Field::new("k", Boolean, true)].into()))),
        json!([{"v": null}, {"v": null}, {"v": {"k": true}}, {"v": null}])
    );
}

#[test]
fn names_match_in_any_case_on_request_unless_a_row_is_ambiguous() {
    let insensitive = [("yosegi.case.sensitive", "false")];
    let schema = schema_of([Field::new("userid", Int64, true)]);
    let bytes = from_json(r#"{"UserId":1} {"userID":2}"#, &[]);
    assert_eq!(
        json!(arrow_rows(open_with(&bytes, &insensitive).scan().with_schema(schema.clone()))),
        json!([{"userid": 1}, {"userid": 2}])
    );
    assert_eq!(
        json!(arrow_rows(open(&bytes).scan().with_schema(schema.clone()))),
        json!([{"userid": null}, {"userid": null}])
    );
    let ambiguous = open_with(&from_json(r#"{"UserId":1,"userID":2}"#, &[]), &insensitive);
    assert_eq!(try_batch(ambiguous.scan().with_schema(schema)).unwrap_err().kind(), ErrorKind::Mismatch);
}
