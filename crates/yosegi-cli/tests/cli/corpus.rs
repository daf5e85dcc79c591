//! Files from the Java library through `cat`, `verify`, `inspect` and `merge`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Outcome, Sandbox, assert_identical, cases};

const PLAIN_SUITES: [&str; 3] = ["core", "public", "legacy"];

#[test]
fn cat_gives_the_values_of_every_case() {
    let sandbox = Sandbox::new();
    for case in cases::suites(&["core", "public", "legacy", "encrypted", "expand"]) {
        assert_identical(&sandbox.run_on(&case, "cat").rows(), &case.expected(), &case.name);
    }
}

#[test]
fn verify_passes_sound_files_and_names_the_columns_with_wrong_bounds() {
    let (sandbox, mut flagged) = (Sandbox::new(), 0);
    for case in cases::suites(&["core", "public", "legacy", "encrypted"]) {
        let outcome = sandbox.run_on(&case, "verify");
        let Some(paths) = case.entry["block_index_wrong"].as_array() else {
            assert!(outcome.status == Some(0) && outcome.text().contains(": ok, "), "{}", outcome.text());
            continue;
        };
        let outcome = outcome.exits(1, &[&case.name]);
        let named: BTreeSet<_> = outcome.text().lines().filter_map(|line| line.split('\'').nth(1)).collect();
        assert_eq!(named, paths.iter().map(|path| path[0].as_str().unwrap()).collect(), "{}", case.name);
        flagged += 1;
    }
    assert!(flagged > 0);
}

#[test]
fn inspect_agrees_with_what_java_reports() {
    let sorted = |names: &Value| names.as_array().unwrap().iter().map(Value::to_string).collect::<BTreeSet<_>>();
    let layout = |report: &Value| -> BTreeSet<_> {
        let facts =
            |column: &Value| (column["path"].to_string(), sorted(&column["types"]), sorted(&column["encodings"]));
        // Java also lists the placeholder that it writes for an array of nulls.
        let is_column = |column: &&Value| column["encodings"][0] != "UnsupportedColumnBinaryMaker";
        report["columns"].as_array().unwrap().iter().filter(is_column).map(facts).collect()
    };
    let sandbox = Sandbox::new();
    for case in cases::suites(&["core", "public"]) {
        let (report, entry) = (sandbox.run_on(&case, "inspect --json").json(), &case.entry);
        let spread_rows = report["blocks"].as_array().unwrap().iter().map(|block| block["spread_rows"].clone());
        assert_eq!(spread_rows.collect::<Value>(), entry["spread_rows"], "{}", case.name);
        for count in ["rows", "spreads", "block_size"] {
            assert_eq!(report[count], entry[count], "{count} of {}", case.name);
        }
        assert_eq!(layout(&report), layout(entry), "{}", case.name);
    }
}

#[test]
fn the_whole_corpus_merges_into_one_sound_file() {
    let (sandbox, cases) = (Sandbox::new(), cases::suites(&PLAIN_SUITES));
    Outcome::of(sandbox.command("merge").args(cases.iter().map(cases::Case::path)).arg("all.yosegi")).ok();
    let expected: Vec<_> = cases.iter().flat_map(cases::Case::expected).collect();
    assert_identical(&sandbox.run("cat all.yosegi").rows(), &expected, "all cases");
    // The block index is built anew and checksums are added, so only the bounds in a chunk can still be wrong.
    let verdict = sandbox.run("verify all.yosegi");
    assert!(
        !["index", "damaged", "no checksums"].iter().any(|word| verdict.text().contains(word)),
        "{}",
        verdict.text()
    );
}

#[test]
fn convert_gives_true_bounds_to_files_that_lack_them() {
    let sandbox = Sandbox::new();
    for case in cases::suite("core").iter().filter(|case| case.entry["block_index_wrong"].is_array()) {
        Outcome::of(sandbox.command("convert --overwrite").arg(case.path()).arg("new.yosegi")).ok();
        sandbox.run("verify new.yosegi").ok();
        assert_identical(&sandbox.run("cat new.yosegi").rows(), &case.expected(), &case.name);
    }
}
