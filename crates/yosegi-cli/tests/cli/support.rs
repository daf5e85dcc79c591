//! Running the binary in a directory of its own.

#[expect(dead_code, reason = "the library's tests use the rest")]
#[path = "../../../yosegi/tests/format/support/cases.rs"]
pub mod cases;

use std::{
    fs,
    io::Write,
    path::PathBuf,
    process::{Command, Output, Stdio},
    thread,
};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_yosegi");
/// Uncompressed blocks of 4 KiB with spreads of 20 rows, so that a few hundred rows fill several.
pub const SMALL_BLOCKS: &str = "--compression none --option block.size=4096 --option record.writer.max.rows=20";

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names at the top, hidden ones included, in order.
    pub fn names(&self) -> Vec<String> {
        let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string().unwrap();
        let mut names: Vec<_> = fs::read_dir(&self.0).unwrap().map(name).collect();
        names.sort();
        names
    }

    /// Converts `rows` to `target`, which is a name and any flags.
    pub fn store(&self, target: &str, rows: &[Value]) {
        fs::create_dir_all(self.path(target.split(' ').next().unwrap()).parent().unwrap()).unwrap();
        self.pipe(to_lines(rows), &format!("convert - {target}")).ok();
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(&self.0).env_remove("YOSEGI_KEYSTORE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, arguments: &str) -> Outcome {
        let (mut child, input) = (self.command(arguments).spawn().unwrap(), input.as_ref());
        let mut stdin = child.stdin.take().unwrap();
        thread::scope(|scope| {
            // The command may refuse its input before the end.
            scope.spawn(move || drop(stdin.write_all(input)));
            child.wait_with_output().unwrap().into()
        })
    }

    /// Runs `arguments` on a corpus file, with the options that its case names.
    pub fn run_on(&self, case: &cases::Case, arguments: &str) -> Outcome {
        let options = case.options().into_iter().map(|(key, value)| format!("--option={key}={value}"));
        Outcome::of(self.command(arguments).arg(case.path()).args(options))
    }
}

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        Self { status: status.code(), stdout, stderr: String::from_utf8(stderr).unwrap() }
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0, &[])
    }

    /// Asserts the exit status, and that the messages have each of `parts`.
    #[track_caller]
    pub fn exits(self, status: i32, parts: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        for part in parts {
            assert!(self.stderr.contains(part), "{part:?} is not in {}", self.stderr);
        }
        self
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.stdout).unwrap()
    }

    /// The JSON Lines of a command that must have succeeded.
    #[track_caller]
    pub fn rows(self) -> Vec<Value> {
        parse_lines(self.ok().text())
    }

    /// The one JSON value of a command that must have succeeded.
    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_slice(&self.ok().stdout).unwrap()
    }
}

pub fn parse_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn to_lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// Compares text, which tells `1` from `1.0` and `0.0` from `-0.0`.
#[track_caller]
pub fn assert_identical(actual: &[Value], expected: &[Value], context: &str) {
    assert_eq!(actual.len(), expected.len(), "{context}");
    for (row, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert_eq!(actual.to_string(), expected.to_string(), "{context}, row {row}");
    }
}

/// Rows that differ from each other and can be found in an uncompressed file.
pub fn numbered(ids: std::ops::Range<usize>) -> Vec<Value> {
    ids.map(|id| json!({"id": id, "text": format!("row {id} of the sample;")})).collect()
}
