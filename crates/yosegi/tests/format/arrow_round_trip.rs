//! Arrow data comes back as it was written, or is refused.

use std::{collections::HashMap, sync::Arc};

use arrow_array::{
    Array, ArrayRef, Int64Array, RecordBatch, StringArray,
    builder::{Int64Builder, MapBuilder, StringBuilder},
};
use arrow_schema::{DataType, Field, Schema, UnionFields, UnionMode};
use rand::RngExt;
use yosegi::{ErrorKind, WriteOptions, Writer};

use crate::support::{borrowed, from_batches, open, random, schema_of, try_batch, varied_options, write_options};

/// Compares batch by batch, since joining would merge dictionaries.
fn assert_reads_back(bytes: &[u8], written: &RecordBatch, context: &str) {
    let (file, mut start) = (open(bytes), 0);
    assert_eq!(file.schema().unwrap(), written.schema(), "{context}");
    for batch in file.scan().batches().unwrap() {
        let batch = batch.unwrap_or_else(|error| panic!("{context}: {error}"));
        for (column, original) in batch.columns().iter().zip(written.slice(start, batch.num_rows()).columns()) {
            assert_eq!(plain(column).to_data(), plain(original).to_data(), "{context}, from row {start}");
        }
        start += batch.num_rows();
    }
    assert_eq!(start, written.num_rows(), "{context}");
}

/// Arrow's equality looks at the layout of runs and list views, which is not part of their value.
fn plain(array: &ArrayRef) -> ArrayRef {
    fn plain_type(data_type: &DataType) -> DataType {
        let field = |field: &Arc<Field>| Arc::new(Field::clone(field).with_data_type(plain_type(field.data_type())));
        match data_type {
            DataType::RunEndEncoded(_, values) => values.data_type().clone(),
            DataType::Dictionary(_, values) => DataType::clone(values),
            DataType::List(item) | DataType::LargeList(item) | DataType::ListView(item) => DataType::List(field(item)),
            DataType::FixedSizeList(item, size) => DataType::FixedSizeList(field(item), *size),
            DataType::Map(entry, sorted) => DataType::Map(field(entry), *sorted),
            DataType::Struct(fields) => DataType::Struct(fields.iter().map(field).collect()),
            other => other.clone(),
        }
    }
    arrow_cast::cast(array, &plain_type(array.data_type())).unwrap()
}

#[test]
fn every_scalar_type_in_every_encoding_and_compressor() {
    for round in 0..50 {
        let mut rng = random::seeded(round);
        let fields = random::scalar_types()
            .into_iter()
            .enumerate()
            .map(|(index, data_type)| Field::new(format!("c{index}"), data_type, true));
        let batch = random::batch(&mut rng, fields.collect(), if round % 3 == 0 { 30 } else { 400 });
        assert_reads_back(
            &from_batches(std::slice::from_ref(&batch), &borrowed(&varied_options(round))),
            &batch,
            &format!("round {round}"),
        );
    }
}

#[test]
fn random_nested_data_in_any_slices() {
    for round in 0..300 {
        let mut rng = random::seeded(round);
        let (fields, rows) = (
            ["b", "a", "ARRAY"].iter().map(|name| random::field(&mut rng, name, 3)).collect(),
            rng.random_range(0..120),
        );
        let (batch, cut) = (random::batch(&mut rng, fields, rows), rng.random_range(0..=rows));
        let bytes =
            from_batches(&[batch.slice(0, cut), batch.slice(cut, rows - cut)], &borrowed(&varied_options(round)));
        assert_reads_back(&bytes, &batch, &format!("round {round}"));
    }
}

#[test]
fn metadata_and_the_schema_of_an_empty_file_are_kept() {
    let metadata = HashMap::from([("unit".to_owned(), "円".to_owned())]);
    let schema = Arc::new(Schema::new_with_metadata(
        vec![Field::new("price", DataType::Int64, false).with_metadata(metadata.clone())],
        metadata,
    ));
    let bytes = Writer::try_new(Vec::new(), schema.clone(), WriteOptions::default()).unwrap().finish().unwrap();
    assert_eq!(try_batch(open(&bytes).scan()).unwrap(), RecordBatch::new_empty(schema));
}

#[test]
fn a_map_with_a_new_key_in_every_row_stays_one_column_of_entries() {
    let mut maps = MapBuilder::new(None, StringBuilder::new(), Int64Builder::new());
    for row in 0..30_000 {
        maps.keys().append_value(format!("id{}", row / 2));
        maps.values().append_option((row % 7 > 0).then_some(row));
        maps.append(true).unwrap();
    }
    let batch = RecordBatch::try_from_iter([("m", Arc::new(maps.finish()) as ArrayRef)]).unwrap();
    // No one spread has too many keys; the file as a whole does.
    let bytes = from_batches(std::slice::from_ref(&batch), &[("record.writer.max.rows", "1000")]);
    assert_reads_back(&bytes, &batch, "map");
    assert!(bytes.len() < 15_000 * 40, "{} bytes look like a column per key", bytes.len());
}

#[test]
fn types_that_would_not_come_back_are_refused_before_any_byte() {
    let union = DataType::Union(UnionFields::from_fields([Field::new("a", DataType::Int32, true)]), UnionMode::Dense);
    let ordered = Field::new_dictionary("c", DataType::Int8, DataType::Utf8, true).with_dict_is_ordered(true);
    let twice = Field::new_struct("c", vec![Field::new("x", DataType::Int8, true); 2], true);
    for field in [Field::new("c", union, true), ordered, twice] {
        let mut sink = Vec::new();
        let error = Writer::try_new(&mut sink, schema_of([field]), WriteOptions::default()).err().unwrap();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.column().unwrap().starts_with('c') && sink.is_empty(),
            "{error}"
        );
    }
}

#[test]
fn a_batch_of_another_schema_is_refused_and_the_writer_goes_on() {
    let column = |name, array: ArrayRef| RecordBatch::try_from_iter([(name, array)]).unwrap();
    let good = column("a", Arc::new(Int64Array::from(vec![1])));
    let mut writer = Writer::try_new(Vec::new(), good.schema(), WriteOptions::default()).unwrap();
    for bad in [column("b", good.column(0).clone()), column("a", Arc::new(StringArray::from(vec!["1"])))] {
        assert_eq!(writer.write(&bad).unwrap_err().kind(), ErrorKind::InvalidInput);
    }
    writer.write(&good).unwrap();
    assert_reads_back(&writer.finish().unwrap(), &good, "after refusals");
}

#[test]
fn a_spread_is_split_to_fit_its_block_but_a_row_cannot_be() {
    let mut rng = random::seeded(1);
    let mut noise = |length| (0..length).map(|_| rng.random_range('!'..='~')).collect::<String>();
    let texts = |texts: Vec<String>| {
        RecordBatch::try_from_iter([("s", Arc::new(StringArray::from(texts)) as ArrayRef)]).unwrap()
    };
    let fitting = texts((0..200).map(|_| noise(500)).collect());
    assert_reads_back(&from_batches(std::slice::from_ref(&fitting), &[("block.size", "4096")]), &fitting, "split");
    let mut writer = Writer::try_new(Vec::new(), fitting.schema(), write_options(&[("block.size", "4096")])).unwrap();
    writer.write(&texts(vec![noise(9000)])).unwrap();
    assert!(writer.finish().unwrap_err().to_string().contains("block.size"));
}

#[test]
fn bad_writer_options_are_refused_by_name() {
    let bad = [
        ("compression", "bogus"),
        ("block.size", "64MB"),
        ("record.writer.max.rows", "0"),
        ("spread.column.maker.setting", r#"{"long_maker_class":"ND4"}"#),
        ("compress.optimize.allowed.ratio", "-1"),
        ("column.encrypt.setting", "{}"),
        ("block.maker.class", "jp.co.yahoo.yosegi.block.EncryptionSupportedBlockWriter"),
    ];
    for (key, value) in bad {
        let error = WriteOptions::from_pairs([(key, value)]).unwrap_err();
        assert!(error.kind() == ErrorKind::InvalidOption && error.to_string().contains(key), "{error}");
    }
}

#[test]
fn few_distinct_strings_of_equal_and_mixed_lengths() {
    let mut rng = random::seeded(1);
    for lengths in [0..=0, 1..=1, 2..=2, 3..=3, 4..=4, 0..=8, 0..=9, 30..=32, 31..=33] {
        let words: Vec<String> = (0..20)
            .map(|_| (0..rng.random_range(lengths.clone())).map(|_| rng.random_range('a'..='z')).collect())
            .collect();
        let pick = |_| rng.random_bool(0.9).then(|| &words[rng.random_range(0..words.len())]);
        let column: ArrayRef = Arc::new((0..1000).map(pick).collect::<StringArray>());
        let batch = RecordBatch::try_from_iter([("word", column)]).unwrap();
        assert_reads_back(&from_batches(std::slice::from_ref(&batch), &[]), &batch, &format!("{lengths:?}"));
    }
}

/// The size of the file, which must read back.
fn stored_size(numbers: impl Iterator<Item = i64>) -> usize {
    let batch =
        RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from_iter_values(numbers)) as ArrayRef)]).unwrap();
    let bytes = from_batches(std::slice::from_ref(&batch), &[]);
    assert_reads_back(&bytes, &batch, "numbers");
    bytes.len()
}

#[test]
fn dictionaries_of_few_and_many_values_hold_each_once() {
    let mut rng = random::seeded(2);
    for distinct in [2, 200, 257, 3000] {
        let pool: Vec<i64> = (0..distinct).map(|_| rng.random()).collect();
        let size = stored_size((0..40_000).map(|_| pool[rng.random_range(0..distinct)]));
        assert!(size < 2 * 40_000 + 8 * distinct + 1000, "{size} bytes for {distinct} values");
    }
}

#[test]
fn numbers_shrink_by_their_repeats_and_by_their_skew() {
    let mut rng = random::seeded(3);
    let noise: Vec<i64> = (0..10_000).map(|_| rng.random()).collect();
    assert!(stored_size(noise.iter().copied().cycle().take(40_000)) < 8 * 10_000 * 11 / 10);
    // Four bits in each byte are noise.
    assert!(stored_size(noise.iter().map(|number| number & 0x0F0F_0F0F_0F0F_0F0F)) < 8 * 10_000 * 6 / 10);
}
