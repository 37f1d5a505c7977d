//! A hash that is the same on every machine and in every release.
//!
//! Shards, journals and blessed `random` data are stored by users and depend on its values, so it
//! must never change.

use itertools::Itertools;

/// The step of the SplitMix64 generator: 2^64 divided by the golden ratio.
pub const GOLDEN_STEP: u64 = 0x9e37_79b9_7f4a_7c15;

/// Makes each bit of the result depend on every bit of `bits`, as SplitMix64 does with its state.
#[inline]
pub fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A *digest* is a 64-bit hash of a series of byte strings. It tells inputs apart that differ by
/// accident, but it does not resist an attacker. It prints as the 16 hex digits that reports and
/// journals store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, derive_more::Display)]
#[display("{_0:016x}")]
pub struct Digest(u64);

impl Digest {
    /// The digest of all that came before, and then `bytes`.
    pub fn with(mut self, bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        let (words, rest) = bytes.as_chunks();
        for &word in words {
            self.add(u64::from_le_bytes(word));
        }
        for &byte in rest {
            self.add(byte.into());
        }
        // The length keeps "ab" then "c" apart from "a" then "bc".
        self.add(bytes.len() as u64);
        self
    }

    fn add(&mut self, word: u64) {
        self.0 = mix(self.0.wrapping_add(GOLDEN_STEP) ^ word);
    }

    /// Adds texts whose order means nothing.
    pub fn with_set<T: AsRef<[u8]> + Ord>(self, texts: impl Iterator<Item = T>) -> Self {
        let texts = texts.sorted();
        let count = texts.len() as u64;
        texts.fold(self.with(count.to_le_bytes()), Digest::with)
    }

    pub fn value(self) -> u64 {
        self.0
    }
}
