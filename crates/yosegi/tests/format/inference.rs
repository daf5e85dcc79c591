//! Schemas within one file and across several.

use std::{collections::HashMap, sync::Arc};

use arrow_array::{RecordBatch, new_null_array};
use arrow_schema::{DataType, DataType::*, Field, Schema};
use yosegi::{ErrorKind, MemorySource, ReadOptions, SchemaSummary, YosegiFile, variant_field};

use crate::support::{from_batches, from_json, open, schema_of};

fn merged(files: &[&Vec<u8>], options: &[(&str, &str)]) -> yosegi::Result<Vec<Field>> {
    let mut summary = SchemaSummary::default();
    for (index, bytes) in files.iter().enumerate() {
        let own = YosegiFile::new(Arc::new(MemorySource::new(format!("file{index}"), &bytes[..]))).summary()?;
        summary.merge(SchemaSummary::from_bytes(&own.to_bytes())?);
    }
    let schema = summary.resolve(&ReadOptions::from_pairs(options.iter().copied())?)?;
    Ok(schema.fields().iter().map(|field| Field::clone(field)).collect())
}

fn typed(data_type: DataType) -> Vec<u8> {
    from_batches(&[RecordBatch::new_empty(schema_of([v(data_type)]))], &[])
}

fn json(value: &str) -> Vec<u8> {
    from_json(format!("{{\"v\":{value}}}"), &[])
}

fn v(data_type: DataType) -> Field {
    Field::new("v", data_type, true)
}

#[test]
fn types_mixed_within_a_file_widen_or_become_variant_wherever_spreads_end() {
    let in_struct = Struct(vec![variant_field("a"), Field::new("b", Int64, true)].into());
    let cases = [
        (["1", "2.5"], v(Float64)),
        (["1", "\"x\""], variant_field("v")),
        (["9007199254740993", "2.5"], variant_field("v")),
        (["1", "18446744073709551616"], v(Decimal128(38, 0))),
        (["null", "true"], v(Boolean)),
        (["[null]", "[]"], v(DataType::new_list(Null, true))),
        (["[1]", "[[1]]"], v(List(variant_field("item").into()))),
        (["{\"a\":1}", "{\"b\":1,\"a\":[]}"], v(in_struct)),
    ];
    for (values, expected) in cases {
        for spread_rows in ["1", "2"] {
            let bytes = from_json(
                values.map(|value| format!("{{\"v\":{value}}}")).concat(),
                &[("record.writer.max.rows", spread_rows)],
            );
            assert_eq!(open(&bytes).schema().unwrap().field(0), &expected, "{values:?}");
        }
    }
}

#[test]
fn files_merge_to_the_same_type_in_either_order() {
    let cases = [
        (typed(Int32), typed(Int64), v(Int64)),
        (typed(Int8), typed(Int16), v(Int16)),
        (typed(Float32), typed(Float64), v(Float64)),
        (typed(Int32), typed(Float32), v(Float64)),
        (json("9007199254740992"), typed(Float32), v(Float64)),
        (typed(Null), typed(Date32), v(Date32)),
        (typed(LargeUtf8), json("\"x\""), v(Utf8)),
        (typed(DataType::new_list(Int32, true)), json("[1]"), v(DataType::new_list(Int64, true))),
        (from_json(r#"{"v":1} {"v":"x"}"#, &[]), typed(Boolean), variant_field("v")),
    ];
    for (left, right, expected) in cases {
        for order in [[&left, &right], [&right, &left]] {
            assert_eq!(merged(&order, &[]).unwrap(), std::slice::from_ref(&expected));
        }
    }
}

#[test]
fn a_conflict_between_files_names_the_path_the_types_and_the_files() {
    let (text, number) = (json("[{\"a\":\"x\"}]"), json("[{\"a\":1}]"));
    let error = merged(&[&text, &number], &[]).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("Incompatible Yosegi schemas at 'root.v[].a': STRING in file0 and BIGINT in file1"),
        "{error}"
    );
    assert_eq!(merged(&[&text, &number], &[("yosegi.variant.columns", " v, ")]).unwrap(), [variant_field("v")]);
    let nested = v(DataType::new_list(Struct(vec![variant_field("a")].into()), true));
    assert_eq!(merged(&[&text, &number], &[("yosegi.schema.conflicts", "variant")]).unwrap(), [nested]);
    assert_eq!(merged(&[&json("9007199254740993"), &json("0.5")], &[]).unwrap_err().kind(), ErrorKind::SchemaConflict);
    assert_eq!(merged(&[&text], &[("yosegi.variant.columns", "nope")]).unwrap_err().kind(), ErrorKind::InvalidOption);
}

#[test]
fn fields_keep_their_stored_order_and_later_files_add_theirs() {
    let files = [&from_json(r#"{"zz":1,"b":1,"aa":1}"#, &[]), &from_json(r#"{"c":1,"b":1}"#, &[])];
    assert_eq!(
        merged(&files, &[]).unwrap().iter().map(|field| field.name().as_str()).collect::<Vec<_>>(),
        ["zz", "b", "aa", "c"]
    );
}

#[test]
fn files_keep_their_types_when_only_the_schemas_own_metadata_differs() {
    let summary = |data_type: DataType, rows: usize, note: &str| {
        let metadata = [("note", note), ("owner", "sales")].map(|(key, value)| (key.to_owned(), value.to_owned()));
        let schema = Schema::new_with_metadata(vec![v(data_type.clone())], HashMap::from(metadata));
        let batch = RecordBatch::try_new(schema.into(), vec![new_null_array(&data_type, rows)]).unwrap();
        open(&from_batches(&[batch], &[])).summary().unwrap()
    };
    let mut total = summary(LargeUtf8, 0, "no rows");
    total.merge(summary(LargeUtf8, 1, "first"));
    total.merge(summary(LargeUtf8, 1, "second"));
    assert_eq!(total.resolve(&ReadOptions::default()).unwrap().field(0), &v(LargeUtf8));
    assert_eq!(total.metadata("note").unwrap().as_deref(), Some("first"));
    total.merge(summary(Utf8, 1, "first"));
    assert_eq!((total.metadata("note").unwrap(), total.metadata("owner").unwrap()), (None, Some("sales".into())));
}
