//! Damage gives an error or the right rows.

use std::io::{self, Write};

use rand::RngExt;
use serde_json::json;
use yosegi::{AtomicFile, ErrorKind, SchemalessWriter, YosegiFile};

use crate::support::{
    cases, from_batches, from_json, open, random, stored_rows, to_lines, try_batch, try_text, write_options,
};

fn our_files() -> Vec<Vec<u8>> {
    let mut rng = random::seeded(5);
    let rows: Vec<_> = (0..9).map(|row| json!({"a": [row, null], "u": random::pick(&mut rng, &[json!({}), json!([]), json!("x"), json!(null)])})).collect();
    let fields = ["x", "y"].iter().map(|name| random::field(&mut rng, name, 2)).collect();
    let batch = random::batch(&mut rng, fields, 12);
    let small_blocks =
        |compression| [("compression", compression), ("block.size", "1400"), ("record.writer.max.rows", "3")];
    vec![
        from_json(to_lines(&rows), &small_blocks("default")),
        from_json(to_lines(&rows), &small_blocks("zstd")),
        from_batches(&[batch], &[]),
    ]
}

fn read_both_ways(file: &YosegiFile) -> yosegi::Result<(String, String)> {
    Ok((try_text(file.scan().with_threads(false))?, format!("{:?}", try_batch(file.scan().with_threads(false))?)))
}

fn assert_error_or_same(damaged: &[u8], sound: &(String, String), what: &str) {
    match read_both_ways(&open(damaged)) {
        Ok(rows) => assert_eq!(&rows, sound, "{what}"),
        Err(error) => assert_eq!(error.file(), Some("test.yosegi"), "{what}: {error}"),
    }
}

#[test]
fn no_flipped_byte_in_our_files_gives_wrong_rows() {
    for bytes in our_files() {
        let sound = read_both_ways(&open(&bytes)).unwrap();
        for (at, mask) in (0..bytes.len()).flat_map(|at| [(at, 0xFF), (at, 1 << (at % 8)), (at, 1)]) {
            let mut damaged = bytes.clone();
            damaged[at] ^= mask;
            assert_error_or_same(&damaged, &sound, &format!("byte {at} ^ {mask}"));
        }
    }
}

#[test]
fn every_truncation_of_our_files_is_an_error() {
    for bytes in our_files() {
        let sound = read_both_ways(&open(&bytes)).unwrap();
        // The last byte can be the gap that only Java needs.
        assert_error_or_same(&bytes[..bytes.len() - 1], &sound, "last byte");
        for length in 1..bytes.len() - 1 {
            assert_eq!(
                try_text(open(&bytes[..length]).scan()).unwrap_err().kind(),
                ErrorKind::Corrupt,
                "{length} bytes"
            );
        }
    }
}

#[test]
fn a_missing_block_and_a_newer_version_are_named() {
    let bytes = our_files().remove(0);
    assert!(bytes.len() > 2800);
    let without_second = [&bytes[..1400], &bytes[2800..]].concat();
    assert!(try_text(open(&without_second).scan()).unwrap_err().to_string().contains("out of place"));
    let mut newer = bytes.clone();
    newer[memchr::memmem::find(&bytes, b"YSGX").unwrap() + 5] = 2;
    let error = open(&newer).schema().unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("version 2"), "{error}");
}

#[test]
fn other_files_are_named_and_an_empty_one_has_no_rows() {
    assert!(open(b"{\"a\": 1}").schema().unwrap_err().to_string().starts_with("test.yosegi: not a Yosegi file"));
    assert!(open(b"").schema().unwrap().fields().is_empty() && stored_rows(open(b"").scan()).is_empty());
}

/// `YOSEGI_DAMAGE_ROUNDS` makes this a long run.
#[test]
fn damage_to_files_from_java_never_panics() {
    let rounds = std::env::var("YOSEGI_DAMAGE_ROUNDS").map_or(12, |rounds| rounds.parse().unwrap());
    let (mut rng, mut errors) = (random::seeded(8), 0);
    for case in cases::suites(&["core", "legacy", "encrypted"]) {
        let (bytes, options) = (
            std::fs::read(case.path()).unwrap(),
            std::sync::Arc::new(yosegi::ReadOptions::from_pairs(case.options()).unwrap()),
        );
        for _ in 0..if bytes.len() < 20_000 { rounds } else { 0 } {
            let mut damaged = bytes.clone();
            match rng.random_range(0..8) {
                0 => damaged.truncate(rng.random_range(1..bytes.len())),
                _ => damaged[rng.random_range(0..bytes.len())] ^= 1 << rng.random_range(0..8),
            }
            let scan = open(&damaged).with_options(options.clone()).scan().with_limit(100_000);
            errors += usize::from(try_text(scan.clone()).and_then(|_| try_batch(scan)).is_err());
        }
    }
    assert!(errors > 100, "only {errors} kinds of damage were noticed");
}

#[test]
fn damage_inside_a_gzip_stream_from_java_is_caught_by_its_crc() {
    let is_gzip =
        |case: &cases::Case| case.entry["blocks"] == 1 && std::fs::metadata(case.path()).unwrap().len() < 3000;
    let mut streams = 0;
    for case in cases::suite("core").into_iter().filter(is_gzip).take(25) {
        let (bytes, sound) = (std::fs::read(case.path()).unwrap(), try_text(case.file().scan()).unwrap());
        for start in memchr::memmem::find_iter(&bytes, b"\x1f\x8b\x08\0\0\0\0\0") {
            let mut rest = &bytes[start..];
            io::copy(&mut flate2::bufread::GzDecoder::new(&mut rest), &mut io::sink()).unwrap();
            streams += 1;
            for at in start..bytes.len() - rest.len() {
                let mut damaged = bytes.clone();
                damaged[at] ^= 0x10;
                assert!(try_text(open(&damaged).scan()).map_or(true, |text| text == sound), "{} at {at}", case.name);
            }
        }
    }
    assert!(streams > 10);
}

/// Fails one write, as a full disk does, and then accepts more.
struct FullDisk<'a> {
    written: &'a mut Vec<u8>,
    room: usize,
}

impl Write for FullDisk<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.written.len() >= self.room {
            self.room = usize::MAX;
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.written.write(&bytes[..bytes.len().min(self.room - self.written.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_failed_write_leaves_nothing_that_reads_as_complete() {
    let json = "{\"a\":[1,2,3]}\n".repeat(60);
    for room in [1, 1024, 1500, 2048] {
        let mut written = Vec::new();
        let options = write_options(&[("block.size", "1024"), ("record.writer.max.rows", "5")]);
        let mut writer = SchemalessWriter::try_new(FullDisk { written: &mut written, room }, options).unwrap();
        assert_eq!(writer.write_json("input", json.as_bytes()).unwrap_err().kind(), ErrorKind::Io);
        assert!(writer.finish().is_err() && try_text(open(&written).scan()).is_err());
    }
}

#[test]
fn an_atomic_file_replaces_another_only_on_request_and_on_commit() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("out");
    std::fs::write(&path, "old").unwrap();
    assert!(AtomicFile::create(&path, false).unwrap_err().to_string().contains("already exists"));
    AtomicFile::create(&path, true).unwrap().write_all(b"abandoned").unwrap();
    assert_eq!((std::fs::read(&path).unwrap(), directory.path().read_dir().unwrap().count()), (b"old".into(), 1));
    let mut file = AtomicFile::create(&path, true).unwrap();
    file.write_all(b"new").unwrap();
    file.commit().unwrap();
    assert_eq!(std::fs::read(&path).unwrap(), b"new");
}
