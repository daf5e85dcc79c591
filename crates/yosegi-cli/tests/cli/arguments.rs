//! Inputs, usage, help and completions.

use crate::support::{Sandbox, numbered};

const COMMANDS: [&str; 8] = ["cat", "schema", "convert", "inspect", "verify", "merge", "salvage", "completions"];

#[test]
fn directories_and_globs_are_read_in_name_order() {
    let sandbox = Sandbox::new();
    for (id, name) in ["d/a.yosegi", "d/b/part-0 --to yosegi", "d/c.yosegi"].into_iter().enumerate().rev() {
        sandbox.store(name, &numbered(id..id + 1));
    }
    for marker in ["d/_SUCCESS", "d/.a.yosegi.crc", "d/_temporary/0.yosegi", "d/notes.txt"] {
        sandbox.write(marker, "not data");
    }
    assert_eq!(sandbox.run("cat d").exits(0, &["skipped 1 file", "notes.txt"]).rows(), numbered(0..3));
    assert_eq!(sandbox.run("cat d/*.yosegi").rows(), [numbered(0..1), numbered(2..3)].concat());
    assert_eq!(sandbox.run("cat **/part-?").rows(), numbered(1..2));
    sandbox.run("cat d/*.parquet").exits(1, &["no file matches"]);
    sandbox.store("odd[1].yosegi", &numbered(0..2));
    assert_eq!(sandbox.run("cat odd[1].yosegi").rows(), numbered(0..2));
}

#[test]
fn partition_columns_are_never_dropped_silently() {
    let sandbox = Sandbox::new();
    sandbox.store("t/day=1/a.yosegi", &numbered(0..2));
    sandbox.run("cat t").exits(0, &["warning", "day=1"]);
    sandbox.run("merge t out.yosegi").exits(1, &["day=1"]);
    sandbox.run("convert t out.parquet").exits(1, &["day=1"]);
    sandbox.run("merge t/day=1 out.yosegi").ok();
}

#[test]
fn a_dash_is_standard_input_or_output() {
    let sandbox = Sandbox::new();
    sandbox.store("a.yosegi", &numbered(0..3));
    let merged = sandbox.pipe(sandbox.read("a.yosegi"), "merge - a.yosegi -").ok().stdout;
    assert_eq!(sandbox.pipe(merged, "cat -").rows(), [numbered(0..3), numbered(0..3)].concat());
}

#[test]
fn wrong_usage_exits_with_2_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.store("a.yosegi", &numbered(0..3));
    let mistakes = [
        ("", "Usage"),
        ("print a.yosegi", "print"),
        ("cat", "FILE"),
        ("cat - -", "only once"),
        ("cat a.yosegi --limit many", "many"),
        ("cat a.yosegi --option nonsense=1", "unknown option nonsense"),
        ("cat a.yosegi --option compression=gzip", "does not apply"),
        ("cat a.yosegi --option spread.reader.expand.column={", "spread.reader.expand.column"),
        ("convert a.yosegi", "then the output"),
        ("convert a.yosegi b.csv", "--to"),
        ("convert a.yosegi b.yosegi --compression rar", "zstd"),
        ("convert a.yosegi b.yosegi --option block.size=-1", "block.size"),
        ("merge a.yosegi b.parquet", "convert"),
    ];
    for (arguments, hint) in mistakes {
        assert!(sandbox.run(arguments).exits(2, &[hint]).stdout.is_empty(), "{arguments}");
    }
    assert_eq!(sandbox.names(), ["a.yosegi"]);
}

#[test]
fn every_command_has_help_with_examples() {
    for command in COMMANDS {
        let help = Sandbox::new().run(&format!("{command} --help")).ok();
        assert!(help.text().split_once("Examples:").unwrap().1.contains(&format!("yosegi {command}")));
    }
}

#[test]
fn completions_cover_every_command() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.run(&format!("completions {shell}")).ok();
        assert!(COMMANDS.iter().chain(&["overwrite"]).all(|word| script.text().contains(word)), "{shell}");
    }
}
