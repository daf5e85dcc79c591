//! `yosegi merge`, and `verify` and `salvage` on damaged files.

use serde_json::{Value, json};

use crate::support::{SMALL_BLOCKS, Sandbox, assert_identical, numbered};

const BLOCK_BYTES: usize = 4096;

/// With 400 rows in `sound.yosegi`. Also gives the rows of each block.
fn sample() -> (Sandbox, Vec<usize>) {
    let sandbox = Sandbox::new();
    sandbox.store(&format!("sound.yosegi {SMALL_BLOCKS}"), &numbered(0..400));
    let report = sandbox.run("inspect sound.yosegi --json").json();
    let rows = |block: &Value| 20 * block["spread_rows"].as_array().unwrap().len();
    let block_rows: Vec<_> = report["blocks"].as_array().unwrap().iter().map(rows).collect();
    assert!(block_rows.len() > 3);
    (sandbox, block_rows)
}

/// Changes the stored text of a row, and gives the number of its block.
fn damage_row(bytes: &mut [u8], id: usize) -> usize {
    let text = format!("row {id} of");
    let at = bytes.windows(text.len()).rposition(|window| window == text.as_bytes()).unwrap();
    bytes[at] ^= 1;
    at / BLOCK_BYTES
}

#[test]
fn merge_keeps_empties_nulls_and_exact_numbers() {
    let sandbox = Sandbox::new();
    let texts = ["{\"v\":[]}\n{\"v\":{}}\n{\"v\":null}\n{}\n", "{}\n", "", "{\"v\":1.0,\"w\":18446744073709551616}\n"];
    for (index, text) in texts.iter().enumerate() {
        sandbox.pipe(text, &format!("convert - {index}.yosegi")).ok();
    }
    sandbox.run("merge *.yosegi all").ok();
    assert_eq!(sandbox.run("cat all").ok().text(), texts.concat());
    sandbox.run("verify all").ok();
}

#[test]
fn merge_copies_chunks_into_fewer_blocks() {
    let (sandbox, _) = sample();
    sandbox.run("merge sound.yosegi sound.yosegi twice.yosegi").ok();
    assert_identical(&sandbox.run("cat twice.yosegi").rows(), &[numbered(0..400), numbered(0..400)].concat(), "twice");
    let report = sandbox.run("inspect twice.yosegi --json").json();
    assert_eq!((report["blocks"].as_array().unwrap().len(), &report["spreads"]), (1, &json!(40)));
    // Encoding again would have used Zstandard.
    assert_eq!(report["columns"][1]["compressors"], json!(["default"]));
}

#[test]
fn merge_splits_a_spread_that_is_larger_than_a_block() {
    let sandbox = Sandbox::new();
    sandbox.store("a.yosegi --compression none", &numbered(0..2000));
    sandbox.run("merge a.yosegi b.yosegi --option block.size=2048").ok();
    assert_eq!(sandbox.run("cat b.yosegi").rows(), numbered(0..2000));
}

#[test]
fn an_output_that_is_an_input_is_refused_under_any_name() {
    let (sandbox, _) = sample();
    let before = sandbox.read("sound.yosegi");
    std::fs::hard_link(sandbox.path("sound.yosegi"), sandbox.path("hard.yosegi")).unwrap();
    std::os::unix::fs::symlink("sound.yosegi", sandbox.path("soft.yosegi")).unwrap();
    for paths in
        ["sound.yosegi ./sound.yosegi", "sound.yosegi hard.yosegi", "sound.yosegi soft.yosegi", ". sound.yosegi"]
    {
        for command in ["merge", "salvage", "convert"] {
            sandbox.run(&format!("{command} {paths} --overwrite")).exits(1, &["one of the inputs"]);
        }
    }
    assert_eq!(sandbox.read("sound.yosegi"), before);
}

#[test]
fn damaged_chunks_are_named_and_only_their_spreads_are_lost() {
    let (sandbox, _) = sample();
    let mut bytes = sandbox.read("sound.yosegi");
    let blocks = [damage_row(&mut bytes, 25), damage_row(&mut bytes, 305)];
    sandbox.write("bad.yosegi", bytes);
    let verdict = sandbox.run("verify sound.yosegi bad.yosegi").exits(1, &["bad.yosegi failed"]);
    let lines: Vec<_> = verdict.text().lines().collect();
    assert_eq!(lines[0], "sound.yosegi: ok, 400 rows");
    assert!(
        lines[1].contains("text") && lines[1].ends_with(&format!("block {}, rows 21 to 40", blocks[0])),
        "{lines:?}"
    );
    assert!(lines[2].ends_with(&format!("block {}, rows 301 to 320", blocks[1])), "{lines:?}");

    sandbox.run("merge bad.yosegi out.yosegi").exits(1, &["bad.yosegi", "checksum"]);
    sandbox.run("salvage bad.yosegi out.yosegi").exits(0, &["lost rows 21 to 40", "lost rows 301 to 320", "kept 360"]);
    assert_eq!(sandbox.run("cat out.yosegi").rows(), [0..20, 40..300, 320..400].map(numbered).concat());
    sandbox.run("verify out.yosegi").ok();
}

#[test]
fn blocks_after_a_destroyed_head_are_salvaged() {
    let (sandbox, block_rows) = sample();
    let mut bytes = sandbox.read("sound.yosegi");
    bytes[BLOCK_BYTES..BLOCK_BYTES + 100].fill(0);
    sandbox.write("bad.yosegi", bytes);
    let (start, end) = (block_rows[0], block_rows[0] + block_rows[1]);
    sandbox.run("salvage bad.yosegi out.yosegi").exits(0, &[&format!("from row {} in block 1", start + 1)]);
    assert_eq!(sandbox.run("cat out.yosegi").rows(), [0..start, end..400].map(numbered).concat());
}

#[test]
fn a_file_that_is_cut_anywhere_keeps_its_whole_blocks() {
    let (sandbox, block_rows) = sample();
    let bytes = sandbox.read("sound.yosegi");
    for length in (2 * BLOCK_BYTES..3 * BLOCK_BYTES).step_by(256) {
        sandbox.write("cut.yosegi", &bytes[..length]);
        sandbox.run("verify cut.yosegi").exits(1, &["cut.yosegi"]);
        sandbox.run("salvage cut.yosegi out.yosegi --overwrite").exits(0, &["lost"]);
        let rows = sandbox.run("cat out.yosegi").rows();
        assert!(rows.len() >= block_rows[0] + block_rows[1] && rows == numbered(0..rows.len()), "{length} bytes");
    }
}
