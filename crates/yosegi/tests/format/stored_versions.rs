//! Files of every released format version keep opening. They are never written again.

use std::fs;

use arrow_ipc::reader::FileReader;
use yosegi::YosegiFile;

use crate::support::{cases::repository, parse_lines, stored_rows, to_lines, try_batch};

fn version_1(name: &str) -> std::path::PathBuf {
    repository().join("testdata/format-1").join(name)
}

#[test]
fn version_1_from_json() {
    let input = parse_lines(&fs::read_to_string(version_1("schemaless.jsonl")).unwrap());
    assert_eq!(
        to_lines(&stored_rows(YosegiFile::open(version_1("schemaless.yosegi")).unwrap().scan())),
        to_lines(&input)
    );
}

#[test]
fn version_1_from_arrow() {
    let input =
        FileReader::try_new(fs::File::open(version_1("typed.arrow")).unwrap(), None).unwrap().next().unwrap().unwrap();
    assert_eq!(try_batch(YosegiFile::open(version_1("typed.yosegi")).unwrap().scan()).unwrap(), input);
}

#[test]
fn version_1_from_variant() {
    crate::variant::assert_primitives(
        &try_batch(YosegiFile::open(version_1("variant.yosegi")).unwrap().scan()).unwrap(),
    );
}
