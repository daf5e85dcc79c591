//! The files that the Java library wrote, with their values.

use std::{collections::BTreeMap, fs, io::Read, path::PathBuf};

use serde_json::Value;
use yosegi::{ReadOptions, YosegiFile};

pub struct Case {
    pub name: String,
    pub entry: Value,
    directory: PathBuf,
}

pub fn repository() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The full corpus where it lies beside the repository, and else the part that the repository keeps.
pub fn suite(name: &str) -> Vec<Case> {
    let roots = [repository().join("../shared/corpus"), repository().join("testdata/corpus")];
    let Some(directory) = roots.iter().map(|root| root.join(name)).find(|directory| directory.exists()) else {
        assert_eq!(name, "public", "only public data is kept out of the repository");
        return Vec::new();
    };
    let manifest: Value = serde_json::from_slice(&fs::read(directory.join("manifest.json")).unwrap()).unwrap();
    let case = |entry: &Value| Case {
        name: entry["name"].as_str().unwrap().into(),
        entry: entry.clone(),
        directory: directory.clone(),
    };
    manifest["cases"].as_array().unwrap().iter().map(case).collect()
}

pub fn suites(names: &[&str]) -> Vec<Case> {
    names.iter().flat_map(|name| suite(name)).collect()
}

pub fn named(suite_name: &str, name: &str) -> Case {
    suite(suite_name).into_iter().find(|case| case.name == name).unwrap()
}

impl Case {
    pub fn path(&self) -> PathBuf {
        self.directory.join(format!("{}.yosegi", self.name))
    }

    pub fn options(&self) -> BTreeMap<String, String> {
        let parse = |name| serde_json::from_slice(&fs::read(self.directory.join(name)).unwrap()).unwrap();
        self.entry["options"].as_str().map(parse).unwrap_or_default()
    }

    pub fn file(&self) -> YosegiFile {
        YosegiFile::open(self.path()).unwrap().with_options(ReadOptions::from_pairs(self.options()).unwrap())
    }

    pub fn expected(&self) -> Vec<Value> {
        let name = self.entry["expected"].as_str().unwrap();
        let (mut file, mut text) = (fs::File::open(self.directory.join(name)).unwrap(), String::new());
        match name.ends_with(".gz") {
            true => flate2::read::GzDecoder::new(file).read_to_string(&mut text).unwrap(),
            false => file.read_to_string(&mut text).unwrap(),
        };
        super::parse_lines(&text)
    }
}
