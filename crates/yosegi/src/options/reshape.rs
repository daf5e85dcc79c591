//! The expand and flatten options, parsed.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use super::projection::{Case, Projection};
use crate::{Error, Result, limits};

/// A top-level output column and the path to its values.
#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub name: String,
    pub path: Vec<String>,
}

/// One array that is turned into rows.
#[derive(Clone, Debug)]
pub(crate) struct Stage {
    /// Its path starts at the element of the stage before, or at the row.
    pub array: Link,
    /// Arrays that are zipped with it. Their paths start at the row.
    pub parallel: Vec<Link>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Reshape {
    pub expand: Vec<Stage>,
    /// Paths start at a top-level column or at a link of the expand.
    pub flatten: Option<Vec<Link>>,
}

#[derive(Deserialize)]
struct ExpandSetting {
    base: ExpandStep,
    #[serde(default)]
    parallel: Vec<ParallelSetting>,
}

#[derive(Deserialize)]
struct ExpandStep {
    node: String,
    link_name: Option<String>,
    child_node: Option<Box<ExpandStep>>,
}

#[derive(Deserialize)]
struct ParallelSetting {
    base_link_name: String,
    #[serde(flatten)]
    link: LinkSetting,
}

#[derive(Deserialize)]
struct LinkSetting {
    link_name: String,
    nodes: Vec<String>,
}

#[derive(Deserialize)]
struct FlattenSetting {
    version: Option<Value>,
    replacement: Option<String>,
    #[serde(default)]
    flatten: Vec<FlattenGroup>,
}

#[derive(Deserialize)]
struct FlattenGroup {
    #[serde(default)]
    column: Vec<String>,
    #[serde(default)]
    target: Vec<String>,
    prefix: Option<String>,
    suffix: Option<String>,
    delimiter: Option<String>,
}

impl LinkSetting {
    fn check(self, key: &str) -> Result<Link> {
        if self.link_name.is_empty() || self.nodes.is_empty() {
            return Err(Error::option(key, "link_name and nodes cannot be empty"));
        }
        limits::check_nesting(self.nodes.len())?;
        Ok(Link { name: self.link_name, path: self.nodes })
    }
}

pub(super) fn parse_expand(key: &str, text: &str) -> Result<Vec<Stage>> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let setting: ExpandSetting = super::json(key, text)?;
    let (mut stages, mut path, mut next) = (Vec::new(), Vec::new(), Some(Box::new(setting.base)));
    while let Some(step) = next {
        path.push(step.node);
        if let Some(name) = step.link_name {
            stages.push(Stage { array: Link { name, path: std::mem::take(&mut path) }, parallel: Vec::new() });
        }
        next = step.child_node;
    }
    if !path.is_empty() {
        return Err(Error::option(key, "the last step needs a link_name"));
    }
    let mut names = HashSet::new();
    for ParallelSetting { base_link_name, link } in setting.parallel {
        let stage = stages.iter_mut().find(|stage| stage.array.name == base_link_name);
        let stage = stage.ok_or_else(|| Error::option(key, format!("no step has the link_name {base_link_name:?}")))?;
        if !names.insert(link.link_name.clone()) {
            return Err(Error::option(key, format!("two parallel arrays have the link_name {:?}", link.link_name)));
        }
        stage.parallel.push(link.check(key)?);
    }
    Ok(stages)
}

/// Combines the flatten options, in the order of their keys.
pub(super) fn parse_flatten(options: &BTreeMap<String, String>) -> Result<Vec<Link>> {
    let mut links = FlatLinks { delimiter: "_".into(), ..FlatLinks::default() };
    for (key, text) in options {
        match text.trim_start().chars().next() {
            None => {}
            Some('[') => {
                for link in super::json::<Vec<LinkSetting>>(key, text)? {
                    links.push(link.check(key)?);
                }
            }
            Some(_) => links.add_groups(key, super::json(key, text)?)?,
        }
    }
    Ok(links.links)
}

#[derive(Default)]
struct FlatLinks {
    links: Vec<Link>,
    taken: HashSet<String>,
    counters: HashMap<String, usize>,
    delimiter: String,
}

impl FlatLinks {
    fn add_groups(&mut self, key: &str, setting: FlattenSetting) -> Result<()> {
        let is_known =
            setting.version.as_ref().map_or(setting.flatten.is_empty(), |version| version == "2" || version == 2);
        if !is_known {
            return Err(Error::option(key, "the version must be 2"));
        }
        let lower = super::choose(key, setting.replacement.as_deref().unwrap_or(""), &[("", false), ("lower", true)])?;
        for group in setting.flatten {
            limits::check_nesting(group.column.len())?;
            self.delimiter = group.delimiter.unwrap_or_else(|| "_".into());
            for target in group.target {
                let own = if lower { target.to_lowercase() } else { target.clone() };
                let parts: Vec<_> =
                    [group.prefix.as_deref(), Some(&own), group.suffix.as_deref()].into_iter().flatten().collect();
                self.push(Link { name: parts.join(&self.delimiter), path: [&group.column[..], &[target]].concat() });
            }
        }
        Ok(())
    }

    fn push(&mut self, Link { name: wanted, path }: Link) {
        let mut name = wanted.clone();
        while !self.taken.insert(name.clone()) {
            let counter = self.counters.entry(wanted.clone()).or_default();
            name = format!("{wanted}{}{counter}", self.delimiter);
            *counter += 1;
        }
        self.links.push(Link { name, path });
    }
}

impl Reshape {
    pub fn is_set(&self) -> bool {
        !self.expand.is_empty() || self.flatten.is_some()
    }

    /// The links of the expand, with their paths from the row.
    fn expand_links(&self) -> Vec<Link> {
        let (mut links, mut path) = (Vec::new(), Vec::new());
        for stage in &self.expand {
            path.extend_from_slice(&stage.array.path);
            links.push(Link { name: stage.array.name.clone(), path: path.clone() });
            links.extend_from_slice(&stage.parallel);
        }
        links
    }

    /// The stored path behind a top-level output column, folded as `name` is.
    pub fn stored_path(&self, name: &str, case: Case) -> Vec<String> {
        let mut path = vec![name.to_owned()];
        for links in [self.flatten.as_deref().unwrap_or_default(), &self.expand_links()] {
            if let Some(link) = links.iter().rfind(|link| case.fold(&link.name) == path[0]) {
                path.splice(..1, link.path.iter().map(|name| case.fold(name).into_owned()));
            }
        }
        path
    }

    /// What to read for a projection of the output. The arrays of an expand are always read: they decide the rows.
    pub fn stored_projection(&self, output: &Projection, case: Case) -> Projection {
        let mut stored = Projection::nothing();
        let mut keep = |name: &str, below: &Projection| stored.add(self.stored_path(name, case).iter(), below.clone());
        match (output, &self.flatten) {
            (_, None) if self.expand.is_empty() => return output.clone(),
            (Projection::All, None) => return Projection::All,
            (Projection::All, Some(links)) => links.iter().for_each(|link| keep(&case.fold(&link.name), output)),
            (Projection::Fields(fields), _) => fields.iter().for_each(|(name, below)| keep(name, below)),
        }
        for link in self.expand_links() {
            stored.add(link.path.iter().map(|name| case.fold(name)), Projection::nothing());
        }
        stored
    }

    /// Keeps the flatten links that `output` names, if it names any.
    pub(super) fn narrow_to(&mut self, output: &Projection) {
        if let Some(links) =
            self.flatten.as_mut().filter(|links| links.iter().any(|link| output.field(&link.name).is_some()))
        {
            links.retain(|link| output.field(&link.name).is_some());
        }
    }
}
