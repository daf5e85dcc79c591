//! The JVM boundary of the Spark plugin: the native methods of `yosegi.spark.jni.Native`, which documents each.
//!
//! A scan or a writer belongs to one JVM `Handle`, and a batch's buffers belong to their scan. All calls run on the
//! calling thread, and bytes come and go through Hadoop's streams.

mod guard;
mod hadoop;
mod handle;
mod layout;
mod memory;
mod request;
mod scan;
mod transpose;
mod writer;

use std::sync::Arc;

use arrow_schema::{Field, Schema};
use jni::{
    Env, EnvUnowned,
    objects::{JByteArray, JLongArray, JObject, JString},
    sys::{jint, jlong},
};
use serde::de::DeserializeOwned;
use serde_json::json;
use yosegi::{ReadOptions, SchemaSummary, Step, YosegiFile, schema_from_bytes, schema_to_bytes};

use guard::{Result, guard};
use hadoop::{HadoopInput, HadoopOutput};
use handle::Handle;
use request::{Options, Request};
use scan::SplitScan;
use writer::RowWriter;

/// Declares native methods whose bodies run under the guard.
macro_rules! native_methods {
    ($(fn $name:ident<$local:lifetime>($env:pat_param $(, $argument:ident: $type:ty)*) -> $result:ty $body:block)*) => {$(
        #[allow(non_snake_case)]
        #[unsafe(export_name = concat!("Java_yosegi_spark_jni_Native_", stringify!($name)))]
        extern "system" fn $name<$local>(
            env: EnvUnowned<$local>,
            this: JObject<$local>,
            $($argument: $type),*
        ) -> $result {
            guard(env, &this, |$env| $body)
        }
    )*};
}

native_methods! {
    fn checkReadOptions<'a>(env, options: JByteArray<'a>) -> JString<'a> {
        let outcome = parse::<Options>(env, &options)?.for_reading();
        complaint(env, outcome)
    }

    fn checkWrite<'a>(env, schema: JByteArray<'a>, options: JByteArray<'a>) -> JString<'a> {
        let schema = read_schema(env, &schema)?;
        let outcome = parse::<Options>(env, &options)?.for_writing().and_then(|_| yosegi::check_writable(&schema));
        complaint(env, outcome)
    }

    fn summarize<'a>(env, input: JObject<'a>, options: JByteArray<'a>) -> JByteArray<'a> {
        let file = open(env, &input)?.with_options(read_options(env, &options)?);
        Ok(env.byte_array_from_slice(&file.summary()?.to_bytes())?)
    }

    fn mergeSummaries<'a>(env, first: JByteArray<'a>, second: JByteArray<'a>) -> JByteArray<'a> {
        let mut merged = read_summary(env, &first)?;
        merged.merge(read_summary(env, &second)?);
        Ok(env.byte_array_from_slice(&merged.to_bytes())?)
    }

    fn describeSummary<'a>(env, summary: JByteArray<'a>, options: JByteArray<'a>) -> JByteArray<'a> {
        let summary = read_summary(env, &summary)?;
        let columns = summary.column_names(&read_options(env, &options)?);
        let hidden: Vec<String> = summary.hidden().iter().map(ToString::to_string).collect();
        let description = json!({"rows": summary.rows(), "columns": columns, "hidden": hidden});
        Ok(env.byte_array_from_slice(description.to_string().as_bytes())?)
    }

    fn resolveSchema<'a>(env, summary: JByteArray<'a>, options: JByteArray<'a>) -> JByteArray<'a> {
        let schema = read_summary(env, &summary)?.resolve(&read_options(env, &options)?)?;
        Ok(env.byte_array_from_slice(&schema_to_bytes(&schema))?)
    }

    fn leafType<'a>(env, summary: JByteArray<'a>, options: JByteArray<'a>, path: JByteArray<'a>) -> JByteArray<'a> {
        let path: Vec<Step> = parse(env, &path)?;
        let leaf = read_summary(env, &summary)?.leaf_type(&read_options(env, &options)?, &path);
        let fields: Vec<Field> = leaf.map(|stored| Field::new("leaf", stored, true)).into_iter().collect();
        Ok(env.byte_array_from_slice(&schema_to_bytes(&Schema::new(fields)))?)
    }

    fn openScan<'a>(
        env, input: JObject<'a>, schema: JByteArray<'a>, request: JByteArray<'a>, start: jlong, length: jlong
    ) -> jlong {
        let request: Request = parse(env, &request)?;
        let schema = Arc::new(read_schema(env, &schema)?);
        let scan = SplitScan::open(open(env, &input)?, schema, request, start as u64, length as u64)?;
        Ok(Handle::Scan(Box::new(scan)).into_address())
    }

    fn nextBatch<'a>(env, scan: jlong, layout: JLongArray<'a>) -> jint {
        // SAFETY: the JVM's `Handle` passes only an open address, and lets no other call overlap this one.
        let scan = unsafe { Handle::borrow(scan) }.scan()?;
        let Some((rows, slots)) = scan.next_batch()? else { return Ok(-1) };
        layout.set_region(env, 0, &slots)?;
        Ok(rows as jint)
    }

    fn loadColumn<'a>(env, scan: jlong, column: jint, layout: JLongArray<'a>, at: jint) -> () {
        // SAFETY: as in `nextBatch`.
        let slots = unsafe { Handle::borrow(scan) }.scan()?.load_column(column as usize)?;
        Ok(layout.set_region(env, at, &slots)?)
    }

    fn aggregate<'a>(env, scan: jlong) -> JByteArray<'a> {
        // SAFETY: as in `nextBatch`.
        let answers = unsafe { Handle::borrow(scan) }.scan()?.aggregate()?;
        Ok(env.byte_array_from_slice(json!(answers).to_string().as_bytes())?)
    }

    fn scanMetrics<'a>(env, scan: jlong, values: JLongArray<'a>) -> () {
        // SAFETY: as in `nextBatch`.
        let metrics = unsafe { Handle::borrow(scan) }.scan()?.metrics();
        Ok(values.set_region(env, 0, &metrics)?)
    }

    fn openWriter<'a>(env, output: JObject<'a>, schema: JByteArray<'a>, options: JByteArray<'a>) -> jlong {
        let options = parse::<Options>(env, &options)?.for_writing()?;
        let writer = RowWriter::new(HadoopOutput::new(env, &output)?, Arc::new(read_schema(env, &schema)?), options)?;
        Ok(Handle::Writer(Box::new(writer)).into_address())
    }

    fn writeRows<'a>(env, writer: jlong, rows: JByteArray<'a>, length: jint) -> () {
        // SAFETY: as in `nextBatch`.
        let writer = unsafe { Handle::borrow(writer) }.writer()?;
        let mut bytes = vec![0_i8; length as usize];
        rows.get_region(env, 0, &mut bytes)?;
        writer.write(&arrow_buffer::Buffer::from_vec(bytes))
    }

    fn finishWriter<'a>(_, writer: jlong) -> () {
        // SAFETY: as in `nextBatch`.
        unsafe { Handle::borrow(writer) }.writer()?.finish()
    }

    fn close<'a>(_, handle: jlong) -> () {
        // SAFETY: the JVM's `Handle` forgets the address before this call, which no other call overlaps.
        unsafe { Handle::free(handle) };
        Ok(())
    }

    fn liveHandles<'a>(_) -> jlong {
        Ok(handle::live_handles())
    }

    fn liveBytes<'a>(_) -> jlong {
        Ok(memory::live_bytes())
    }
}

fn parse<T: DeserializeOwned>(env: &Env, json: &JByteArray) -> Result<T> {
    Ok(serde_json::from_slice(&env.convert_byte_array(json)?)?)
}

fn read_options(env: &Env, json: &JByteArray) -> Result<ReadOptions> {
    Ok(parse::<Options>(env, json)?.for_reading()?)
}

fn read_schema(env: &Env, message: &JByteArray) -> Result<Schema> {
    Ok(schema_from_bytes(&env.convert_byte_array(message)?)?)
}

fn read_summary(env: &Env, bytes: &JByteArray) -> Result<SchemaSummary> {
    Ok(SchemaSummary::from_bytes(&env.convert_byte_array(bytes)?)?)
}

fn open(env: &mut Env, input: &JObject) -> Result<YosegiFile> {
    Ok(YosegiFile::new(Arc::new(HadoopInput::new(env, input)?)))
}

fn complaint<'a, T>(env: &mut Env<'a>, outcome: yosegi::Result<T>) -> Result<JString<'a>> {
    Ok(outcome.err().map(|error| env.new_string(error.to_string())).transpose()?.unwrap_or_default())
}
