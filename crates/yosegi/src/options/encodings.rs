//! `spread.column.maker.setting`: encodings and compressors fixed by column.

use std::collections::HashMap;

use serde_json::Value;

use crate::{
    Error, Result,
    codec::{
        compress::Compressor,
        encoding::{Encoding, Layout},
    },
    types::ColumnType,
};

/// What is fixed for one column. Columns below it that have no setting of their own inherit it.
#[derive(Clone, Debug, Default)]
pub(crate) struct ColumnSetting {
    pub encodings: HashMap<ColumnType, &'static Encoding>,
    pub compressor: Option<&'static Compressor>,
    children: HashMap<String, ColumnSetting>,
    inherited: Option<Box<ColumnSetting>>,
}

impl ColumnSetting {
    pub(super) fn parse(key: &str, setting: &Value) -> Result<Self> {
        let bad = |problem: String| Error::option(key, problem);
        let mut parsed = Self::default();
        for (name, value) in setting.as_object().ok_or_else(|| bad("a column's setting must be an object".into()))? {
            let text = value.as_str().unwrap_or_default();
            if name == "compressor_class" {
                parsed.compressor =
                    Some(Compressor::find(text).ok_or_else(|| bad(format!("unknown compressor {value}")))?);
            } else if name == "child_column" {
                for child in value.as_array().ok_or_else(|| bad("child_column must be a list".into()))? {
                    let name =
                        child["column_name"].as_str().ok_or_else(|| bad("a child_column has no column_name".into()))?;
                    parsed.children.insert(name.to_owned(), Self::parse(key, child)?);
                }
            } else if let Some(type_name) = name.strip_suffix("_maker_class") {
                let column_type = ColumnType::ALL.iter().find(|known| known.1.eq_ignore_ascii_case(type_name));
                let column_type = column_type.ok_or_else(|| bad(format!("unknown column type in {name}")))?.0;
                let encoding =
                    Encoding::find(text).filter(|encoding| is_writable(encoding) && encoding.holds(column_type));
                parsed
                    .encodings
                    .insert(column_type, encoding.ok_or_else(|| bad(format!("{name} cannot be written as {value}")))?);
            } else if name != "column_name" {
                return Err(bad(format!("unknown member {name:?}")));
            }
        }
        if !parsed.children.is_empty() {
            parsed.inherited = Some(Box::new(Self { children: HashMap::new(), ..parsed.clone() }));
        }
        Ok(parsed)
    }

    pub fn child(&self, name: &str) -> &Self {
        self.children.get(name).or(self.inherited.as_deref()).unwrap_or(self)
    }
}

fn is_writable(encoding: &Encoding) -> bool {
    matches!(encoding.layout, Layout::Masked(..) | Layout::Struct | Layout::Union | Layout::Array)
}
