//! Python values described to the schemaless writer.

use std::io;

use arrow_buffer::i256;
use arrow_schema::TimeUnit;
use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Timelike};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDate, PyDateTime, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTime,
    PyTuple,
};
use yosegi::{Place, Scalar, SchemalessWriter, ValueBuilder};

use crate::variant::{decimal_class, uuid_class};

/// The most digits in a Variant's or Spark's decimal.
const DECIMAL_DIGITS: usize = 38;

/// A failure of either side, as the core's error. A Python exception comes out of it again unchanged.
struct Failure(yosegi::Error);

impl From<yosegi::Error> for Failure {
    fn from(error: yosegi::Error) -> Self {
        Self(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(io::Error::other(error).into())
    }
}

type Added = Result<(), Failure>;

pub fn write<W: io::Write>(writer: &mut SchemalessWriter<W>, records: &[Py<PyAny>]) -> yosegi::Result<()> {
    // The GIL is taken record by record, so that it is free while the columns are encoded.
    writer.write_records(records, |builder, place, record| {
        Python::attach(|py| add_record(builder, place, record.bind(py))).map_err(|failure| failure.0)
    })
}

fn add_record(builder: &mut ValueBuilder, place: Place, record: &Bound<'_, PyAny>) -> Added {
    if record.cast::<PyMapping>().is_err() {
        return Err(PyTypeError::new_err(format!("a record must be a dict, not {}", record.get_type().name()?)).into());
    }
    add(builder, place, record)
}

/// The builder limits the depth, which also ends the recursion on a value that contains itself.
fn add(builder: &mut ValueBuilder, place: Place, value: &Bound<'_, PyAny>) -> Added {
    let scalar = if let Ok(text) = value.cast::<PyString>() {
        Scalar::Text(text.to_str()?.as_bytes())
    } else if let Ok(flag) = value.cast_exact::<PyBool>() {
        Scalar::Boolean(flag.is_true())
    } else if value.is_instance_of::<PyInt>() {
        return add_integer(builder, place, value);
    } else if value.is_none() {
        return Ok(builder.null(place)?);
    } else if let Ok(fields) = value.cast::<PyDict>() {
        return add_object(builder, place, fields.iter());
    } else if let Ok(elements) = value.cast::<PyList>() {
        return add_array(builder, place, elements.iter());
    } else if let Ok(number) = value.cast::<PyFloat>() {
        Scalar::Double(number.value())
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        Scalar::Bytes(bytes.as_bytes())
    } else {
        return add_rare(builder, place, value);
    };
    Ok(builder.scalar(place, scalar)?)
}

fn add_rare(builder: &mut ValueBuilder, place: Place, value: &Bound<'_, PyAny>) -> Added {
    let py = value.py();
    let scalar = if value.is_instance_of::<PyDateTime>() {
        // pandas' NaT is a datetime, and the only one that differs from itself.
        if value.ne(value)? {
            return Ok(builder.null(place)?);
        }
        timestamp(value)?
    } else if value.is_instance_of::<PyDate>() {
        Scalar::Date(value.extract::<NaiveDate>()?.to_epoch_days())
    } else if value.is_instance_of::<PyTime>() && value.getattr(intern!(py, "tzinfo"))?.is_none() {
        let time: NaiveTime = value.extract()?;
        let micros = i64::from(time.num_seconds_from_midnight()) * 1_000_000 + i64::from(time.nanosecond() / 1000);
        Scalar::Time(micros, TimeUnit::Microsecond)
    } else if let Ok(elements) = value.cast::<PyTuple>() {
        return add_array(builder, place, elements.iter());
    } else if let Ok(bytes) = value.cast::<PyByteArray>() {
        return Ok(builder.scalar(place, Scalar::Bytes(&bytes.to_vec()))?);
    } else if value.is_instance(decimal_class(py)?)? {
        return add_decimal(builder, place, value);
    } else if value.is_instance(uuid_class(py)?)? {
        return Ok(builder.scalar(place, Scalar::Uuid(&value.getattr(intern!(py, "bytes"))?.extract()?))?);
    } else if let Ok(fields) = value.cast::<PyMapping>() {
        let fields = fields.items()?.extract::<Vec<(Bound<'_, PyAny>, Bound<'_, PyAny>)>>()?;
        return add_object(builder, place, fields.into_iter());
    } else if is_numpy_data(value)? {
        return add(builder, place, &value.call_method0(intern!(py, "tolist"))?);
    } else {
        return Err(PyTypeError::new_err(format!("a record cannot hold this {}", value.get_type().name()?)).into());
    };
    Ok(builder.scalar(place, scalar)?)
}

/// A NumPy scalar or array that `tolist` turns into equal Python values, which it does not for times and long doubles.
fn is_numpy_data(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    let py = value.py();
    let Some(dtype) = value.getattr_opt(intern!(py, "dtype"))? else { return Ok(false) };
    let code: Option<char> = dtype.getattr_opt(intern!(py, "char"))?.map(|code| code.extract()).transpose()?;
    Ok(code.is_some_and(|code| "?bBhHiIlLqQefdU".contains(code)))
}

fn add_object<'py>(
    builder: &mut ValueBuilder,
    place: Place,
    fields: impl Iterator<Item = (Bound<'py, PyAny>, Bound<'py, PyAny>)>,
) -> Added {
    let mut object = builder.object(place)?;
    for (key, value) in fields {
        let key =
            key.cast::<PyString>().map_err(|_| PyTypeError::new_err(format!("the key {key:?} is not a string")))?;
        let place = builder.field(&mut object, key.to_str()?)?;
        add(builder, place, &value)?;
    }
    Ok(())
}

fn add_array<'py>(
    builder: &mut ValueBuilder,
    place: Place,
    elements: impl Iterator<Item = Bound<'py, PyAny>>,
) -> Added {
    let array = builder.array(place)?;
    for element in elements {
        let place = builder.element(&array);
        add(builder, place, &element)?;
    }
    Ok(())
}

fn add_integer(builder: &mut ValueBuilder, place: Place, value: &Bound<'_, PyAny>) -> Added {
    match value.extract() {
        Ok(integer) => Ok(builder.scalar(place, Scalar::Integer(integer))?),
        Err(_) => add_decimal(builder, place, &decimal_class(value.py())?.call1((value,))?),
    }
}

fn add_decimal(builder: &mut ValueBuilder, place: Place, value: &Bound<'_, PyAny>) -> Added {
    let py = value.py();
    if !value.call_method0(intern!(py, "is_finite"))?.is_truthy()? {
        return Ok(builder.scalar(place, Scalar::Double(value.extract()?))?);
    }
    let (sign, digits, exponent): (u8, Vec<u8>, i64) = value.call_method0(intern!(py, "as_tuple"))?.extract()?;
    let (zeros, scale) = (exponent.max(0) as usize, (-exponent).max(0) as usize);
    if digits.len() + zeros > DECIMAL_DIGITS || scale > DECIMAL_DIGITS {
        return Ok(builder.scalar(place, Scalar::Number(value.str()?.to_str()?.as_bytes()))?);
    }
    let magnitude = digits.iter().fold(0, |sum, &digit| sum * 10 + i128::from(digit)) * 10i128.pow(zeros as u32);
    let unscaled = i256::from_i128(if sign == 1 { -magnitude } else { magnitude });
    Ok(builder.scalar(place, Scalar::Decimal(unscaled, scale as i8))?)
}

fn timestamp(value: &Bound<'_, PyAny>) -> PyResult<Scalar<'static>> {
    let py = value.py();
    let utc = !value.call_method0(intern!(py, "utcoffset"))?.is_none();
    let epoch = DateTime::UNIX_EPOCH;
    let since: TimeDelta = if utc { value.sub(epoch)? } else { value.sub(epoch.naive_utc())? }.extract()?;
    // A pandas Timestamp is a datetime with nanoseconds besides.
    let nanoseconds = match value.is_exact_instance_of::<PyDateTime>() {
        true => 0,
        false => value.getattr_opt(intern!(py, "nanosecond"))?.map_or(Ok(0), |extra| extra.extract())?,
    };
    let (ticks, unit) = match nanoseconds {
        0 => (since.num_microseconds(), TimeUnit::Microsecond),
        _ => ((since + TimeDelta::nanoseconds(nanoseconds)).num_nanoseconds(), TimeUnit::Nanosecond),
    };
    let ticks = ticks.ok_or_else(|| PyValueError::new_err(format!("{value} is out of range")))?;
    Ok(Scalar::Timestamp { ticks, unit, utc })
}
