//! Hadoop's streams as a source and a sink. An exception that one throws stays pending until the native method returns.

use std::io;

use arrow_buffer::Buffer;
use jni::{
    Env, JValue, JavaVM, jni_sig, jni_str,
    objects::{Global, JObject, JString},
    signature::MethodSignature,
    strings::JNIStr,
};

use crate::guard::Result;

/// A Java object that is called back from inside a native method, on that method's thread.
struct Callback {
    jvm: JavaVM,
    target: Global<JObject<'static>>,
}

impl Callback {
    fn new(env: &Env, target: &JObject) -> Result<Self> {
        Ok(Self { jvm: env.get_java_vm()?, target: env.new_global_ref(target)? })
    }

    fn call(&self, method: &JNIStr, signature: &MethodSignature, arguments: &[JValue]) -> io::Result<()> {
        let call = |env: &mut Env| env.call_method(&self.target, method, signature, arguments).map(drop);
        self.jvm.with_local_frame(4, call).map_err(io::Error::other)
    }
}

pub struct HadoopInput {
    stream: Callback,
    name: String,
    size: u64,
    merge_gap: Option<u64>,
}

impl HadoopInput {
    pub fn new(env: &mut Env, input: &JObject) -> Result<Self> {
        let name = env.call_method(input, jni_str!("name"), jni_sig!("()Ljava/lang/String;"), &[])?.l()?;
        let name = env.cast_local::<JString>(name)?.try_to_string(env)?;
        let size = env.call_method(input, jni_str!("size"), jni_sig!("()J"), &[])?.j()? as u64;
        let merge_gap = env.call_method(input, jni_str!("mergeGap"), jni_sig!("()J"), &[])?.j()?.try_into().ok();
        Ok(Self { stream: Callback::new(env, input)?, name, size, merge_gap })
    }
}

impl yosegi::Source for HadoopInput {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, offset: u64, length: usize) -> io::Result<Buffer> {
        let mut bytes = Vec::<u8>::new();
        bytes.try_reserve_exact(length)?;
        let arguments = [offset as i64, bytes.as_mut_ptr() as i64, length as i64].map(JValue::Long);
        self.stream.call(jni_str!("read"), &jni_sig!("(JJJ)V"), &arguments)?;
        // SAFETY: the capacity is reserved, and `read` has written all `length` bytes since it did not throw.
        unsafe { bytes.set_len(length) };
        Ok(Buffer::from_vec(bytes))
    }

    fn merge_gap(&self) -> Option<u64> {
        self.merge_gap
    }
}

pub struct HadoopOutput(Callback);

impl HadoopOutput {
    pub fn new(env: &Env, output: &JObject) -> Result<Self> {
        Callback::new(env, output).map(Self)
    }
}

impl io::Write for HadoopOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let arguments = [bytes.as_ptr() as i64, bytes.len() as i64].map(JValue::Long);
        self.0.call(jni_str!("write"), &jni_sig!("(JJ)V"), &arguments)?;
        Ok(bytes.len())
    }

    /// The JVM closes the stream, which flushes it.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
