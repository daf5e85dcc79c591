//! Arrow arrays as stored columns, without copying where the layouts agree.

use std::ops::Range;

use arrow_array::{Array, ArrayRef, BinaryArray, cast::AsArray, downcast_run_array, types::*};
use arrow_buffer::{ArrowNativeType, Buffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field, Fields, IntervalUnit, TimeUnit};

use super::{
    from_variant,
    key_census::{ColumnPath, KeyCensus},
};
use crate::{
    Error, ErrorKind, Result,
    column::{
        BlobBuilder, Body, Column, ENTRY_KEY, ENTRY_VALUE, Leaf, List, Member, Object, Part, Presence, Values, decimal,
        offsets_from,
    },
    limits::{self, MAX_ELEMENTS},
    schema::declared::{list_element, map_fields, plain_scalar, unwrapped},
    types::Logical,
    variant::is_variant,
};

/// One array on its own, as for rendering it.
pub(crate) fn column_of(field: &Field, array: &dyn Array) -> Result<Column> {
    let all = Presence::all(array.len());
    KeyCensus::default()
        .settle(|census| Converter { census }.column(field, array, &all, ColumnPath::default().element()))
}

pub(super) struct Converter<'a> {
    pub census: &'a mut KeyCensus,
}

fn mismatch(field: &Field, array: &dyn Array) -> Error {
    Error::input(format!("the data has the type {} where the schema has {}", array.data_type(), field.data_type()))
}

impl Converter<'_> {
    pub fn fields(
        &mut self,
        fields: &Fields,
        arrays: &[ArrayRef],
        present: &Presence,
        path: ColumnPath,
    ) -> Result<Vec<Member>> {
        let member = |(field, array): (&std::sync::Arc<Field>, &ArrayRef)| {
            let column = self
                .column(field, array, present, path.field(field.name()))
                .map_err(|error| error.in_column(field.name()))?;
            Ok(Member::new(field.name().as_str(), column))
        };
        fields.iter().zip(arrays).map(member).collect()
    }

    /// Slots outside `reachable` lie under a null, and may hold anything.
    fn column(&mut self, field: &Field, array: &dyn Array, reachable: &Presence, path: ColumnPath) -> Result<Column> {
        let present = Presence::from_nulls(array.logical_nulls().as_ref(), array.len()).intersect(reachable);
        if !field.is_nullable() && present.count() < reachable.count() && *field.data_type() != DataType::Null {
            return Err(Error::input("a field that is not nullable has a null"));
        }
        if let Some((values, positions)) = indirection(array) {
            let mut from = Vec::with_capacity(present.count());
            present.for_each(|_, slot| from.push(positions[slot] as u32));
            if values.len() <= from.len() && !values.data_type().is_nested() {
                let valid = Presence::from_nulls(values.logical_nulls().as_ref(), values.len());
                return self.column(field, &values, &valid, path)?.place(&from, &present);
            }
            let values = arrow_select::take::take(&values, &arrow_array::UInt32Array::from(from), None)?;
            let column = self.column(field, &values, &Presence::all(values.len()), path)?;
            return column.place(&(0..values.len() as u32).collect::<Vec<_>>(), &present);
        }
        let declared = unwrapped(field.data_type());
        let body = match (declared, array.data_type()) {
            (DataType::Null, DataType::Null) => return Ok(Column::absent(array.len())),
            (_, DataType::Struct(_)) if is_variant(field) => {
                return from_variant::shred(array.as_struct(), &present, path, self.census);
            }
            (DataType::Struct(fields), DataType::Struct(actual))
                if fields.iter().map(|own| own.name()).eq(actual.iter().map(|own| own.name())) =>
            {
                Body::Object(Object {
                    fields: self.fields(fields, array.as_struct().columns(), &present, path)?,
                    typed: true,
                })
            }
            (DataType::Map(..), DataType::Map(..)) => {
                let (key, value) = map_fields(declared).ok_or_else(|| mismatch(field, array))?;
                let fields: Fields =
                    vec![Field::clone(key).with_name(ENTRY_KEY), Field::clone(value).with_name(ENTRY_VALUE)].into();
                let convert = |this: &mut Self, entries: &dyn Array, reachable: &Presence| {
                    let mut pair = this.fields(&fields, entries.as_struct().columns(), reachable, path.element())?;
                    // An explicit null keeps its key in a column of its own. A Variant has a null apart from SQL's, so it cannot use one.
                    let nulls = pair[1].column.occupied().complement();
                    if !is_variant(value) && nulls.count() > 0 {
                        pair[1].column.parts.push(Part::new(nulls, Body::Null));
                    }
                    Ok(Column::rows(entries.len(), pair, true))
                };
                Body::List(List { entries: true, ..self.lists(array, &present, convert)? })
            }
            (_, actual) => match (list_element(declared), list_element(actual)) {
                (Some(element), Some(_)) => Body::List(self.lists(array, &present, |this, items, reachable| {
                    this.column(element, items, reachable, path.element())
                })?),
                _ => Body::Leaf(leaf(&plain_scalar(declared), array, &present)?.ok_or_else(|| mismatch(field, array))?),
            },
        };
        Ok(Column::of(present, body))
    }

    fn lists(
        &mut self,
        array: &dyn Array,
        present: &Presence,
        convert: impl FnOnce(&mut Self, &dyn Array, &Presence) -> Result<Column>,
    ) -> Result<List> {
        let (items, range_of) = list_parts(array).ok_or_else(|| Error::input("not a list"))?;
        let mut ranges = Vec::with_capacity(present.count());
        present.for_each(|_, slot| ranges.push(range_of(slot)));
        let filled = || ranges.iter().filter(|range| !range.is_empty());
        let (start, end) =
            (filled().map(|range| range.start).min().unwrap_or(0), filled().map(|range| range.end).max().unwrap_or(0));
        if end - start > MAX_ELEMENTS {
            return Err(Error::too_large(format!("more array elements than the limit of {MAX_ELEMENTS}")));
        }
        let items = items.slice(start, end - start);
        if filled().zip(filled().skip(1)).all(|(range, next)| range.end == next.start) {
            let mut offsets = vec![0];
            ranges.iter().for_each(|range| offsets.push(offsets[offsets.len() - 1] + range.len() as i32));
            return Ok(List {
                offsets: offsets_from(offsets),
                items: convert(self, &items, &Presence::all(items.len()))?,
                entries: false,
            });
        }
        let shifted =
            || ranges.iter().map(|range| if range.is_empty() { 0..0 } else { range.start - start..range.end - start });
        let mut is_reachable = vec![false; items.len()];
        shifted().for_each(|range| is_reachable[range].fill(true));
        List::from_ranges(
            shifted(),
            &convert(self, &items, &Presence::from_fn(items.len(), |item| is_reachable[item]))?,
            false,
        )
    }
}

/// The values behind a dictionary or run-end array, and each slot's position in them.
pub(super) fn indirection(array: &dyn Array) -> Option<(ArrayRef, Vec<usize>)> {
    if let Some(dictionary) = array.as_any_dictionary_opt() {
        let positions =
            if dictionary.values().is_empty() { vec![0; array.len()] } else { dictionary.normalized_keys() };
        return Some((dictionary.values().clone(), positions));
    }
    downcast_run_array! {
        array => Some((array.values().clone(), array.get_physical_indices(&(0..array.len() as u64).collect::<Vec<_>>()).ok()?)),
        _ => None
    }
}

type RangeOfSlot<'a> = Box<dyn Fn(usize) -> Range<usize> + 'a>;

/// The items of any kind of list or of a map, and the range of them that each slot has.
pub(super) fn list_parts(array: &dyn Array) -> Option<(&dyn Array, RangeOfSlot<'_>)> {
    fn between<T: ArrowNativeType>(offsets: &[T]) -> RangeOfSlot<'_> {
        Box::new(|slot| offsets[slot].as_usize()..offsets[slot + 1].as_usize())
    }
    fn sized<'a, T: ArrowNativeType>(starts: &'a [T], sizes: &'a [T]) -> RangeOfSlot<'a> {
        Box::new(|slot| starts[slot].as_usize()..starts[slot].as_usize() + sizes[slot].as_usize())
    }
    Some(match *array.data_type() {
        DataType::List(_) => (array.as_list::<i32>().values(), between(array.as_list::<i32>().value_offsets())),
        DataType::LargeList(_) => (array.as_list::<i64>().values(), between(array.as_list::<i64>().value_offsets())),
        DataType::Map(..) => (array.as_map().entries(), between(array.as_map().value_offsets())),
        DataType::ListView(_) => array
            .as_list_view_opt::<i32>()
            .map(|list| (list.values() as &dyn Array, sized(list.offsets(), list.sizes())))?,
        DataType::LargeListView(_) => array
            .as_list_view_opt::<i64>()
            .map(|list| (list.values() as &dyn Array, sized(list.offsets(), list.sizes())))?,
        DataType::FixedSizeList(_, size) => (
            array.as_fixed_size_list().values(),
            Box::new(move |slot| slot * size as usize..(slot + 1) * size as usize),
        ),
        _ => return None,
    })
}

/// The present values of a fixed-width array.
fn dense<T: ArrowNativeType>(array: &dyn Array, present: &Presence) -> ScalarBuffer<T> {
    let data = array.to_data();
    let all = ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len());
    if present.is_all() { all } else { crate::column::gather_numbers(&all, &present.slots()) }
}

fn widened<T: ArrowNativeType, W: ArrowNativeType>(
    array: &dyn Array,
    present: &Presence,
    widen: impl Fn(T) -> W,
) -> ScalarBuffer<W> {
    dense::<T>(array, present).iter().map(|&value| widen(value)).collect::<Vec<_>>().into()
}

/// `None` if the array does not have the declared type.
#[inline(never)]
fn leaf(declared: &DataType, array: &dyn Array, present: &Presence) -> Result<Option<Leaf>> {
    use DataType as T;
    let actual = plain_scalar(array.data_type());
    let tagged = |values, logical| Leaf { values, logical, ids: None };
    Ok(Some(match *declared {
        T::Utf8 if matches!(actual, T::Utf8 | T::Binary) => blob_leaf(array, present, Values::String)?,
        _ if actual != *declared => return Ok(None),
        T::Binary | T::FixedSizeBinary(_) => blob_leaf(array, present, Values::Bytes)?,
        T::Boolean => every_slot(Values::Boolean(array.as_boolean().values().clone()), present),
        T::Int8 => Leaf::plain(Values::Byte(dense(array, present))),
        T::Int16 => Leaf::plain(Values::Short(dense(array, present))),
        T::Int32 | T::Interval(IntervalUnit::YearMonth) => Leaf::plain(Values::Integer(dense(array, present))),
        T::Int64 => Leaf::plain(Values::Long(dense(array, present))),
        T::UInt8 => Leaf::plain(Values::Short(widened::<u8, _>(array, present, i16::from))),
        T::UInt16 => Leaf::plain(Values::Integer(widened::<u16, _>(array, present, i32::from))),
        T::UInt32 => Leaf::plain(Values::Long(widened::<u32, _>(array, present, i64::from))),
        T::UInt64 => decimal::store(&widened::<u64, _>(array, present, i128::from), 0)?,
        T::Float16 => Leaf::plain(Values::Float(widened::<<Float16Type as ArrowPrimitiveType>::Native, _>(
            array,
            present,
            f32::from,
        ))),
        T::Float32 => Leaf::plain(Values::Float(dense(array, present))),
        T::Float64 => Leaf::plain(Values::Double(dense(array, present))),
        T::Decimal32(_, scale) => decimal::store(&widened::<i32, _>(array, present, i128::from), scale)?,
        T::Decimal64(_, scale) => decimal::store(&widened::<i64, _>(array, present, i128::from), scale)?,
        T::Decimal128(_, scale) => decimal::store(&dense(array, present), scale)?,
        T::Decimal256(_, scale) => decimal::store_as_text(dense(array, present).iter().copied(), scale)?,
        T::Date32 => tagged(Values::Integer(dense(array, present)), Logical::Date),
        T::Date64 => tagged(Values::Long(dense(array, present)), Logical::LocalTimestamp(TimeUnit::Millisecond)),
        T::Timestamp(unit, Some(_)) => tagged(Values::Long(dense(array, present)), Logical::Timestamp(unit)),
        T::Timestamp(unit, None) => tagged(Values::Long(dense(array, present)), Logical::LocalTimestamp(unit)),
        T::Time32(unit) => tagged(Values::Long(widened::<i32, _>(array, present, i64::from)), Logical::Time(unit)),
        T::Time64(unit) => tagged(Values::Long(dense(array, present)), Logical::Time(unit)),
        T::Duration(unit) => tagged(Values::Long(dense(array, present)), Logical::Duration(unit)),
        T::Interval(IntervalUnit::DayTime) => {
            let pack = |value: IntervalDayTime| i64::from(value.days) << 32 | i64::from(value.milliseconds as u32);
            Leaf::plain(Values::Long(widened(array, present, pack)))
        }
        T::Interval(IntervalUnit::MonthDayNano) => {
            let pack = |value: &IntervalMonthDayNano| {
                [&value.months.to_be_bytes()[..], &value.days.to_be_bytes(), &value.nanoseconds.to_be_bytes()].concat()
            };
            Leaf::plain(Values::Bytes(BinaryArray::from_iter_values(dense(array, present).iter().map(pack))))
        }
        _ => return Err(Error::new(ErrorKind::Unsupported, format!("values of type {declared} cannot be stored"))),
    }))
}

/// A leaf over values that are one per slot, present or not.
fn every_slot(values: Values, present: &Presence) -> Leaf {
    Leaf { ids: (!present.is_all()).then(|| present.slots().into()), ..Leaf::plain(values) }
}

type ByteParts<Offset> = (OffsetBuffer<Offset>, Buffer, Option<NullBuffer>);

/// The same bytes under offsets of 32 bits.
fn narrowed((offsets, bytes, nulls): ByteParts<i64>) -> Result<ByteParts<i32>> {
    let start = offsets[0];
    let length = (offsets[offsets.len() - 1] - start) as usize;
    limits::check_buffer(length)?;
    let offsets = offsets_from(offsets.iter().map(|offset| (offset - start) as i32).collect());
    Ok((offsets, bytes.slice_with_length(start as usize, length), nulls))
}

fn blob_leaf(array: &dyn Array, present: &Presence, wrap: fn(BinaryArray) -> Values) -> Result<Leaf> {
    fn copied<'a>(present: &Presence, value: impl Fn(usize) -> &'a [u8]) -> Result<BinaryArray> {
        let mut total = 0;
        present.for_each(|_, slot| total += value(slot).len());
        let mut blobs = BlobBuilder::with_capacity(total)?;
        present.for_each(|_, slot| blobs.push(value(slot)));
        blobs.finish()
    }
    let shared = |(offsets, bytes, _)| Ok(every_slot(wrap(BinaryArray::new(offsets, bytes, None)), present));
    let blobs = match array.data_type() {
        DataType::Utf8 => return shared(array.as_string::<i32>().clone().into_parts()),
        DataType::Binary => return shared(array.as_binary::<i32>().clone().into_parts()),
        DataType::LargeUtf8 => return shared(narrowed(array.as_string::<i64>().clone().into_parts())?),
        DataType::LargeBinary => return shared(narrowed(array.as_binary::<i64>().clone().into_parts())?),
        DataType::Utf8View => {
            array.as_string_view_opt().map(|texts| copied(present, |slot| texts.value(slot).as_bytes()))
        }
        DataType::BinaryView => array.as_binary_view_opt().map(|blobs| copied(present, |slot| blobs.value(slot))),
        _ => array.as_fixed_size_binary_opt().map(|blobs| copied(present, |slot| blobs.value(slot))),
    };
    Ok(Leaf::plain(wrap(blobs.ok_or_else(|| Error::input("not a string or binary array"))??)))
}
