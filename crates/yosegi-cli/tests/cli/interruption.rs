//! A write that fails or is killed leaves the earlier file, and nothing that reads as complete.

use std::{
    fs::File,
    io::Write,
    process::{Child, Command},
};

use crate::support::{BINARY, Outcome, SMALL_BLOCKS, Sandbox, numbered, to_lines};

const EARLIER: &[u8] = b"the earlier file";

/// Starts to replace `out.yosegi`, and feeds the command until some blocks are on disk. Also gives their file's name.
fn start_writing(sandbox: &Sandbox) -> (Child, String) {
    sandbox.write("out.yosegi", EARLIER);
    let arguments = format!("convert - out.yosegi --overwrite {SMALL_BLOCKS} --option spread.size=10000");
    let (mut child, lines) = (sandbox.command(&arguments).spawn().unwrap(), to_lines(&numbered(0..1000)));
    loop {
        child.stdin.as_mut().unwrap().write_all(lines.as_bytes()).unwrap();
        let is_started = |name: &String| name != "out.yosegi" && !sandbox.read(name).is_empty();
        if let Some(unfinished) = sandbox.names().into_iter().find(is_started) {
            return (child, unfinished);
        }
    }
}

#[test]
fn a_kill_leaves_only_a_hidden_file_that_is_known_to_be_cut() {
    let sandbox = Sandbox::new();
    let (mut child, unfinished) = start_writing(&sandbox);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(sandbox.read("out.yosegi"), EARLIER);
    assert!(unfinished.starts_with('.'));
    sandbox.run(&format!("cat {unfinished}")).exits(1, &["cut short"]);
}

#[test]
fn an_interrupt_removes_the_unfinished_file() {
    for signal in ["INT", "TERM"] {
        let sandbox = Sandbox::new();
        let (mut child, _) = start_writing(&sandbox);
        // Waiting would close the input, and so let the command finish.
        let _input = child.stdin.take();
        Outcome::of(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())])).ok();
        assert_eq!(child.wait().unwrap().code(), None);
        assert_eq!((sandbox.names(), sandbox.read("out.yosegi")), (vec!["out.yosegi".to_owned()], EARLIER.to_vec()));
    }
}

#[test]
fn running_out_of_room_leaves_the_earlier_file_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("in.jsonl", to_lines(&numbered(0..20_000)));
    sandbox.run("convert in.jsonl in.yosegi --compression none").ok();
    let commands = ["convert in.jsonl", "merge in.yosegi", "salvage in.yosegi"].map(|command| (command, "out.yosegi"));
    let exports = ["out.parquet", "out.arrow", "out.jsonl", "out.json.gz"].map(|name| ("convert in.yosegi", name));
    for (command, output) in commands.into_iter().chain(exports) {
        sandbox.write(output, EARLIER);
        // A limit on file size fails a write part of the way through, as a full disk does.
        let script = format!("ulimit -f 2; exec \"$0\" {command} {output} --overwrite");
        Outcome::of(sandbox.program("sh").args(["-c", &script, BINARY])).exits(1, &[&format!("cannot write {output}")]);
        assert_eq!(sandbox.read(output), EARLIER);
        assert!(!sandbox.names().iter().any(|name| name.starts_with('.')));
    }
}

#[test]
fn a_full_standard_output_is_a_failure() {
    let sandbox = Sandbox::new();
    sandbox.store("a.yosegi", &numbered(0..3));
    let exports =
        ["json", "parquet", "arrow", "arrow-stream", "yosegi"].map(|to| format!("convert a.yosegi - --to {to}"));
    for command in ["cat a.yosegi", "merge a.yosegi -", "schema a.yosegi"].map(String::from).iter().chain(&exports) {
        let full = File::options().write(true).open("/dev/full").unwrap();
        Outcome::of(sandbox.command(command).stdout(full)).exits(1, &["No space left"]);
    }
}
