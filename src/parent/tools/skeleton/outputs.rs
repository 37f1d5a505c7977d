//! Decides how an output is to be expected, from what a device has left in it.

use crate::common::model::SavedOutput;
use itertools::Itertools;
use kernlit_planner::Memory;

/// A smaller power of ten is below the normal floats.
const LEAST_EXPONENT: f64 = -37.0;

#[derive(Clone)]
pub struct Expecting {
    /// Whether the kernel leaves a part of it unwritten, so that it needs data beforehand.
    pub has_gaps: bool,
    /// The words that follow its `?`, each after a space.
    pub tolerance: String,
}

/// Why an output would make no test.
#[derive(Debug, thiserror::Error)]
pub enum Useless {
    #[error("changes from one run to the next")]
    Varies,
    #[error("has no finite value")]
    NotFinite,
}

impl Expecting {
    /// `is_coarse` says that drivers may differ in its floats as they do in halves.
    pub fn new(saved: &SavedOutput, memory: &Memory, is_coarse: bool) -> Result<Self, Useless> {
        let mut components = saved.varies.iter().zip(&saved.unwritten);
        if components.any(|(varies, is_unwritten)| *varies && !is_unwritten) {
            return Err(Useless::Varies);
        }
        let sizes = sizes_of_floats(saved, memory);
        if !sizes.is_empty() && !sizes.iter().any(|size| size.is_finite()) {
            return Err(Useless::NotFinite);
        }
        let mut expecting = Self::guessed(memory, is_coarse);
        expecting.has_gaps = saved.unwritten.contains(&true);
        expecting
            .tolerance
            .extend(absolute_tolerance(sizes, memory, is_coarse));
        Ok(expecting)
    }

    /// For an output that no device has made.
    pub fn guessed(memory: &Memory, is_coarse: bool) -> Self {
        let words = |share| format!(" tolerance {share:.0e} rel");
        Expecting {
            has_gaps: true,
            tolerance: memory
                .relative_tolerance(is_coarse)
                .map_or(String::new(), words),
        }
    }
}

/// Terms may cancel, so a value near zero gets the room of a smaller one among the `sizes`. But that
/// room must stay well below each value that is merely small.
fn absolute_tolerance(mut sizes: Vec<f64>, memory: &Memory, is_coarse: bool) -> Option<String> {
    // It would loosen a struct's integers too.
    if !memory
        .scalars()
        .0
        .iter()
        .all(|(_, scalar)| scalar.is_float())
    {
        return None;
    }
    sizes.retain(|size| size.is_normal());
    sizes.sort_by(f64::total_cmp);
    let for_remnants = memory.relative_tolerance(is_coarse)? * sizes.get(sizes.len() / 4)?;
    let mut exponent = libm::log10(for_remnants).round();
    if let Some(widest) = memory.widest_tolerance {
        exponent = exponent.min(libm::log10(widest).floor());
    }
    (exponent >= LEAST_EXPONENT)
        .then(|| format!(" tolerance 1e{exponent}", exponent = exponent as i32))
}

/// The absolute value of each float that was written.
fn sizes_of_floats(saved: &SavedOutput, memory: &Memory) -> Vec<f64> {
    let (scalars, element_bytes) = memory.scalars();
    let elements = saved.bytes.chunks_exact(element_bytes);
    let components = elements.cartesian_product(&scalars).zip(&saved.unwritten);
    let mut sizes = Vec::new();
    for ((element, &(offset, scalar)), is_unwritten) in components {
        if scalar.is_float() && !is_unwritten {
            let mut bytes = [0; 8];
            bytes[..scalar.size()].copy_from_slice(&element[offset..][..scalar.size()]);
            sizes.push(scalar.real(u64::from_le_bytes(bytes)).abs());
        }
    }
    sizes
}
