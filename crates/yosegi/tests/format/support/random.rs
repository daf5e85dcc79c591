//! Seeded random JSON and Arrow data.

use std::sync::Arc;

use arrow_array::{types::*, *};
use arrow_buffer::{NullBuffer, OffsetBuffer, i256};
use arrow_schema::{DataType, Field, Fields, IntervalUnit, TimeUnit};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

pub fn seeded(seed: usize) -> StdRng {
    StdRng::seed_from_u64(seed as u64)
}

pub fn pick<T: Clone>(rng: &mut StdRng, choices: &[T]) -> T {
    choices.choose(rng).unwrap().clone()
}

pub fn text(rng: &mut StdRng) -> String {
    let pieces =
        ["a", "b", "z", "?", "Z", "é", "東", "😀", "Ａ", "\u{FFEE}", "\"", "\\", "\n", "\u{7f}", "\u{85}", "\0", " "];
    let length = pick(rng, &[0, 1, 1, 2, 2, 3, 9, 70]);
    (0..length).map(|_| pick(rng, &pieces)).collect()
}

/// Of any magnitude, so that every width is met.
pub fn integer(rng: &mut StdRng, bits: u32) -> i64 {
    let value = rng.random::<i64>() >> (64 - bits);
    pick(rng, &[value, value, value / 2, i64::MAX >> (64 - bits), i64::MIN >> (64 - bits), 0])
}

pub fn double(rng: &mut StdRng) -> f64 {
    let (any, small) = (rng.random::<f64>() * 1e6 - 5e5, f64::from(rng.random_range(-4..4)));
    pick(
        rng,
        &[any, any, small, small, small / 4.0, 0.0, -0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e300, 5e-324],
    )
}

pub fn json_object(rng: &mut StdRng, depth: usize) -> Value {
    let names = ["a", "b", "c", "A", "", "ARRAY", "NULL", "key", "x.y", "😀", "Ａ"];
    (0..rng.random_range(0..5)).map(|_| (pick(rng, &names).to_owned(), json_value(rng, depth))).collect()
}

fn json_value(rng: &mut StdRng, depth: usize) -> Value {
    match rng.random_range(0..if depth == 0 { 6 } else { 10 }) {
        0 => Value::Null,
        1 => json!(rng.random::<bool>()),
        2 => json!(rng.random_range(0..3)),
        3 => {
            let bits = rng.random_range(1..=64);
            json!(integer(rng, bits))
        }
        4 => json!(double(rng)),
        5 => json!(text(rng)),
        6 | 7 => (0..rng.random_range(0..4)).map(|_| json_value(rng, depth - 1)).collect(),
        _ => json_object(rng, depth - 1),
    }
}

pub fn scalar_types() -> Vec<DataType> {
    use DataType::*;
    let mut types =
        vec![Null, Boolean, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float16, Float32, Float64];
    types.extend([Utf8, LargeUtf8, Utf8View, Binary, LargeBinary, BinaryView, FixedSizeBinary(3), Date32, Date64]);
    types.extend([
        Decimal32(9, 2),
        Decimal64(18, 0),
        Decimal64(15, 4),
        Decimal128(38, 10),
        Decimal128(12, 2),
        Decimal128(20, -2),
        Decimal256(76, 30),
    ]);
    types.extend([Time32(TimeUnit::Second), Time64(TimeUnit::Nanosecond), Duration(TimeUnit::Microsecond)]);
    types.extend([Timestamp(TimeUnit::Nanosecond, None), Timestamp(TimeUnit::Millisecond, Some("Asia/Tokyo".into()))]);
    types.extend([IntervalUnit::YearMonth, IntervalUnit::DayTime, IntervalUnit::MonthDayNano].map(Interval));
    types.extend([Dictionary(Int32.into(), Utf8.into()), Dictionary(UInt16.into(), Int64.into())]);
    types.push(RunEndEncoded(Field::new("run_ends", Int32, false).into(), Field::new("values", Utf8, true).into()));
    types
}

pub fn field(rng: &mut StdRng, name: &str, depth: usize) -> Field {
    let child = |rng: &mut StdRng, name| Arc::new(field(rng, name, depth - 1));
    let data_type = match rng.random_range(0..if depth == 0 { 1 } else { 5 }) {
        0 | 1 => pick(rng, &scalar_types()),
        2 => DataType::Struct(
            ["z", "ARRAY", "a"][..rng.random_range(0..=3)].iter().map(|name| child(rng, name)).collect(),
        ),
        3 => pick(
            rng,
            &[DataType::List, DataType::List, DataType::LargeList, DataType::ListView, |item| {
                DataType::FixedSizeList(item, 2)
            }],
        )(child(rng, "element")),
        _ => {
            let key =
                Field::new("k", pick(rng, &[DataType::Utf8, DataType::Utf8, DataType::Int32, DataType::Date32]), false);
            DataType::Map(Field::new_struct("pairs", vec![Arc::new(key), child(rng, "v")], false).into(), false)
        }
    };
    let is_nullable = matches!(data_type, DataType::Null) || rng.random_bool(0.85);
    Field::new(name, data_type, is_nullable)
}

pub fn array(rng: &mut StdRng, field: &Field, len: usize) -> ArrayRef {
    let null_share = if field.is_nullable() { pick(rng, &[0.0, 0.01, 0.3, 0.99, 1.0]) } else { 0.0 };
    let nulls: NullBuffer = (0..len).map(|_| !rng.random_bool(null_share)).collect();
    // Null slots keep their elements, as Arrow allows.
    let offsets = OffsetBuffer::<i32>::from_lengths((0..len).map(|_| pick(rng, &[0, 1, 2, 3])));
    let items = offsets[len] as usize;
    match field.data_type() {
        DataType::Null => new_null_array(&DataType::Null, len),
        DataType::Struct(fields) => Arc::new(structs(rng, fields, len, Some(nulls))),
        DataType::FixedSizeList(item, size) => {
            Arc::new(FixedSizeListArray::new(item.clone(), *size, array(rng, item, len * 2), Some(nulls)))
        }
        DataType::List(item) | DataType::LargeList(item) | DataType::ListView(item) => arrow_cast::cast(
            &ListArray::new(item.clone(), offsets, array(rng, item, items), Some(nulls)),
            field.data_type(),
        )
        .unwrap(),
        DataType::Map(entry, _) => {
            let DataType::Struct(fields) = entry.data_type() else { unreachable!() };
            let mut entries = structs(rng, fields, items, None);
            if *fields[0].data_type() == DataType::Utf8 && rng.random_bool(0.7) {
                let distinct: StringArray = (0..items).map(|item| Some(["x", "a", "m", "😀"][item % 4])).collect();
                entries = StructArray::new(fields.clone(), vec![Arc::new(distinct), entries.column(1).clone()], None);
            }
            Arc::new(MapArray::new(entry.clone(), offsets, entries, Some(nulls), false))
        }
        other => {
            // Drawing from a small pool, in runs, invites dictionaries, runs and constants.
            let (pool_size, run) = (pick(rng, &[1, 3, 300]), pick(rng, &[1, 1, 20]));
            let pool = scalars(rng, other, pool_size);
            let picks: Vec<u32> = (0..=len / run).map(|_| rng.random_range(0..pool_size as u32)).collect();
            let indices = UInt32Array::new((0..len).map(|slot| picks[slot / run]).collect(), Some(nulls));
            arrow_cast::cast(&arrow_select::take::take(&pool, &indices, None).unwrap(), other).unwrap()
        }
    }
}

fn structs(rng: &mut StdRng, fields: &Fields, len: usize, nulls: Option<NullBuffer>) -> StructArray {
    StructArray::try_new_with_length(
        fields.clone(),
        fields.iter().map(|field| array(rng, field, len)).collect(),
        nulls,
        len,
    )
    .unwrap()
}

fn scalars(rng: &mut StdRng, data_type: &DataType, len: usize) -> ArrayRef {
    let bits = rng.random_range(1..=64);
    let base = pick(rng, &[0, 0, 1000, 1 << 40]);
    let mut integers = || (0..len).map(|_| integer(rng, bits).wrapping_add(base)).collect::<Vec<_>>();
    macro_rules! from_integers {
        ($arrow:ty, $convert:expr) => {{
            let values = PrimitiveArray::<$arrow>::from_iter_values(integers().into_iter().map($convert));
            make_array(values.into_data().into_builder().data_type(data_type.clone()).build().unwrap())
        }};
    }
    match (data_type, data_type.primitive_width()) {
        (DataType::Dictionary(_, values), _) => scalars(rng, values, len),
        (DataType::RunEndEncoded(_, values), _) => scalars(rng, values.data_type(), len),
        (DataType::Boolean, _) => Arc::new((0..len).map(|_| Some(rng.random::<bool>())).collect::<BooleanArray>()),
        (DataType::Float16 | DataType::Float32 | DataType::Float64, _) => {
            arrow_cast::cast(&Float64Array::from_iter_values((0..len).map(|_| double(rng))), data_type).unwrap()
        }
        (DataType::Decimal32(..), _) => from_integers!(Int32Type, |value| (value % 1_000_000_000) as i32),
        (DataType::Decimal64(precision, _), _) => {
            from_integers!(Int64Type, |value| value % 10i64.pow((*precision).into()))
        }
        (DataType::Decimal128(precision, _), _) => from_integers!(Decimal128Type, |value| i128::from(value).pow(2)
            * i128::from(value.signum())
            % 10i128.pow((*precision).into())),
        (DataType::Decimal256(..), _) => from_integers!(Decimal256Type, |value| i256::from(value).wrapping_pow(3)),
        (DataType::Interval(IntervalUnit::DayTime), _) => {
            from_integers!(IntervalDayTimeType, |value| IntervalDayTime::new(value as i32, (value >> 20) as i32))
        }
        (DataType::Interval(IntervalUnit::MonthDayNano), _) => {
            from_integers!(IntervalMonthDayNanoType, |value| IntervalMonthDayNano::new(value as i32, -3, value))
        }
        (DataType::FixedSizeBinary(_), _) => {
            Arc::new(FixedSizeBinaryArray::try_from_iter((0..len).map(|_| rng.random::<[u8; 3]>())).unwrap())
        }
        (_, Some(1)) => from_integers!(Int8Type, |value| value as i8),
        (_, Some(2)) => from_integers!(Int16Type, |value| value as i16),
        (_, Some(4)) => from_integers!(Int32Type, |value| value as i32),
        (_, Some(_)) => from_integers!(Int64Type, |value| value),
        _ => Arc::new(StringArray::from_iter_values((0..len).map(|_| text(rng)))),
    }
}

pub fn batch(rng: &mut StdRng, fields: Fields, rows: usize) -> RecordBatch {
    structs(rng, &fields, rows, None).into()
}
