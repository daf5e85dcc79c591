//! Turns every error and panic of a native method into a Java exception.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind},
};

use jni::{
    Env, EnvUnowned, Outcome, jni_sig, jni_str,
    objects::{JObject, JThrowable},
};

pub type Result<T> = std::result::Result<T, Failure>;

/// What the JVM needs to make an exception.
#[derive(Debug)]
pub struct Failure {
    /// The name of a `yosegi::ErrorKind`, or `Internal`.
    kind: String,
    message: String,
}

impl Failure {
    /// A fault of the plugin, and not of a file or of the user.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self { kind: "Internal".to_owned(), message: format!("internal error in Yosegi: {cause}") }
    }

    fn from_panic(payload: &(dyn Any + Send)) -> Self {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        Self::internal(owned.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("panic"))
    }

    fn throw(&self, env: &mut Env, native: &JObject) -> jni::errors::Result<()> {
        let (kind, message) = (env.new_string(&self.kind)?, env.new_string(&self.message)?);
        let signature = jni_sig!("(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Throwable;");
        let made =
            env.call_method(native, jni_str!("exceptionFor"), signature, &[(&kind).into(), (&message).into()])?;
        let exception = env.cast_local::<JThrowable>(made.l()?)?;
        env.throw(exception)
    }
}

impl From<yosegi::Error> for Failure {
    fn from(error: yosegi::Error) -> Self {
        Self { kind: format!("{:?}", error.kind()), message: error.to_string() }
    }
}

impl From<arrow_schema::ArrowError> for Failure {
    fn from(error: arrow_schema::ArrowError) -> Self {
        yosegi::Error::from(error).into()
    }
}

impl From<jni::errors::Error> for Failure {
    fn from(error: jni::errors::Error) -> Self {
        Self::internal(error)
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}

/// Runs `body`. If it fails, an exception is pending on return and the JVM ignores the returned value.
pub fn guard<'local, T: Default>(
    mut env: EnvUnowned<'local>,
    native: &JObject<'local>,
    body: impl FnOnce(&mut Env<'local>) -> Result<T>,
) -> T {
    let outcome = env.with_env(|env| {
        let result = catch_unwind(AssertUnwindSafe(|| body(env)));
        match result.unwrap_or_else(|payload| Err(Failure::from_panic(payload.as_ref()))) {
            Ok(value) => Ok(value),
            // An exception from a Hadoop stream is still pending, and reaches Spark with its own type.
            Err(_) if env.exception_check() => Err(jni::errors::Error::JavaException),
            Err(failure) => failure.throw(env, native).map(|()| T::default()),
        }
    });
    match outcome.into_outcome() {
        Outcome::Ok(value) => value,
        Outcome::Err(_) | Outcome::Panic(_) => T::default(),
    }
}
