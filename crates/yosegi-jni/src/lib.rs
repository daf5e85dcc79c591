//! The JVM boundary of the Spark plugin.

mod memory;

/// The bytes that this library has allocated and not yet freed.
#[unsafe(export_name = "Java_yosegi_spark_jni_Native_liveBytes")]
pub extern "system" fn live_bytes(_: jni::EnvUnowned, _: jni::objects::JObject) -> i64 {
    memory::live_bytes()
}
