//! The columns that a requested schema needs.

use arrow_schema::{DataType, Field, Fields};

use crate::{
    Error, Result, Step,
    options::projection::{Case, Projection},
    schema::declared::{list_element, unwrapped},
    variant::is_variant,
};

/// Field metadata on a Variant field: a JSON list of paths, such as `[["user", "id"], ["items", 0]]`.
///
/// The values need hold only those paths, so no other column is read.
pub const VARIANT_PATHS_KEY: &str = "yosegi.variant.paths";

/// Field metadata on every child of a struct field: a JSON path, such as `["items", 0, "sku"]`.
///
/// Each child is then the value at its path in the stored column, and the struct is null where that column is.
pub const EXTRACTION_PATH_KEY: &str = "yosegi.extraction.path";

fn from_metadata<T: serde::de::DeserializeOwned>(field: &Field, key: &str) -> Result<Option<T>> {
    field
        .metadata()
        .get(key)
        .map(|text| serde_json::from_str(text).map_err(|error| Error::option(key, error)))
        .transpose()
}

/// The path of each child, if the struct is an extraction.
pub(super) fn extraction_paths(fields: &Fields) -> Result<Option<Vec<Vec<Step>>>> {
    let paths: Option<Vec<_>> =
        fields.iter().map(|field| from_metadata(field, EXTRACTION_PATH_KEY)).collect::<Result<_>>()?;
    Ok(paths.filter(|paths| !paths.is_empty()))
}

pub(super) fn of_fields(fields: &Fields, case: Case) -> Result<Projection> {
    if let Some(paths) = extraction_paths(fields)? {
        return Ok(of_paths(paths.iter().map(Vec::as_slice), case));
    }
    let mut projection = Projection::nothing();
    for field in fields {
        projection.add_field(case.fold(field.name()).into_owned(), of_field(field, case)?);
    }
    Ok(projection)
}

fn of_field(field: &Field, case: Case) -> Result<Projection> {
    if is_variant(field) {
        let paths: Option<Vec<Vec<Step>>> = from_metadata(field, VARIANT_PATHS_KEY)?;
        return Ok(paths.map_or(Projection::All, |paths| of_paths(paths.iter().map(Vec::as_slice), case)));
    }
    match unwrapped(field.data_type()) {
        DataType::Struct(fields) => of_fields(fields, case),
        other => list_element(other).map_or(Ok(Projection::All), |element| of_field(element, case)),
    }
}

pub(super) fn of_paths<'a>(paths: impl IntoIterator<Item = &'a [Step]>, case: Case) -> Projection {
    let mut projection = Projection::nothing();
    for path in paths {
        // No stored column lies deeper, and a longer path would only make the projection too deep to walk.
        let names = path.iter().take(crate::limits::MAX_TREE_DEPTH).filter_map(|step| match step {
            Step::Field(name) => Some(case.fold(name)),
            Step::Index(_) => None,
        });
        projection.add(names, Projection::All);
    }
    projection
}
