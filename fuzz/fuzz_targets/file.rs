//! Any bytes read as a file give rows or an error.
#![no_main]

use std::sync::Arc;

use yosegi::{Filter, Literal, MemorySource, ReadOptions, Test, YosegiFile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Checksums would stop nearly every mutation of our own files at the head.
    let options = ReadOptions::from_pairs([("yosegi.verify.checksums", "false")]).unwrap();
    let file = YosegiFile::new(Arc::new(MemorySource::new("fuzz", bytes))).with_options(options);
    let scan = file.scan().with_threads(false).with_limit(2000);
    drop(scan.clone().json_lines().map(Iterator::count));
    let Ok(schema) = file.schema() else { return };
    drop(scan.clone().with_schema(schema.clone()).batches().map(Iterator::count));
    if let Some(field) = schema.fields().first() {
        let literals = [Literal::Int(1), Literal::Text("a".into())];
        let filter =
            Filter::And(literals.map(|literal| Filter::test([field.name().as_str()], Test::Gt(literal))).into());
        drop(scan.with_schema(schema.clone()).with_filter(filter).batches().map(Iterator::count));
    }
});
