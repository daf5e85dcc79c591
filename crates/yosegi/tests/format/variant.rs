//! Variant values, written and read, against Arrow's own Variant library.

use std::{collections::HashMap, sync::Arc};

use arrow_array::{Array, ArrayRef, BinaryArray, RecordBatch, StructArray, cast::AsArray};
use arrow_schema::{DataType, Field};
use chrono::{DateTime, NaiveDate, NaiveTime};
use parquet_variant::{Uuid, Variant, VariantBuilder, VariantDecimal4, VariantDecimal8, VariantDecimal16};
use serde_json::{Value, json};
use yosegi::{Dialect, EXTRACTION_PATH_KEY, ErrorKind, VARIANT_PATHS_KEY, WriteOptions, Writer, variant_field};

use crate::support::{arrow_rows, from_batches, from_json, open, random, schema_of, stored_rows, to_lines, try_batch};

/// Metadata and value.
type Encoded = (Vec<u8>, Vec<u8>);

fn batch_of(variants: &[Encoded]) -> RecordBatch {
    let DataType::Struct(fields) = variant_field("v").data_type().clone() else { unreachable!() };
    let part =
        |pick: fn(&Encoded) -> &Vec<u8>| Arc::new(BinaryArray::from_iter_values(variants.iter().map(pick))) as ArrayRef;
    let column = StructArray::new(fields, vec![part(|variant| &variant.0), part(|variant| &variant.1)], None);
    RecordBatch::try_new(schema_of([variant_field("v")]), vec![Arc::new(column)]).unwrap()
}

/// One value of every primitive type, so that several share a stored type.
pub fn every_primitive() -> (Vec<Variant<'static, 'static>>, RecordBatch) {
    let (instant, precise) = (DateTime::from_timestamp_micros(1_234_567).unwrap(), DateTime::from_timestamp_nanos(-1));
    let values: Vec<Variant<'_, '_>> = vec![
        Variant::Null,
        true.into(),
        7i8.into(),
        i64::MIN.into(),
        1.5f32.into(),
        f64::INFINITY.into(),
        VariantDecimal4::try_new(123_456_789, 3).unwrap().into(),
        VariantDecimal4::try_new(150, 2).unwrap().into(),
        VariantDecimal4::try_new(5, 0).unwrap().into(),
        VariantDecimal8::try_new(-123_456_789_012_345_678, 9).unwrap().into(),
        VariantDecimal16::try_new(10i128.pow(38) - 1, 38).unwrap().into(),
        NaiveDate::from_ymd_opt(1969, 12, 31).unwrap().into(),
        Variant::TimestampMicros(instant),
        Variant::TimestampNtzMicros(instant.naive_utc()),
        Variant::TimestampNanos(precise),
        Variant::TimestampNtzNanos(precise.naive_utc()),
        Variant::Time(NaiveTime::from_hms_micro_opt(1, 2, 3, 4).unwrap()),
        Variant::Binary(&[0, 1, 2, 0xFF]),
        Variant::Binary(&[]),
        Variant::Uuid(Uuid::from_u128(0x0123_4567_89AB_CDEF)),
        "1.5".into(),
    ];
    let encode = |value: &Variant<'_, '_>| {
        let mut builder = VariantBuilder::new();
        builder.new_object().with_field("x", value.clone()).finish();
        builder.finish()
    };
    let batch = batch_of(&values.iter().map(encode).collect::<Vec<_>>());
    (values, batch)
}

pub fn assert_primitives(batch: &RecordBatch) {
    let part = |index| batch.column(0).as_struct().column(index).as_binary::<i32>();
    for (row, expected) in every_primitive().0.into_iter().enumerate() {
        assert_eq!(
            Variant::try_new(part(0).value(row), part(1).value(row)).unwrap().get_object_field("x"),
            Some(expected)
        );
    }
}

#[test]
fn every_primitive_keeps_its_type_beside_the_others() {
    assert_primitives(&try_batch(open(&from_batches(&[every_primitive().1], &[])).scan()).unwrap());
}

#[test]
fn random_json_survives_being_read_and_written_as_variant() {
    for round in 0..60 {
        let mut rng = random::seeded(round);
        let rows: Vec<Value> = (0..80).map(|_| json!({"v": random::json_object(&mut rng, 3)})).collect();
        let as_variant = open(&from_json(to_lines(&rows), &[])).scan().with_schema(schema_of([variant_field("v")]));
        assert_eq!(arrow_rows(as_variant.clone()), rows, "round {round}");
        for dialect in [Dialect::Arrow, Dialect::Spark] {
            let batch = as_variant.clone().with_dialect(dialect).batches().unwrap().next_batch().unwrap().unwrap();
            let mut writer =
                Writer::try_new(Vec::new(), schema_of([variant_field("v")]), WriteOptions::default()).unwrap();
            writer.write_columns(batch.columns(), batch.num_rows()).unwrap();
            assert_eq!(stored_rows(open(&writer.finish().unwrap()).scan()), rows, "round {round}");
        }
    }
}

#[test]
fn large_objects_and_arrays_are_valid_and_each_row_has_a_small_dictionary() {
    let wide: Value = (0..400).map(|key| (format!("key{key}"), json!("x".repeat(key)))).collect();
    let rows = [json!({"v": wide}), json!({"v": (0..70_000).collect::<Vec<_>>()})];
    let rows = [&rows[..], &vec![json!({"v": {"key7": {"key399": 1}}}); 1000]].concat();
    let scan = open(&from_json(to_lines(&rows), &[])).scan();
    assert!(arrow_rows(scan.clone()) == rows);
    assert!(try_batch(scan).unwrap().column(0).as_struct().column(0).as_binary::<i32>().value(2).len() < 20);
}

#[test]
fn spark_gets_keys_in_utf16_order_and_arrow_in_utf8_order() {
    let scan = open(&from_json(r#"{"v":{"Ａ":1,"😀":2}}"#, &[])).scan().with_schema(schema_of([variant_field("v")]));
    for (dialect, first) in [(Dialect::Arrow, "Ａ"), (Dialect::Spark, "😀")] {
        let batch = scan.clone().with_dialect(dialect).batches().unwrap().next_batch().unwrap().unwrap();
        let [metadata, value] =
            [0, 1].map(|index| arrow_cast::cast(batch.column(0).as_struct().column(index), &DataType::Binary).unwrap());
        let variant = Variant::new(metadata.as_binary::<i32>().value(0), value.as_binary::<i32>().value(0));
        assert_eq!(variant.as_object().unwrap().field_name(0), Some(first));
    }
}

#[test]
fn paths_are_extracted_or_kept_alone() {
    let file = open(&from_json(
        r#"{"v":{"id":1,"users":[{"id":7,"n":"a"},{"id":8}]}} {"v":{"users":[]}} {"v":5} {"v":null} {}"#,
        &[],
    ));
    let with =
        |field: Field, key: &str, value: &str| field.with_metadata(HashMap::from([(key.to_owned(), value.to_owned())]));
    let extractions = [("0", r#"["id"]"#), ("1", r#"["users",1,"id"]"#)]
        .map(|(name, path)| with(Field::new(name, DataType::Int64, true), EXTRACTION_PATH_KEY, path));
    let extracted =
        arrow_rows(file.scan().with_schema(schema_of([Field::new_struct("v", extractions.to_vec(), true)])));
    let nothing = json!({"v": {"0": null, "1": null}});
    assert_eq!(json!(extracted), json!([{"v": {"0": 1, "1": 8}}, nothing, nothing, nothing, {"v": null}]));
    let mut narrowed = variant_field("v");
    narrowed.metadata_mut().insert(VARIANT_PATHS_KEY.to_owned(), r#"[["users",0,"n"]]"#.to_owned());
    let batch = try_batch(file.scan().with_schema(schema_of([narrowed]))).unwrap();
    let texts = yosegi::json_text(batch.schema().field(0), batch.column(0)).unwrap();
    assert_eq!(
        texts.iter().collect::<Vec<_>>(),
        [Some(r#"{"users":[{"n":"a"},{}]}"#), Some(r#"{"users":[]}"#), Some("5"), Some("null"), None]
    );
    assert_eq!(batch.column(0).null_count(), 1);
}

#[test]
fn a_malformed_variant_is_an_error() {
    let metadata = vec![1, 0, 0];
    // An array whose two elements are both the array before it, thirty times over.
    let doubling = (0..30).fold(vec![0u8], |inner, _| [&[3, 2, 0, 0, inner.len() as u8][..], &inner].concat());
    for value in [vec![], vec![6 << 2, 1], vec![2, 1, 9, 0, 1, 0], vec![63 << 2], doubling] {
        let mut writer = Writer::try_new(Vec::new(), schema_of([variant_field("v")]), WriteOptions::default()).unwrap();
        writer.write(&batch_of(&[(metadata.clone(), value)])).unwrap();
        assert_eq!(writer.finish().unwrap_err().kind(), ErrorKind::InvalidInput);
    }
}
