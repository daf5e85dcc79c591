//! `yosegi schema` and `yosegi inspect`.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn sample() -> Sandbox {
    let sandbox = Sandbox::new();
    let rows =
        r#"{"id":7,"user":{"name":"bo"},"tags":["x"],"mixed":1} {"id":-2,"user":{"name":"al"},"mixed":"a"} {"id":3}"#;
    sandbox.pipe(rows, "convert - a.yosegi").ok();
    sandbox
}

#[test]
fn schema_prints_a_tree_ddl_or_json() {
    let sandbox = sample();
    let tree = "id: int64\nuser: struct\n└─ name: string\ntags: list<string>\nmixed: variant\n";
    assert_eq!(sandbox.run("schema a.yosegi").ok().text(), tree);
    let ddl = "`id` BIGINT,\n`user` STRUCT<`name`: STRING>,\n`tags` ARRAY<STRING>,\n`mixed` VARIANT\n";
    assert_eq!(sandbox.run("schema a.yosegi --format ddl").ok().text(), ddl);
    let tags = json!({"type": "array", "elementType": "string", "containsNull": true});
    let field = json!({"name": "tags", "type": tags, "nullable": true, "metadata": {}});
    assert_eq!(sandbox.run("schema a.yosegi --json").json()["fields"][2], field);
}

#[test]
fn schema_merges_files_and_reports_a_conflict() {
    let sandbox = Sandbox::new();
    sandbox.store("a.yosegi", &[json!({"x": 1})]);
    sandbox.store("b.yosegi", &[json!({"y": true})]);
    sandbox.store("c.yosegi", &[json!({"x": "one"})]);
    assert_eq!(sandbox.run("schema a.yosegi b.yosegi").ok().text(), "x: int64\ny: boolean\n");
    sandbox.run("schema .").exits(1, &["x", "yosegi.schema.conflicts"]);
    assert_eq!(
        sandbox.run("schema . --option yosegi.schema.conflicts=variant").ok().text(),
        "x: variant\ny: boolean\n"
    );
}

#[test]
fn inspect_gives_nulls_bounds_and_shares() {
    let sandbox = sample();
    let (report, size) = (sandbox.run("inspect a.yosegi --json").json(), sandbox.read("a.yosegi").len());
    assert_eq!([&report["rows"], &report["bytes"], &report["checksums"]], [&json!(3), &json!(size), &json!(true)]);
    let facts = |path: Value| {
        let column = report["columns"].as_array().unwrap().iter().find(|column| column["path"] == path).unwrap();
        assert_eq!(column["share"], column["bytes"].as_f64().unwrap() / size as f64);
        json!([column["types"], column["nulls"], column["min"], column["max"]])
    };
    assert_eq!(facts(json!(["id"])), json!([["LONG"], 0, -2, 7]));
    assert_eq!(facts(json!(["user", "name"])), json!([["STRING"], 1, "al", "bo"]));
    assert_eq!(facts(json!(["tags"])), json!([["ARRAY"], 2, null, null]));
    assert_eq!(facts(json!(["mixed"])), json!([["UNION"], 1, null, null]));
}

#[test]
fn inspect_prints_a_table_with_size_bars() {
    let table = sample().run("inspect a.yosegi").ok();
    assert!(table.text().contains("3 rows, 1 block, 1 spread") && table.text().contains("██████████"));
    let name = table.text().lines().find(|line| line.starts_with("  name ")).unwrap();
    assert_eq!(name.split_whitespace().rev().take(3).collect::<Vec<_>>(), ["bo", "al", "1"]);
}
