//! The exact ends of some values, to hold stored bounds against.

use crate::{
    codec::bounds::{Bounds, utf16_order},
    column::Values,
};

pub(super) struct Extremes {
    /// Without NaN. `None` when there is no other value, or the type has no bounds.
    ends: Option<Bounds>,
    has_nan: bool,
}

impl Extremes {
    pub fn of(values: &Values) -> Self {
        let ends = match values {
            _ if values.len() == 0 => None,
            Values::Float(numbers) => return Self::of_floats(numbers.iter().map(|&number| number.into())),
            Values::Double(numbers) => return Self::of_floats(numbers.iter().copied()),
            Values::String(texts) => {
                let texts = || texts.iter().flatten();
                // Bytes that are not UTF-8 have no place in the order of UTF-16.
                let units = |text: Option<&[u8]>| Some(str::from_utf8(text?).ok()?.encode_utf16().collect());
                let min = units(texts().min_by(|left, right| utf16_order(left, right)));
                let max = units(texts().max_by(|left, right| utf16_order(left, right)));
                min.zip(max).map(|(min, max)| Bounds::Text(min, max))
            }
            exact => Bounds::of(exact),
        };
        Self { ends, has_nan: false }
    }

    fn of_floats(numbers: impl Iterator<Item = f64>) -> Self {
        let start = (f64::INFINITY, f64::NEG_INFINITY, false);
        let (min, max, has_nan) =
            numbers.fold(start, |(min, max, nan), number| (min.min(number), max.max(number), nan | number.is_nan()));
        Self { ends: (min <= max).then_some(Bounds::Float(min, max)), has_nan }
    }

    /// Whether a reader that trusts `stored` could skip one of the values. The two zeros count as equal.
    pub fn are_outside(&self, stored: &Bounds) -> bool {
        match (&self.ends, stored) {
            (_, Bounds::Float(_, high)) if self.has_nan && !high.is_nan() => true,
            (Some(Bounds::Float(min, max)), Bounds::Float(low, high)) => low.is_nan() || min < low || max > high,
            (Some(Bounds::Integer(min, max)), Bounds::Integer(low, high)) => min < low || max > high,
            (Some(Bounds::Text(min, max)), Bounds::Text(low, high)) => min < low || max > high,
            (Some(actual @ Bounds::Boolean { .. }), Bounds::Boolean { .. }) => {
                stored.clone().widen(actual).as_ref() != Some(stored)
            }
            _ => false,
        }
    }
}
