//! Encrypted files, and keys that must stay secret.

use serde_json::Value;

use crate::support::{Outcome, Sandbox, assert_identical, cases};

/// With the case's file as `secret.yosegi` and its key store as `keys.json`.
fn sandbox_for(name: &str) -> (Sandbox, cases::Case) {
    let (sandbox, case) = (Sandbox::new(), cases::named("encrypted", name));
    std::fs::copy(case.path(), sandbox.path("secret.yosegi")).unwrap();
    sandbox.write("keys.json", case.options().remove("keystore.setting").unwrap_or_default());
    (sandbox, case)
}

#[test]
fn keys_come_from_a_file_or_the_environment() {
    let (sandbox, case) = sandbox_for("all_keys");
    assert_identical(&sandbox.run("cat secret.yosegi --keys keys.json").rows(), &case.expected(), "file");
    let mut cat = sandbox.command("cat secret.yosegi");
    cat.env("YOSEGI_KEYSTORE", &case.options()["keystore.setting"]);
    assert_identical(&Outcome::of(&mut cat).rows(), &case.expected(), "environment");
}

#[test]
fn columns_without_their_key_are_reported_and_cannot_be_asked_for() {
    let (sandbox, case) = sandbox_for("no_keys");
    let readable = sandbox.run("cat secret.yosegi").exits(0, &["warning", "left out", "user"]);
    assert_identical(&readable.rows(), &case.expected(), "readable columns");
    for column in ["pay", "user.mail"] {
        assert!(
            sandbox.run(&format!("cat secret.yosegi --columns {column}")).exits(1, &[column, "key"]).stdout.is_empty()
        );
    }
    assert!(sandbox.run("cat secret.yosegi --columns id").ok().stderr.is_empty());
    sandbox.run("verify secret.yosegi").exits(0, &["were not checked"]);
}

#[test]
fn nothing_is_decrypted_into_a_new_file_unnoticed() {
    let (sandbox, _) = sandbox_for("all_keys");
    sandbox.run("merge secret.yosegi out.yosegi").exits(1, &["secret.yosegi", "encrypted"]);
    sandbox.pipe("{}", "convert - out.yosegi --option column.encrypt.setting={}").exits(2, &["column.encrypt.setting"]);
    assert_eq!(sandbox.names(), ["keys.json", "secret.yosegi"]);
    sandbox.run("convert secret.yosegi out.yosegi --keys keys.json").exits(0, &["the output is not encrypted"]);
}

#[test]
fn no_output_shows_a_key() {
    let (sandbox, case) = sandbox_for("all_keys");
    let store = &case.options()["keystore.setting"];
    let entries: Vec<Value> = serde_json::from_str(store).unwrap();
    let secrets: Vec<_> = entries.iter().map(|entry| entry["config"]["text"].as_str().unwrap()).collect();
    let stores = [store.clone(), store[..store.len() - 2].into(), store.replace("Base64", "Plain"), secrets[1].into()];
    for store in &stores {
        sandbox.write("keys.json", store);
        let ways = [
            vec!["--keys=keys.json".to_owned()],
            vec![format!("--option=keystore.setting={store}")],
            // The rest are mistakes that put the keys where a name is expected.
            vec![format!("--option=keystore.seting={store}")],
            vec![format!("--option={store}")],
            vec![format!("--keys={store}")],
            vec![format!("--option=yosegi.keystore.env={store}")],
        ];
        for command in ["cat", "schema", "inspect", "verify"] {
            for flags in &ways {
                let outcome = Outcome::of(sandbox.command(command).arg("secret.yosegi").args(flags));
                let shown = format!("{}{}", outcome.text(), outcome.stderr);
                assert!(!secrets.iter().any(|secret| shown.contains(secret)), "{command}: {shown}");
            }
        }
    }
}
