//! The crate through its public API. One binary keeps linking short.
#![allow(clippy::unwrap_used)]

mod arrow_round_trip;
mod conversions;
mod corpus;
mod damage;
mod filters;
mod inference;
mod java;
mod json_ingest;
mod limits;
mod pushdown;
mod stored_versions;
mod support;
mod variant;
