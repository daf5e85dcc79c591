//! A stored column as the Arrow type that the caller asked for.

use std::{borrow::Cow, sync::Arc};

use arrow_array::{
    Array, ArrayRef, DictionaryArray, FixedSizeListArray, ListArray, StructArray, cast::AsArray, new_null_array,
};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, Field, FieldRef, Fields};

use super::{conform_map, convert::convert, request, to_arrow};
use crate::{
    Dialect, Error, ErrorKind, Result,
    column::{Body, Column, Leaf, List, Part, Presence, offsets_from},
    options::projection::Case,
    render,
    schema::declared::{list_element, plain_scalar, unwrapped},
    variant::{METADATA_FIELD, VALUE_FIELD, is_variant},
};

#[derive(Clone, Copy)]
pub(super) struct Conformer {
    pub permissive: bool,
    pub case: Case,
    pub dialect: Dialect,
    /// Strings may stay dictionaries. Arrays that will be combined need one type, so they may not.
    pub keeps_dictionaries: bool,
}

/// `field` with the type that `array` really has, which differs only in Spark's dialect.
pub(super) fn describe(field: &FieldRef, array: &ArrayRef) -> FieldRef {
    if field.data_type() == array.data_type() {
        return field.clone();
    }
    Arc::new(Field::clone(field).with_data_type(array.data_type().clone()))
}

impl Conformer {
    pub fn column(self, column: &Column, field: &Field) -> Result<ArrayRef> {
        if let Some(array) = self.by_dictionary(column, field)? {
            return Ok(array);
        }
        let target = unwrapped(field.data_type());
        let array = match target {
            DataType::Struct(fields) if is_variant(field) => self.variants(column, fields)?,
            DataType::Struct(fields) => Arc::new(self.structs(column, fields)?),
            _ => self.by_part(column, target)?,
        };
        if self.dialect == Dialect::Spark || array.data_type() == field.data_type() {
            return Ok(array);
        }
        Ok(cast_with_options(&array, field.data_type(), &CastOptions { safe: false, ..CastOptions::default() })?)
    }

    /// For the layouts in which a row only points to its value: converts a stored dictionary once, not each row.
    #[inline(never)]
    fn by_dictionary(self, column: &Column, field: &Field) -> Result<Option<ArrayRef>> {
        let (DataType::Dictionary(..) | DataType::Utf8View | DataType::BinaryView, Dialect::Arrow) =
            (field.data_type(), self.dialect)
        else {
            return Ok(None);
        };
        let mut parts = column.parts.iter().filter(|part| !matches!(part.body, Body::Null));
        let (Some(Part { present, body: Body::Leaf(leaf), .. }), None) = (parts.next(), parts.next()) else {
            return Ok(None);
        };
        if leaf.ids.as_ref().is_none_or(|ids| ids.len() < leaf.values.len()) {
            return Ok(None);
        }
        let entries = Column::of(Presence::all(leaf.values.len()), Body::Leaf(Leaf { ids: None, ..leaf.clone() }));
        // An entry that does not fit matters only if a row has it, which the way by rows finds out.
        match (Self { permissive: false, ..self }).column(&entries, field) {
            Ok(entries) => Ok(Some(arrow_select::take::take(&entries, &to_arrow::positions(leaf, present), None)?)),
            Err(_) => Ok(None),
        }
    }

    #[inline(never)]
    pub fn misfit(self, part: &Part, target: &DataType) -> Result<()> {
        if self.permissive
            || matches!(part.body, Body::Null)
            || part.without_empties().is_none_or(|part| part.present.count() == 0)
        {
            return Ok(());
        }
        let requested =
            if target.is_nested() { target.to_string().split('(').take(1).collect() } else { target.to_string() };
        let message = format!(
            "a stored {} value does not fit the requested type {requested}; change the schema, or set mode=PERMISSIVE to read it as NULL",
            part.type_name()
        );
        Err(Error::new(ErrorKind::Mismatch, message))
    }

    /// Converts each part on its own, then takes every slot from the part that holds it.
    fn by_part(self, column: &Column, target: &DataType) -> Result<ArrayRef> {
        let suits = |part: &Part| match (&part.body, target) {
            (Body::Object(_), DataType::Map(..)) => true,
            (Body::List(list), DataType::Map(..)) => list.entries,
            (Body::List(_), _) => list_element(target).is_some(),
            (Body::Leaf(_), _) => !target.is_nested() && *target != DataType::Null,
            _ => false,
        };
        let (parts, others): (Vec<_>, Vec<_>) =
            column.parts.iter().filter(|part| part.present.count() > 0).partition(|part| suits(part));
        others.into_iter().try_for_each(|part| self.misfit(part, target))?;
        match parts.as_slice() {
            [] => self.part(&Part::new(Presence::none(column.len), Body::Null), target),
            [only] => self.part(only, target),
            several => {
                let flat = Self { keeps_dictionaries: false, ..self };
                let arrays = several.iter().map(|part| flat.part(part, target)).collect::<Result<Vec<_>>>()?;
                let mut sources: Vec<_> = (0..column.len).map(|slot| (0, slot)).collect();
                several
                    .iter()
                    .enumerate()
                    .for_each(|(index, part)| part.present.for_each(|_, slot| sources[slot].0 = index));
                Ok(arrow_select::interleave::interleave(
                    &arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
                    &sources,
                )?)
            }
        }
    }

    fn part(self, part: &Part, target: &DataType) -> Result<ArrayRef> {
        let no_lists = || List { offsets: offsets_from(vec![0]), items: Column::absent(0), entries: false };
        match (&part.body, list_element(target)) {
            _ if matches!(target, DataType::Map(..)) => conform_map::maps(self, part, target),
            (Body::List(list), Some(element)) => self.lists(part, list, element, target),
            (_, Some(element)) => self.lists(part, &no_lists(), element, target),
            (Body::Leaf(leaf), None) => self.scalars(part, leaf, &plain_scalar(target)),
            _ if self.dialect == Dialect::Spark && plain_scalar(target) == DataType::Utf8 => {
                Ok(new_null_array(&DataType::Binary, part.present.len()))
            }
            _ => Ok(new_null_array(&plain_scalar(target), part.present.len())),
        }
    }

    #[inline(never)]
    fn scalars(self, part: &Part, leaf: &Leaf, target: &DataType) -> Result<ArrayRef> {
        let (present, is_text) = (&part.present, matches!(target, DataType::Utf8 | DataType::Binary));
        let is_native = to_arrow::is_native(leaf, target);
        let mut array = if is_native && !(is_text && self.keeps_dictionaries && leaf.ids.is_some()) {
            to_arrow::wrap(leaf.dense_values()?, present, target)?
        } else {
            let leaf = if is_native { Cow::Borrowed(leaf) } else { Cow::Owned(leaf.compact()?) };
            let values = convert(&leaf, target, self.permissive)?;
            match &leaf.ids {
                None if present.is_all() => values,
                Some(_) if is_text && self.keeps_dictionaries => {
                    // SAFETY: the decoder checked each id against its dictionary, and absent slots are null.
                    Arc::new(unsafe { DictionaryArray::new_unchecked(to_arrow::positions(&leaf, present), values) })
                }
                _ => arrow_select::take::take(&values, &to_arrow::positions(&leaf, present), None)?,
            }
        };
        if *target == DataType::Utf8 && self.dialect == Dialect::Arrow {
            array = Arc::new(to_arrow::to_strings(array.as_binary()));
        }
        if array.null_count() > present.len() - present.count() {
            self.misfit(part, target)?;
        }
        Ok(array)
    }

    fn lists(self, part: &Part, list: &List, element: &FieldRef, target: &DataType) -> Result<ArrayRef> {
        if let DataType::FixedSizeList(_, size) = *target {
            return self.fixed_size_lists(part, list, element, size);
        }
        let items = self.column(&list.items, element)?;
        let offsets = if part.present.is_all() {
            list.offsets.clone()
        } else {
            offsets_from(part.present.scatter_offsets(&list.offsets))
        };
        Ok(Arc::new(ListArray::try_new(describe(element, &items), offsets, items, part.present.to_nulls())?))
    }

    #[inline(never)]
    fn fixed_size_lists(self, part: &Part, list: &List, element: &FieldRef, size: i32) -> Result<ArrayRef> {
        let (width, count) = (size as usize, part.present.count());
        let ranks = Presence::from_fn(count, |rank| list.range(rank).len() == width);
        if (0..count).any(|rank| !(ranks.contains(rank) || part.lossy && list.range(rank).is_empty())) {
            self.misfit(part, &DataType::FixedSizeList(element.clone(), size))?;
        }
        let (present, kept) = (part.present.keep_ranks(&ranks), list.take(&ranks.slots())?);
        let at = Presence::from_fn(present.len() * width, |item| present.contains(item / width));
        let items = self.column(&kept.items.place(&(0..kept.items.len as u32).collect::<Vec<_>>(), &at)?, element)?;
        Ok(Arc::new(FixedSizeListArray::try_new_with_length(
            describe(element, &items),
            size,
            items,
            present.to_nulls(),
            present.len(),
        )?))
    }

    pub fn structs(self, column: &Column, fields: &Fields) -> Result<StructArray> {
        if let Some(paths) = request::extraction_paths(fields)? {
            // Only exact types are extracted, so a value that does not fit is an error in any mode.
            let strict = Self { permissive: false, ..self };
            let arrays = fields.iter().zip(paths).map(|(field, path)| strict.column(&column.follow(&path)?, field));
            return assemble(fields, arrays.collect::<Result<_>>()?, &column.occupied());
        }
        let is_object = |part: &Part| matches!(&part.body, Body::Object(_) | Body::List(List { entries: true, .. }));
        let target = DataType::Struct(Fields::empty());
        column.parts.iter().filter(|part| !is_object(part)).try_for_each(|part| self.misfit(part, &target))?;
        let lookup = FieldLookup::new(column, self.case);
        let child = |field: &FieldRef| {
            lookup
                .get(field.name())
                .and_then(|child| self.column(&child, field))
                .map_err(|error| error.in_column(field.name()))
        };
        assemble(fields, fields.iter().map(child).collect::<Result<_>>()?, &column.slots_of(is_object))
    }

    #[inline(never)]
    fn variants(self, column: &Column, fields: &Fields) -> Result<ArrayRef> {
        let (present, metadata, values) = render::variant::render(column, self.dialect)?;
        let child = |field: &FieldRef| match field.name().as_str() {
            METADATA_FIELD => self.column(&Column::of(present.clone(), Body::Leaf(metadata.clone())), field),
            VALUE_FIELD => self.column(&Column::of(present.clone(), Body::Leaf(values.clone())), field),
            _ => self.column(&Column::absent(column.len), field),
        };
        Ok(Arc::new(assemble(fields, fields.iter().map(child).collect::<Result<_>>()?, &present)?))
    }
}

pub(super) fn assemble(fields: &Fields, arrays: Vec<ArrayRef>, present: &Presence) -> Result<StructArray> {
    let fields = fields.iter().zip(&arrays).map(|(field, array)| describe(field, array)).collect();
    Ok(StructArray::try_new_with_length(fields, arrays, present.to_nulls(), present.len())?)
}

/// Finds the fields of a wide struct without a search for each.
pub(super) struct FieldLookup<'a> {
    column: &'a Column,
    case: Case,
    members: foldhash::HashMap<Cow<'a, str>, Vec<&'a Column>>,
    has_entries: bool,
}

impl<'a> FieldLookup<'a> {
    pub fn new(column: &'a Column, case: Case) -> Self {
        let mut lookup = Self { column, case, members: foldhash::HashMap::default(), has_entries: false };
        for part in &column.parts {
            match &part.body {
                Body::Object(object) => {
                    object.fields.iter().for_each(|member| {
                        lookup.members.entry(case.fold(&member.name)).or_default().push(&member.column)
                    });
                }
                Body::List(list) => lookup.has_entries |= list.entries,
                _ => {}
            }
        }
        lookup
    }

    pub fn get(&self, name: &str) -> Result<Cow<'a, Column>> {
        let folded = self.case.fold(name);
        match self.members.get(folded.as_ref()).map_or(&[][..], Vec::as_slice) {
            [only] if !self.has_entries => Ok(Cow::Borrowed(*only)),
            [] if !self.has_entries => Ok(Cow::Owned(Column::absent(self.column.len))),
            _ => self.column.field_where(|key| self.case.fold(&String::from_utf8_lossy(key)) == folded).map(Cow::Owned),
        }
    }
}
