//! Any bytes ingested as JSON give an error, or a file with the records that another parser finds in them.
#![no_main]

use std::sync::Arc;

use serde_json::{Deserializer, Value};
use yosegi::{MemorySource, SchemalessWriter, WriteOptions, YosegiFile};

fn records(json: &[u8]) -> Option<Vec<Value>> {
    let values: Vec<Value> = Deserializer::from_slice(json).into_iter().collect::<Result<_, _>>().ok()?;
    Some(
        values
            .into_iter()
            .flat_map(|value| if let Value::Array(items) = value { items } else { vec![value] })
            .collect(),
    )
}

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    let options = WriteOptions::from_pairs([("spread.size", "64"), ("record.writer.max.rows", "3")]).unwrap();
    let mut writer = SchemalessWriter::try_new(Vec::new(), options.with_threads(false)).unwrap();
    let Ok(bytes) = writer.write_json("fuzz", json).and_then(|()| writer.finish()) else { return };
    let scan = YosegiFile::new(Arc::new(MemorySource::new("fuzz", bytes))).scan().with_threads(false);
    scan.clone().batches().unwrap().for_each(|batch| drop(batch.unwrap()));
    let lines: Vec<u8> = scan.json_lines().unwrap().flat_map(|lines| lines.unwrap().to_vec()).collect();
    // The other parser reads the integer `-0` as a float.
    if let Some(expected) = records(json).filter(|_| !json.windows(2).any(|pair| pair == b"-0")) {
        assert_eq!(records(&lines), Some(expected));
    }
});
