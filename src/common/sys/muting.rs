//! Drops a part of what a worker prints, where its standard output cannot be redirected.
//!
//! On Windows each driver may have its own C library, which keeps the handle that it found when it
//! was loaded. So the worker prints a mark before and after the part, and the parent leaves it out.

/// Its first byte comes nowhere else in it, so a match never has to go back.
pub const MARK: &[u8] = b"\0kernlit: mute or unmute";

/// Reads a stream that may have marks, in pieces of any length.
#[derive(Default)]
pub struct Muting {
    is_muted: bool,
    /// How much of a mark the stream has ended in so far.
    matched: usize,
}

impl Muting {
    /// What is kept of the next piece.
    pub fn kept(&mut self, piece: &[u8]) -> Vec<u8> {
        let mut kept = Vec::new();
        for &byte in piece {
            if byte != MARK[self.matched] {
                let held_back = &MARK[..std::mem::take(&mut self.matched)];
                kept.extend(held_back.iter().filter(|_| !self.is_muted));
            }
            if byte == MARK[self.matched] {
                self.matched += 1;
            } else if !self.is_muted {
                kept.push(byte);
            }
            if self.matched == MARK.len() {
                self.is_muted = !self.is_muted;
                self.matched = 0;
            }
        }
        kept
    }
}

#[test]
fn all_between_two_marks_is_dropped_wherever_the_pieces_end() {
    let stream = [b"one\0ker\0", MARK, b"two\0", MARK, b"three"].concat();
    for length in 1..=stream.len() {
        let mut muting = Muting::default();
        let kept = stream.chunks(length).flat_map(|piece| muting.kept(piece));
        assert_eq!(Vec::from_iter(kept), b"one\0ker\0three");
    }
}
