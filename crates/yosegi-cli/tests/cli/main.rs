//! The `yosegi` binary as its users run it. One test binary keeps linking short.
#![allow(clippy::unwrap_used)]

mod arguments;
mod cat;
mod convert;
mod corpus;
mod describe;
mod encryption;
mod interruption;
mod maintain;
mod support;
