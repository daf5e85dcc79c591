//! Column paths as people type them: dots between names, commas between paths, and backticks around odd names.

use std::sync::Arc;

use anyhow::{Result, bail};
use yosegi::ReadOptions;

use crate::{
    input::{Input, summary_of},
    usage,
};

/// Field names from the top. Arrays on the way take no step.
pub type ColumnPath = Vec<String>;

const MOST_NAMES_SHOWN: usize = 20;

pub fn parse(lists: &[String]) -> Result<Vec<ColumnPath>> {
    let mut paths = Vec::new();
    for list in lists {
        let (mut path, mut rest) = (Vec::new(), list.as_str());
        loop {
            let (name, after) = split_name(rest).ok_or_else(|| {
                usage(format!("--columns {list:?} is not a list such as id,user.name,`name.with.dots`"))
            })?;
            path.push(name);
            if !after.starts_with('.') {
                paths.push(std::mem::take(&mut path));
            }
            let Some(next) = after.get(1..) else { break };
            rest = next;
        }
    }
    Ok(paths)
}

/// The first name, and the text from the separator after it.
fn split_name(text: &str) -> Option<(String, &str)> {
    let Some(mut quoted) = text.trim_start().strip_prefix('`') else {
        let (name, rest) = text.split_at(text.find(['.', ',']).unwrap_or(text.len()));
        return (!name.trim().is_empty()).then(|| (name.trim().to_owned(), rest));
    };
    let mut name = String::new();
    loop {
        let (part, rest) = quoted.split_once('`')?;
        name.push_str(part);
        match rest.strip_prefix('`') {
            Some(after_doubled) => quoted = after_doubled,
            None => return (rest.is_empty() || rest.starts_with(['.', ','])).then_some((name, rest)),
        }
        name.push('`');
    }
}

/// A name as both `--columns` and Spark SQL take it.
pub fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// As [`quoted`], only where a name needs it.
pub fn display_name(name: &str) -> String {
    let is_plain = !name.is_empty() && name.trim() == name && !name.contains(['.', ',', '`']);
    if is_plain { name.into() } else { quoted(name) }
}

pub fn display(path: &[String]) -> String {
    path.iter().map(|name| display_name(name)).collect::<Vec<_>>().join(".")
}

/// Refuses a path that none of the inputs has, since a misspelt one would give empty rows.
pub fn check_present(paths: &[ColumnPath], inputs: &[Input], options: &Arc<ReadOptions>) -> Result<()> {
    let (mut missing, mut rows): (Vec<_>, _) = (paths.iter().collect(), 0);
    for input in inputs {
        if missing.is_empty() {
            break;
        }
        let summary = input.yosegi(options)?.summary()?;
        missing.retain(|path| !summary.may_hold(options, path));
        rows += summary.rows();
    }
    let Some(path) = missing.first().filter(|_| rows > 0) else { return Ok(()) };
    let names = summary_of(inputs, options)?.column_names(&ReadOptions::default());
    let shown: Vec<_> = names.iter().take(MOST_NAMES_SHOWN).map(|name| display_name(name)).collect();
    let more = if names.len() > shown.len() { " and more" } else { "" };
    bail!("no input has the column {}; at the top level are {}{more}", display(path), shown.join(", "))
}
