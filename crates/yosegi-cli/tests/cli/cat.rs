//! `yosegi cat`, and what reaches the terminal.

use std::io::Read;

use serde_json::json;

use crate::support::{Outcome, Sandbox, numbered};

#[test]
fn columns_pick_paths_at_any_depth() {
    let sandbox = Sandbox::new();
    sandbox.store("a.yosegi", &[json!({"u": {"id": 1, "x": 2}, "items": [{"sku": "s", "n": 3}], "a.b": 4, "z": 5})]);
    let picked = sandbox.run("cat a.yosegi --columns u.id,items.sku -c `a.b`").rows();
    assert_eq!(picked, [json!({"u": {"id": 1}, "items": [{"sku": "s"}], "a.b": 4})]);
    sandbox.run("cat a.yosegi --columns u.di").exits(1, &["no input has the column u.di", "items"]);
    sandbox.run("cat a.yosegi --columns u..id").exits(2, &["--columns"]);
}

#[test]
fn the_limit_counts_rows_over_all_inputs() {
    let sandbox = Sandbox::new();
    sandbox.store("a.yosegi", &numbered(0..3));
    sandbox.store("b.yosegi", &numbered(3..6));
    for limit in [0, 2, 3, 4, 7] {
        assert_eq!(sandbox.run(&format!("cat a.yosegi b.yosegi --limit {limit}")).rows(), numbered(0..limit.min(6)));
    }
}

#[test]
fn a_table_aligns_numbers_and_wide_characters() {
    let sandbox = Sandbox::new();
    sandbox.pipe(r#"{"n":5,"city":"東京"} {"n":1200,"tags":["a","bcdefgh"]}"#, "convert - a.yosegi").ok();
    let expected = ["   n  city  tags", "────  ────  ────────", "   5  東京", r#"1200        ["a","b…"#];
    assert_eq!(sandbox.run("cat a.yosegi --table --cell-width 8").ok().text().lines().collect::<Vec<_>>(), expected);
    sandbox.store("long.yosegi", &numbered(0..50));
    assert_eq!(sandbox.run("cat long.yosegi --table").exits(0, &["first 40 rows"]).text().lines().count(), 42);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    const HOSTILE: &str = "x\u{1b}[2J\u{7}\r\u{7f}\u{9b}£ and a longer run of plain text\"";
    let (sandbox, rows) = (Sandbox::new(), [json!({HOSTILE: HOSTILE, "o": {HOSTILE: [HOSTILE]}})]);
    sandbox.store("d/a.yosegi", &rows);
    std::fs::rename(sandbox.path("d/a.yosegi"), sandbox.path(&format!("d/{HOSTILE}.yosegi"))).unwrap();
    sandbox.write(&format!("bad/{HOSTILE}.yosegi"), HOSTILE);
    let commands = ["cat d", "cat d --table", "cat d --columns missing", "cat bad", "convert d -", "verify d bad"];
    let descriptions = ["schema d", "schema d --json", "schema d --format ddl", "inspect d", "inspect d --json"];
    for command in commands.into_iter().chain(descriptions) {
        let outcome = sandbox.run(command);
        let shown = format!("{}{}", outcome.text(), outcome.stderr);
        assert!(shown.contains("\\u001b[2J"), "{command}: {shown}");
        assert!(!shown.contains(|character: char| character.is_control() && character != '\n'), "{command}: {shown:?}");
    }
    assert_eq!(sandbox.run("cat d").rows(), rows);
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let sandbox = Sandbox::new();
    sandbox.store("a.yosegi --compression none", &numbered(0..50_000));
    for command in ["cat a.yosegi", "cat a.yosegi -t -n 50000", "convert a.yosegi - --to arrow", "merge a.yosegi -"] {
        let mut child = sandbox.command(command).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        assert_eq!(Outcome::from(child.wait_with_output().unwrap()).ok().stderr, "", "{command}");
    }
}

#[test]
fn a_file_that_is_foreign_or_cut_short_is_an_error_that_names_it() {
    let sandbox = Sandbox::new();
    sandbox.store("whole.yosegi", &numbered(0..100));
    let whole = sandbox.read("whole.yosegi");
    sandbox.write("foreign.yosegi", "{\"this\": \"is JSON, and long enough for a header\"}\n");
    sandbox.write("stub.yosegi", &whole[..2]);
    sandbox.write("cut.yosegi", &whole[..whole.len() - 1]);
    for name in ["foreign.yosegi", "stub.yosegi", "cut.yosegi", "absent.yosegi"] {
        for command in ["cat NAME", "schema NAME", "inspect NAME", "verify NAME", "merge NAME o", "convert NAME o.json"]
        {
            sandbox.run(&command.replace("NAME", name)).exits(1, &[name]);
        }
    }
    assert_eq!(sandbox.names(), ["cut.yosegi", "foreign.yosegi", "stub.yosegi", "whole.yosegi"]);
}
