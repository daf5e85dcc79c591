//! Arrow schemas as IPC messages, the form in which files store them.

use arrow_ipc::{convert::try_fb_to_schema, writer};
use arrow_schema::Schema;

use crate::{Error, Result, limits::MAX_TREE_DEPTH};

const CONTINUATION: [u8; 4] = [0xFF; 4];

/// `schema` as an encapsulated Arrow IPC message.
pub fn schema_to_bytes(schema: &Schema) -> Vec<u8> {
    let (mut dictionaries, options) = (writer::DictionaryTracker::new(false), writer::IpcWriteOptions::default());
    let encoded = writer::IpcDataGenerator::default().schema_to_bytes_with_dictionary_tracker(
        schema,
        &mut dictionaries,
        &options,
    );
    let mut message = encoded.ipc_message;
    message.resize(message.len().next_multiple_of(8), 0);
    [&CONTINUATION[..], &(message.len() as u32).to_le_bytes(), &message].concat()
}

/// The schema in an encapsulated Arrow IPC message.
pub fn schema_from_bytes(bytes: &[u8]) -> Result<Schema> {
    let unreadable =
        |cause: &dyn std::fmt::Display| Error::corrupt(format!("the logical schema is unreadable: {cause}"));
    let message = bytes
        .strip_prefix(&CONTINUATION)
        .and_then(|rest| rest.get(4..))
        .ok_or_else(|| unreadable(&"no IPC message"))?;
    // Arrow's own entry point stops at 64 levels.
    let limits = flatbuffers::VerifierOptions { max_depth: MAX_TREE_DEPTH, ..Default::default() };
    let message = arrow_ipc::root_as_message_with_opts(&limits, message).map_err(|error| unreadable(&error))?;
    try_fb_to_schema(message.header_as_schema().ok_or_else(|| unreadable(&"not a schema"))?)
        .map_err(|error| unreadable(&error))
}
