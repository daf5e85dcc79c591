//! Random filters keep the same rows with pushdown as a plain evaluation of every row does.

use std::{cmp::Ordering, sync::Arc};

use arrow_array::{Array, ArrayRef, RecordBatch, StructArray, cast::AsArray, types::*};
use arrow_schema::{DataType, Field, SchemaRef};
use rand::{RngExt, rngs::StdRng};
use yosegi::{Filter, Literal, ReadOptions, ScanMetrics, Step, Test, YosegiFile};

use crate::support::{
    borrowed, cases, from_batches, open, random, schema_of, try_batch, values::rows_of, varied_options,
};

/// A scalar field, with its value in every row.
struct Candidate {
    path: Vec<String>,
    values: Vec<Option<Literal>>,
}

fn candidates(rows: &StructArray, path: &[String], found: &mut Vec<Candidate>) {
    for (field, column) in rows.fields().iter().zip(rows.flatten().1) {
        let path = [path, std::slice::from_ref(field.name())].concat();
        match field.data_type() {
            DataType::Struct(_) if !yosegi::is_variant(field) => candidates(column.as_struct(), &path, found),
            _ => found.extend(literals(&column).map(|values| Candidate { path, values })),
        }
    }
}

fn literals(column: &ArrayRef) -> Option<Vec<Option<Literal>>> {
    let cast = |data_type| arrow_cast::cast(column, &data_type).unwrap();
    Some(match column.data_type() {
        DataType::Boolean => column.as_boolean().iter().map(|value| value.map(Literal::Bool)).collect(),
        DataType::Utf8 => {
            column.as_string::<i32>().iter().map(|text| text.map(|text| Literal::Text(text.into()))).collect()
        }
        DataType::Binary => {
            column.as_binary::<i32>().iter().map(|bytes| bytes.map(|bytes| Literal::Bytes(bytes.into()))).collect()
        }
        DataType::Decimal128(..) => {
            column.as_primitive::<Decimal128Type>().iter().map(|value| value.map(Literal::Int)).collect()
        }
        DataType::Float32 | DataType::Float64 => cast(DataType::Float64)
            .as_primitive::<Float64Type>()
            .iter()
            .map(|value| value.map(Literal::Float))
            .collect(),
        other if other.is_signed_integer() || matches!(other, DataType::Date32 | DataType::Timestamp(..)) => {
            cast(DataType::Int64)
                .as_primitive::<Int64Type>()
                .iter()
                .map(|value| value.map(|value| Literal::Int(value.into())))
                .collect()
        }
        _ => return None,
    })
}

fn bytes_of(literal: &Literal) -> Option<&[u8]> {
    match literal {
        Literal::Text(text) => Some(text.as_bytes()),
        Literal::Bytes(bytes) => Some(bytes),
        _ => None,
    }
}

/// In Spark's order, or else in IEEE's, where NaN compares with nothing.
fn compare(value: &Literal, literal: &Literal, as_spark: bool) -> Option<Ordering> {
    match (value, literal) {
        (Literal::Bool(left), Literal::Bool(right)) => Some(left.cmp(right)),
        (Literal::Int(left), Literal::Int(right)) => Some(left.cmp(right)),
        (Literal::Float(left), Literal::Float(right)) => {
            left.partial_cmp(right).or(as_spark.then(|| left.is_nan().cmp(&right.is_nan())))
        }
        _ => Some(bytes_of(value).cmp(&bytes_of(literal))),
    }
}

fn evaluate(filter: &Filter, fields: &[Candidate], row: usize, as_spark: bool) -> Option<bool> {
    let decided_by = |members: &[Filter], decisive: bool| {
        let answers: Vec<_> = members.iter().map(|member| evaluate(member, fields, row, as_spark)).collect();
        if answers.contains(&Some(decisive)) { Some(decisive) } else { (!answers.contains(&None)).then_some(!decisive) }
    };
    let (operand, test) = match filter {
        Filter::And(members) => return decided_by(members, false),
        Filter::Or(members) => return decided_by(members, true),
        Filter::Not(inner) => return evaluate(inner, fields, row, as_spark).map(|holds| !holds),
        Filter::Test(operand, test) => (operand, test),
    };
    let is_operand =
        |field: &&Candidate| field.path.iter().map(|name| Step::from(name.as_str())).eq(operand.path.iter().cloned());
    let Some(value) = &fields.iter().find(is_operand).unwrap().values[row] else {
        return (*test == Test::IsNull).then_some(true);
    };
    let ordered = |literal, holds: fn(Ordering) -> bool| compare(value, literal, as_spark).is_some_and(holds);
    Some(match test {
        Test::Eq(literal) => ordered(literal, Ordering::is_eq),
        Test::Lt(literal) => ordered(literal, Ordering::is_lt),
        Test::Le(literal) => ordered(literal, Ordering::is_le),
        Test::Gt(literal) => ordered(literal, Ordering::is_gt),
        Test::Ge(literal) => ordered(literal, Ordering::is_ge),
        Test::In(literals) => literals.iter().any(|literal| ordered(literal, Ordering::is_eq)),
        Test::StartsWith(part) => bytes_of(value)?.starts_with(bytes_of(part)?),
        Test::EndsWith(part) => bytes_of(value)?.ends_with(bytes_of(part)?),
        Test::Contains(part) => memchr::memmem::find(bytes_of(value)?, bytes_of(part)?).is_some(),
        Test::IsNull => false,
    })
}

/// A stored value, or one near it.
fn literal_near(rng: &mut StdRng, stored: &[&Literal]) -> Literal {
    match (random::pick(rng, stored).clone(), rng.random_range(0..4)) {
        (Literal::Int(value), 0) => Literal::Int(value + rng.random_range(-1..=1)),
        (Literal::Float(_), 0) => Literal::Float(random::double(rng)),
        (Literal::Text(_), 0) => Literal::Text(random::text(rng)),
        (Literal::Text(text), 1) => Literal::Text(text.chars().take(rng.random_range(0..3)).collect()),
        (same, _) => same,
    }
}

fn random_filter(rng: &mut StdRng, fields: &[Candidate], depth: usize) -> Filter {
    let members =
        |rng: &mut StdRng| (0..rng.random_range(2..4)).map(|_| random_filter(rng, fields, depth - 1)).collect();
    match rng.random_range(0..if depth == 0 { 1 } else { 6 }) {
        3 => return Filter::And(members(rng)),
        4 => return Filter::Or(members(rng)),
        5 => return Filter::Not(random_filter(rng, fields, depth - 1).into()),
        _ => {}
    }
    let field = &fields[rng.random_range(0..fields.len())];
    let stored: Vec<&Literal> = field.values.iter().flatten().collect();
    let test = match rng.random_range(0..10) {
        choice if choice == 0 || stored.is_empty() => Test::IsNull,
        1 => Test::In((0..random::pick(rng, &[1, 3, 200])).map(|_| literal_near(rng, &stored)).collect()),
        2 | 3 if bytes_of(stored[0]).is_some() => {
            random::pick(rng, &[Test::StartsWith, Test::EndsWith, Test::Contains])(literal_near(rng, &stored))
        }
        _ => random::pick(rng, &[Test::Eq, Test::Lt, Test::Le, Test::Gt, Test::Ge])(literal_near(rng, &stored)),
    };
    Filter::test(field.path.iter().map(String::as_str), test)
}

fn fields_of(batch: &RecordBatch) -> Vec<Candidate> {
    let mut fields = Vec::new();
    candidates(&batch.clone().into(), &[], &mut fields);
    fields
}

fn matching(filter: &Filter, batch: &RecordBatch, fields: &[Candidate], as_spark: bool) -> RecordBatch {
    let mask = (0..batch.num_rows()).map(|row| Some(evaluate(filter, fields, row, as_spark) == Some(true))).collect();
    arrow_select::filter::filter_record_batch(batch, &mask).unwrap()
}

fn check_filters(
    rng: &mut StdRng,
    file: &YosegiFile,
    schema: SchemaRef,
    count: usize,
    metrics: &Arc<ScanMetrics>,
    context: &str,
) {
    let scan = file.scan().with_schema(schema).with_threads(false);
    let whole = try_batch(scan.clone()).unwrap();
    let fields = fields_of(&whole);
    for _ in 0..if fields.is_empty() { 0 } else { count } {
        let filter = random_filter(rng, &fields, 2);
        let kept = try_batch(scan.clone().with_filter(filter.clone()).with_metrics(metrics.clone())).unwrap();
        let kept_fields = fields_of(&kept);
        for as_spark in [true, false] {
            let (pushed, plain) =
                (matching(&filter, &kept, &kept_fields, as_spark), matching(&filter, &whole, &fields, as_spark));
            assert!(
                pushed == plain || rows_of(&pushed) == rows_of(&plain),
                "{context}: {filter:?} keeps {} rows of {}",
                pushed.num_rows(),
                plain.num_rows()
            );
        }
    }
}

fn assert_something_was_skipped(metrics: &ScanMetrics) {
    let load = |counter: &std::sync::atomic::AtomicU64| counter.load(std::sync::atomic::Ordering::Relaxed);
    assert!(load(&metrics.blocks_skipped) > 100 && load(&metrics.spreads_skipped) > 1000, "{metrics:?}");
}

/// The same columns, with scalars asked for as other types.
fn recast(rng: &mut StdRng, field: &Field) -> Field {
    let targets = [
        DataType::Int8,
        DataType::Int64,
        DataType::Float32,
        DataType::Float64,
        DataType::Utf8,
        DataType::Boolean,
        DataType::Decimal128(12, 1),
    ];
    match field.data_type() {
        DataType::Struct(fields) if !yosegi::is_variant(field) => {
            Field::new_struct(field.name(), fields.iter().map(|field| recast(rng, field)).collect::<Vec<_>>(), true)
        }
        _ => Field::new(field.name(), random::pick(rng, &targets), true),
    }
}

fn check_file(rng: &mut StdRng, file: &YosegiFile, count: usize, metrics: &Arc<ScanMetrics>, context: &str) {
    let schema = file.schema().unwrap();
    check_filters(rng, file, schema.clone(), count, metrics, context);
    let permissive = file.clone().with_options(ReadOptions::from_pairs([("mode", "PERMISSIVE")]).unwrap());
    let cast = schema_of(schema.fields().iter().map(|field| recast(rng, field)));
    check_filters(rng, &permissive, cast, count / 2, metrics, context);
}

#[test]
fn on_files_from_java_including_those_with_wrong_bounds() {
    let (mut rng, metrics) = (random::seeded(4), Arc::default());
    for case in cases::suites(&["core", "legacy"]).iter().filter(|case| case.entry["rows"].as_u64() < Some(3000)) {
        let count = if case.entry.get("block_index_wrong").is_some() { 400 } else { 10 };
        if case.entry["columns"].as_array().unwrap().len() < 100 {
            check_file(&mut rng, &case.file(), count, &metrics, &case.name);
        }
    }
    assert_something_was_skipped(&metrics);
}

#[test]
fn on_our_own_files_of_many_blocks() {
    use DataType::*;
    let metrics = Arc::default();
    for round in 0..50 {
        let mut rng = random::seeded(round);
        let types = [
            Boolean,
            Int8,
            Int64,
            Float32,
            Float64,
            Utf8,
            Binary,
            Date32,
            Decimal128(12, 2),
            Decimal128(38, 0),
            Timestamp(arrow_schema::TimeUnit::Microsecond, None),
        ];
        let mut scalar = |name| Field::new(name, random::pick(&mut rng, &types), true);
        let fields = vec![
            scalar("a"),
            Field::new("t", Utf8, true),
            Field::new("d", Float64, true),
            Field::new_struct("s", vec![scalar("x"), scalar("y")], true),
        ];
        let batches: Vec<_> = (0..12).map(|_| random::batch(&mut rng, fields.clone().into(), 8)).collect();
        let options = [
            varied_options(round / 10 * 10),
            vec![("record.writer.max.rows", "8".into()), ("block.size", "8192".into())],
        ]
        .concat();
        check_file(
            &mut rng,
            &open(&from_batches(&batches, &borrowed(&options))),
            60,
            &metrics,
            &format!("round {round}"),
        );
    }
    assert_something_was_skipped(&metrics);
}
