//! The reader's decryption keys. No message and no `Debug` output shows one.

use std::fmt;

use aes_gcm::{
    AesGcm, KeyInit,
    aead::{Aead, Payload, consts::U12},
    aes::{Aes128, Aes192, Aes256},
};
use base64::Engine;
use serde_json::Value;

use crate::{Error, Result};

const CLASS_PACKAGE: &str = "jp.co.yahoo.yosegi.keystore.";

#[derive(Clone)]
pub(crate) enum Key {
    Short(Box<AesGcm<Aes128, U12>>),
    Medium(Box<AesGcm<Aes192, U12>>),
    Long(Box<AesGcm<Aes256, U12>>),
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key")
    }
}

impl Key {
    fn new(bytes: &[u8]) -> Option<Self> {
        Some(match bytes.len() {
            16 => Self::Short(AesGcm::new_from_slice(bytes).ok()?.into()),
            24 => Self::Medium(AesGcm::new_from_slice(bytes).ok()?.into()),
            _ => Self::Long(AesGcm::new_from_slice(bytes).ok()?.into()),
        })
    }

    /// The clear text of a nonce, ciphertext and tag, if they are authentic under this key.
    pub fn open(&self, sealed: &[u8], aad: &[u8]) -> Option<Vec<u8>> {
        let (nonce, msg) = sealed.split_first_chunk::<12>()?;
        let (nonce, payload) = (&(*nonce).into(), Payload { msg, aad });
        match self {
            Self::Short(cipher) => cipher.decrypt(nonce, payload).ok(),
            Self::Medium(cipher) => cipher.decrypt(nonce, payload).ok(),
            Self::Long(cipher) => cipher.decrypt(nonce, payload).ok(),
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Keys {
    pub keys: Vec<Key>,
    /// Replaces the prefix that the file stores, unless empty.
    pub aad_prefix: Vec<u8>,
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} keys", self.keys.len())
    }
}

impl Keys {
    /// Adds the keys of a key store in Java's JSON form. `origin` names it in errors.
    pub fn add(&mut self, setting: &str, origin: &str) -> Result<()> {
        // The parser's own message could quote a key.
        let Ok(Value::Array(entries)) = serde_json::from_str(setting) else {
            return Err(Error::option(origin, "it is not a JSON list of keys"));
        };
        for (index, entry) in entries.iter().enumerate() {
            let bad = |problem| Error::option(origin, format!("key {} {problem}", index + 1));
            let text = entry["config"]["text"].as_str().ok_or_else(|| bad("has no config.text"))?;
            let bytes = match entry["class"].as_str().map(|class| class.trim_start_matches(CLASS_PACKAGE)) {
                Some("PlainTextKeyProvider") => text.as_bytes().to_vec(),
                Some("Base64TextKeyProvider") => {
                    base64::engine::general_purpose::STANDARD.decode(text).map_err(|_| bad("is not Base64"))?
                }
                _ => return Err(bad("needs the class PlainTextKeyProvider or Base64TextKeyProvider")),
            };
            self.keys.push(Key::new(&bytes).ok_or_else(|| bad("does not have 16, 24 or 32 bytes"))?);
        }
        Ok(())
    }
}
