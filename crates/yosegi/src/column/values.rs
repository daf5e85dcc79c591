//! A run of non-null scalars of one stored type.

use arrow_array::{Array, BinaryArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, OffsetBuffer, ScalarBuffer};

use crate::{Result, limits, types::ColumnType};

#[derive(Clone, Debug)]
pub(crate) enum Values {
    Boolean(BooleanBuffer),
    Byte(ScalarBuffer<i8>),
    Short(ScalarBuffer<i16>),
    Integer(ScalarBuffer<i32>),
    Long(ScalarBuffer<i64>),
    Float(ScalarBuffer<f32>),
    Double(ScalarBuffer<f64>),
    /// Java does not validate its UTF-8, so neither does this type.
    String(BinaryArray),
    Bytes(BinaryArray),
}

/// Matches on [`Values`] with one arm for all numbers and one for both kinds of bytes.
///
/// `$wrap` is bound to the constructor of the matched variant.
macro_rules! match_values {
    ($values:expr, $wrap:ident, $bits:pat => $boolean:expr, $numbers:ident => $number:expr, $blobs:ident => $blob:expr) => {
        match_values!(@arms $values, $wrap, $bits => $boolean,
            [Byte Short Integer Long Float Double] $numbers => $number, [String Bytes] $blobs => $blob)
    };
    (@arms $values:expr, $wrap:ident, $bits:pat => $boolean:expr,
     [$($numeric:ident)*] $numbers:ident => $number:expr, [$($binary:ident)*] $blobs:ident => $blob:expr) => {
        match $values {
            Values::Boolean($bits) => $boolean,
            $(Values::$numeric($numbers) => {
                let $wrap = Values::$numeric;
                $number
            })*
            $(Values::$binary($blobs) => {
                let $wrap = Values::$binary;
                $blob
            })*
        }
    };
}
pub(crate) use match_values;

impl Values {
    pub fn len(&self) -> usize {
        match_values!(self, _wrap, bits => bits.len(), numbers => numbers.len(), blobs => blobs.len())
    }

    pub fn column_type(&self) -> ColumnType {
        match self {
            Self::Boolean(_) => ColumnType::Boolean,
            Self::Byte(_) => ColumnType::Byte,
            Self::Short(_) => ColumnType::Short,
            Self::Integer(_) => ColumnType::Integer,
            Self::Long(_) => ColumnType::Long,
            Self::Float(_) => ColumnType::Float,
            Self::Double(_) => ColumnType::Double,
            Self::String(_) => ColumnType::String,
            Self::Bytes(_) => ColumnType::Bytes,
        }
    }

    pub fn blobs(&self) -> Option<&BinaryArray> {
        match self {
            Self::String(blobs) | Self::Bytes(blobs) => Some(blobs),
            _ => None,
        }
    }

    pub fn slice(&self, start: usize, count: usize) -> Self {
        match_values!(self, wrap,
            bits => Self::Boolean(bits.slice(start, count)),
            numbers => wrap(numbers.slice(start, count)),
            blobs => wrap(blobs.slice(start, count)))
    }

    /// Joins runs of one stored type, which is one that can have a logical type.
    pub fn concat(runs: &[Self]) -> Result<Self> {
        macro_rules! numbers {
            ($variant:ident) => {
                Self::$variant(
                    runs.iter()
                        .flat_map(|run| if let Self::$variant(own) = run { &own[..] } else { &[] })
                        .copied()
                        .collect(),
                )
            };
        }
        let blobs = || {
            let mut joined = BlobBuilder::default();
            runs.iter().filter_map(Self::blobs).flatten().flatten().for_each(|blob| joined.push(blob));
            joined.finish()
        };
        Ok(match runs[0] {
            Self::Integer(_) => numbers!(Integer),
            Self::Double(_) => numbers!(Double),
            Self::String(_) => Self::String(blobs()?),
            Self::Bytes(_) => Self::Bytes(blobs()?),
            _ => numbers!(Long),
        })
    }

    /// The values at `ids`.
    pub fn gather(&self, ids: &[u32]) -> Result<Self> {
        Ok(match_values!(self, wrap,
            bits => Self::Boolean(BooleanBuffer::collect_bool(ids.len(), |index| bits.value(ids[index] as usize))),
            numbers => wrap(gather_numbers(numbers, ids)),
            blobs => wrap(gather_blobs(blobs, ids)?)))
    }
}

pub(crate) fn gather_numbers<T: ArrowNativeType>(numbers: &[T], ids: &[u32]) -> ScalarBuffer<T> {
    ids.iter().map(|&id| numbers[id as usize]).collect::<Vec<T>>().into()
}

fn gather_blobs(blobs: &BinaryArray, ids: &[u32]) -> Result<BinaryArray> {
    let (starts, source) = (blobs.value_offsets(), blobs.value_data());
    if blobs.len() <= ids.len() / 4 {
        let lengths = || starts.windows(2).map(|ends| ends[1] - ends[0]);
        match lengths().min().zip(lengths().max()) {
            Some((1, 1)) => return gather_equal_blobs::<1>(blobs, ids),
            Some((2, 2)) => return gather_equal_blobs::<2>(blobs, ids),
            Some((3, 3)) => return gather_equal_blobs::<3>(blobs, ids),
            Some((_, ..=8)) => return gather_short_blobs::<8>(blobs, ids),
            Some((_, ..=32)) => return gather_short_blobs::<32>(blobs, ids),
            _ => {}
        }
    }
    let range = |id: u32| starts[id as usize] as usize..starts[id as usize + 1] as usize;
    let mut data = limits::buffer_for(ids.iter().map(|&id| range(id).len()).sum())?;
    let mut offsets = Vec::with_capacity(ids.len() + 1);
    offsets.push(0);
    offsets.extend(ids.iter().map(|&id| {
        data.extend_from_slice(&source[range(id)]);
        data.len() as i32
    }));
    Ok(blobs_from(offsets, Buffer::from_vec(data)))
}

/// Copies `WIDTH` bytes per value whatever its length, which is several times faster than a call to `memcpy`.
fn gather_short_blobs<const WIDTH: usize>(blobs: &BinaryArray, ids: &[u32]) -> Result<BinaryArray> {
    let (mut padded, mut lengths) = (vec![[0; WIDTH]; blobs.len()], vec![0; blobs.len()]);
    for (index, blob) in blobs.iter().flatten().enumerate() {
        padded[index][..blob.len()].copy_from_slice(blob);
        lengths[index] = blob.len() as u32;
    }
    let (offsets, total) = running_totals(ids.iter().map(|&id| lengths[id as usize]));
    let mut data = limits::buffer_for(total + WIDTH)?;
    let room = data.spare_capacity_mut();
    for (&start, &id) in offsets.iter().zip(ids) {
        room[start as u32 as usize..][..WIDTH].write_copy_of_slice(&padded[id as usize]);
    }
    // SAFETY: each value's copy starts where the last value ends and is no shorter than it, so `total` bytes are set.
    unsafe { data.set_len(total) };
    Ok(blobs_from(offsets, Buffer::from_vec(data)))
}

/// Flags and codes all have one length, so their places are known.
fn gather_equal_blobs<const LENGTH: usize>(blobs: &BinaryArray, ids: &[u32]) -> Result<BinaryArray> {
    limits::check_buffer(ids.len() * LENGTH)?;
    let values = blobs.value_data()[blobs.value_offsets()[0] as usize..].as_chunks::<LENGTH>().0;
    let data: Vec<_> = ids.iter().map(|&id| values[id as usize]).collect();
    let offsets = (0..ids.len() + 1).map(|index| (index * LENGTH) as i32).collect();
    Ok(blobs_from(offsets, Buffer::from_vec(data.into_flattened())))
}

/// Offsets from lengths, which hold only if the total fits an `i32`.
#[inline]
pub(crate) fn running_totals(lengths: impl ExactSizeIterator<Item = u32>) -> (Vec<i32>, usize) {
    let mut offsets = Vec::with_capacity(lengths.len() + 1);
    let mut total = 0;
    offsets.push(0);
    offsets.extend(lengths.map(|length| {
        total += length as usize;
        total as i32
    }));
    (offsets, total)
}

/// An array without nulls. Panics unless `offsets` ascend within `data`.
pub(crate) fn blobs_from(offsets: Vec<i32>, data: Buffer) -> BinaryArray {
    BinaryArray::new(offsets_from(offsets), data, None)
}

/// As `OffsetBuffer::new`, with a check that the compiler can vectorise.
pub(crate) fn offsets_from(offsets: Vec<i32>) -> OffsetBuffer<i32> {
    let descends = offsets.iter().zip(&offsets[1..]).fold(false, |found, (start, end)| found | (start > end));
    assert!(offsets[0] >= 0 && !descends, "offsets ascend from zero or more");
    // SAFETY: the offsets were just shown to be non-empty, non-negative and ascending.
    unsafe { OffsetBuffer::new_unchecked(offsets.into()) }
}

/// Collects byte strings into an array.
#[derive(Debug)]
pub(crate) struct BlobBuilder {
    offsets: Vec<i32>,
    pub data: Vec<u8>,
}

impl Default for BlobBuilder {
    fn default() -> Self {
        Self { offsets: vec![0], data: Vec::new() }
    }
}

impl BlobBuilder {
    pub fn with_capacity(bytes: usize) -> Result<Self> {
        Ok(Self { offsets: vec![0], data: limits::buffer_for(bytes)? })
    }

    #[inline]
    pub fn push(&mut self, blob: &[u8]) {
        self.data.extend_from_slice(blob);
        self.end_value();
    }

    /// Ends a value that was written straight into `data`.
    #[inline]
    pub fn end_value(&mut self) {
        self.offsets.push(self.data.len() as i32);
    }

    pub fn get(&self, index: usize) -> &[u8] {
        &self.data[self.offsets[index] as usize..self.offsets[index + 1] as usize]
    }

    pub fn finish(self) -> Result<BinaryArray> {
        limits::check_buffer(self.data.len())?;
        Ok(blobs_from(self.offsets, Buffer::from_vec(self.data)))
    }
}
