//! Input past a limit is refused, and input at it works on a small stack.

use serde_json::json;
use yosegi::{ErrorKind, limits};

use crate::support::{from_json, open, to_lines, try_from_json, try_text};

fn nested(levels: usize, open: &str, close: &str) -> String {
    format!("{{\"a\":{}1{}}}\n", open.repeat(levels - 1), close.repeat(levels - 1))
}

#[test]
fn the_deepest_values_fit_the_stack_of_a_jvm_thread() {
    let on_small_stack = std::thread::Builder::new().stack_size(512 << 10).spawn(|| {
        for (opening, closing) in [("[", "]"), ("{\"a\":", "}"), ("[0,", "]")] {
            let json = nested(limits::MAX_NESTING, opening, closing);
            let scan = open(&from_json(&json, &[])).scan().with_threads(false);
            assert_eq!(try_text(scan.clone()).unwrap(), json);
            let batch = scan.batches().unwrap().next_batch().unwrap().unwrap();
            let again = crate::support::from_batches(&[batch], &[]);
            assert_eq!(try_text(open(&again).scan().with_threads(false)).unwrap(), json);
            assert_eq!(open(&again).scan().with_threads(false).batches().unwrap().count(), 1);
        }
    });
    on_small_stack.unwrap().join().unwrap();
}

#[test]
fn deeper_values_and_more_columns_are_refused() {
    let wide: Vec<_> = (0..=limits::MAX_COLUMNS).map(|column| json!({format!("c{column}"): 1})).collect();
    let wide = json!(wide.iter().flat_map(|row| row.as_object().unwrap().clone()).collect::<serde_json::Map<_, _>>());
    for json in [nested(limits::MAX_NESTING + 1, "[", "]"), nested(1_000_000, "{\"a\":", "}"), to_lines(&[wide])] {
        assert_eq!(try_from_json(json, &[]).unwrap_err().kind(), ErrorKind::Limit);
    }
}

/// A file without the extension, written out field by field.
fn handmade(rows: i32, tree: &[u8], data: &[u8]) -> Vec<u8> {
    let header = [&b"$CLM"[..], &int(1 << 26), &blob(&utf16("B0"))].concat();
    [&header[..], &blob(b"default"), &blob(&[0; 8]), &int(1), &int(rows), &blob(tree), data].concat()
}

fn int(value: i32) -> [u8; 4] {
    value.to_be_bytes()
}

fn blob(bytes: &[u8]) -> Vec<u8> {
    [&int(bytes.len() as i32)[..], bytes].concat()
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_be_bytes).collect()
}

fn one_column(encoding: &str, compressor: &str, column_type: u8, rows: i32, payload: &[u8]) -> Vec<u8> {
    let names = [encoding, compressor, "a"].map(|name| blob(&utf16(name))).concat();
    let descriptor =
        [&names[..], &[column_type], &[rows, 0, 0, -1, 0, payload.len() as i32].map(int).concat()].concat();
    let node = [&[0; 12][..], &blob(&[&int(0)[..], &blob(&descriptor)].concat())].concat();
    handmade(rows, &[&int(1)[..], &blob(b"a"), &node, &[0; 12]].concat(), payload)
}

#[test]
fn sizes_that_a_few_bytes_claim_are_refused() {
    assert_eq!(
        try_text(open(&one_column("C0", "default", 10, 2, &7i64.to_be_bytes())).scan()).unwrap(),
        "{\"a\":7}\n{\"a\":7}\n"
    );
    let deep_tree = [&[&int(1)[..], &blob(b"a")].concat().repeat(100_000)[..], &[0; 16]].concat();
    let claims = [
        (one_column("C0", "default", 10, i32::MAX, &7i64.to_be_bytes()), ErrorKind::Limit),
        (one_column("ML0", "default", 2, 1, &[&int(i32::MAX)[..], &[4, 0], &int(i32::MAX)].concat()), ErrorKind::Limit),
        (one_column("ML0", "default", 2, 1, &[&int(1 << 25)[..], &[4, 0], &int(1 << 25)].concat()), ErrorKind::Corrupt),
        (handmade(limits::MAX_SPREAD_ROWS as i32, &[0; 16], &[]), ErrorKind::Corrupt),
        (handmade(1, &deep_tree, &[]), ErrorKind::Limit),
        (one_column("ND6", "gzip", 6, 1, &[&int(i32::MAX)[..], b"\x1f\x8b\x08\0"].concat()), ErrorKind::Corrupt),
    ];
    for (bytes, kind) in claims {
        assert_eq!(try_text(open(&bytes).scan()).unwrap_err().kind(), kind);
    }
}

#[test]
fn over_two_gibibytes_of_strings_in_one_spread_come_in_several_batches() {
    let (rows, length) = (2100, 1 << 20);
    let file = open(&one_column("C0", "default", 12, rows, &blob(&vec![b'x'; length])));
    let mut reader = file.scan().with_threads(false).batches().unwrap();
    let sizes: Vec<_> = std::iter::from_fn(|| reader.next_batch().unwrap()).map(|batch| batch.num_rows()).collect();
    assert!(sizes.len() > 1 && sizes.iter().sum::<usize>() == rows as usize, "{sizes:?}");
}
