//! A hash that is the same on every machine and in every release. Shards, journals and `random` rely on that.

/// Stirs the bits, as SplitMix64 does with its state.
#[inline]
pub fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// Tells inputs apart that differ by accident. It does not resist an attacker.
#[derive(Clone, Copy, Debug, Default)]
pub struct Digest(u64);

impl Digest {
    pub fn with(self, bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        let (words, rest) = bytes.as_chunks();
        let words = words
            .iter()
            .copied()
            .map(u64::from_le_bytes)
            .chain(rest.iter().copied().map(u64::from));
        Digest(
            words
                .chain([bytes.len() as u64])
                .fold(self.0, |state, word| {
                    mix(state.wrapping_add(0x9e37_79b9_7f4a_7c15) ^ word)
                }),
        )
    }

    pub fn value(self) -> u64 {
        self.0
    }
}

impl std::fmt::Display for Digest {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
