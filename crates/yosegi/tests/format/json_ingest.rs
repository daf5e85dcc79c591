//! JSON comes back equal, however it was saved.

use arrow_schema::DataType;
use serde_json::{Value, json};
use yosegi::{ErrorKind, is_variant};

use crate::support::{
    arrow_rows, borrowed, from_json, open, open_with, random, stored_rows, to_lines, try_from_json, try_text,
    varied_options,
};

/// Small pieces, so that records are cut apart wherever they can be.
const SMALL_PIECES: (&str, &str) = ("spread.size", "50");

fn text_of(json: impl AsRef<[u8]>, options: &[(&str, &str)]) -> String {
    try_text(open(&from_json(json, options)).scan()).unwrap()
}

#[test]
fn random_json_in_every_encoding_and_compressor() {
    for round in 0..100 {
        let mut rng = random::seeded(round);
        let rows: Vec<Value> = (0..60).map(|_| random::json_object(&mut rng, 3)).collect();
        let options = [varied_options(round), vec![("block.size", "400000".into())]].concat();
        let file = open(&from_json(to_lines(&rows), &borrowed(&options)));
        assert_eq!(to_lines(&stored_rows(file.scan())), to_lines(&rows), "round {round}");
        assert_eq!(arrow_rows(file.scan()).len(), rows.len(), "round {round} reads under its inferred schema");
    }
}

#[test]
fn empties_nulls_and_numbers_are_kept_apart() {
    let values = [
        "[]",
        "{}",
        "null",
        "[null]",
        "[[],{}]",
        "1",
        "1.0",
        "-0.0",
        "18446744073709551616",
        "-9223372036854775808",
        "1e400",
        "1e-400",
    ];
    let huge = format!("1{}", "0".repeat(60));
    let lines: String =
        values.iter().chain([&huge.as_str()]).map(|value| format!("{{\"v\":{value}}}\n{{}}\n")).collect();
    assert_eq!(text_of(&lines, &[]), lines);
}

#[test]
fn json_as_people_save_it_gives_the_same_rows() {
    let rows = [json!({"a": "}\n{ \"😀\\", "b": [{"c": 1}, {"c": 2}]}), json!({}), json!({"a": "],"})];
    let clean = to_lines(&rows);
    let pretty = |value: &Value| serde_json::to_string_pretty(value).unwrap();
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{FEFF}{clean}").encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let saved = [
        format!("\u{FEFF}{clean}").into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        format!("\n \n{}", clean.replace('\n', "\n\n")).into_bytes(),
        clean.trim_end().into(),
        clean.replace('\n', "").into_bytes(),
        clean.replace('\n', "\n\u{FEFF}").into_bytes(),
        rows.iter().map(|row| pretty(row) + "\n").collect::<String>().into_bytes(),
        json!(rows).to_string().into_bytes(),
        format!("{}{}\n", " ".repeat(120), pretty(&json!(rows))).into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for (index, input) in saved.iter().enumerate() {
        for options in [&[][..], &[SMALL_PIECES]] {
            assert_eq!(stored_rows(open(&from_json(input, options)).scan()), rows, "form {index} with {options:?}");
        }
    }
    for empty in ["", " \n", "[]"] {
        assert_eq!(text_of(empty, &[]), "");
    }
}

#[test]
fn a_malformed_record_is_an_error_with_its_line() {
    let good = "{\"a\":1}\n".repeat(20);
    let cases: [(&[u8], &str); 15] = [
        (b"{\"a\":}", "malformed JSON"),
        (b"{\"a\":1", "malformed JSON"),
        (b"{\"a\":\"open", "malformed JSON"),
        (b"{\"a\":01}", "malformed JSON"),
        (b"{\"a\":NaN}", "NaN"),
        (b"{\"a\":\"\xff\"}", "UTF-8"),
        (b"{\"a\":1,\"a\":2}", "\"a\" twice"),
        (b"7", "must be a JSON object"),
        (b"```json", "found \"```json\""),
        (b"// a note", "no comments"),
        (b"{'a':1}", "double quotes"),
        (b"{\"a\":1},", "separated by commas"),
        (b"{\"a\":-Infinity}", "Infinity"),
        (b"{\"a\":\"\\ud83d cut\"}", "surrogate"),
        (b"{\0\"\0a\0", "UTF-16"),
    ];
    for (bad, cause) in cases {
        for options in [&[][..], &[SMALL_PIECES]] {
            let error = try_from_json([good.as_bytes(), bad, b"\n", good.as_bytes()].concat(), options).unwrap_err();
            let message = error.to_string();
            assert!(
                error.kind() == ErrorKind::InvalidInput
                    && message.starts_with("input.json: line 21:")
                    && message.contains(cause),
                "{message}"
            );
        }
    }
    for bad in ["[{}", "[{},]", "[{} {}]", "[{}] x", "[1]"] {
        assert_eq!(try_from_json(bad, &[]).unwrap_err().kind(), ErrorKind::InvalidInput, "{bad}");
    }
}

#[test]
fn any_changed_byte_is_read_or_refused_as_by_another_parser() {
    let record =
        r#"{"a":[1,-20,3.5e1,{},[]],"long plain name":"é \"and\"\tso\r\non\/\\","\u00e9\n":{"t":true,"n":null},"z":0}"#;
    for (at, byte) in (1..record.len()).flat_map(|at| b"\"\\,:{}[] \n\x1f019.eE-x\xc3".map(|byte| (at, byte))) {
        let mut changed = record.as_bytes().to_vec();
        changed[at] = byte;
        let expected: Option<Vec<Value>> =
            serde_json::Deserializer::from_slice(&changed).into_iter().map(Result::ok).collect();
        let bytes = try_from_json(&changed, &[("compression", "none")]).ok();
        // The other parser reads the integer `-0` as a float.
        if !changed.windows(2).any(|pair| pair == b"-0") {
            assert_eq!(bytes.map(|bytes| stored_rows(open(&bytes).scan())), expected, "{}", changed.escape_ascii());
        }
    }
}

#[test]
fn an_object_keyed_by_identifiers_is_stored_as_entries_and_reads_as_variant() {
    let row = |row: usize| match row % 100 {
        0 => json!({"by_id": [row]}),
        _ => json!({"by_id": {format!("u{row}"): {"n": row, "tags": {format!("t{row}"): null}}, "fixed": "x"}}),
    };
    let rows: Vec<Value> = (0..12_000).map(row).collect();
    for spread_rows in ["50000", "500"] {
        let bytes = from_json(to_lines(&rows), &[("record.writer.max.rows", spread_rows), ("spread.size", "100000")]);
        assert!(is_variant(open(&bytes).schema().unwrap().field(0)));
        assert!(stored_rows(open(&bytes).scan()) == rows && arrow_rows(open(&bytes).scan()) == rows);
        let picked =
            stored_rows(open_with(&bytes, &[("spread.reader.read.column.names", r#"[["by_id","u11999"]]"#)]).scan());
        assert_eq!(
            picked[11_998..],
            [json!({"by_id": {}}), json!({"by_id": {"u11999": {"n": 11_999, "tags": {"t11999": null}}}})]
        );
    }
}

#[test]
fn many_keys_at_two_levels_turn_the_outer_object_into_entries() {
    let rows: Vec<Value> = (0..40_000)
        .map(|row| json!({"m": {format!("a{}", row % 200): {format!("b{}", row / 200): row}}, "s": {"x": 1}}))
        .collect();
    let file = open(&from_json(to_lines(&rows), &[]));
    let schema = file.schema().unwrap();
    assert!(
        is_variant(schema.field(0))
            && !is_variant(schema.field(1))
            && matches!(schema.field(1).data_type(), DataType::Struct(_))
    );
    assert!(stored_rows(file.scan()) == rows);
}
