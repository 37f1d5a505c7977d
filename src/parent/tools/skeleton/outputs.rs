//! Decides how an output is to be expected, from what a device has left in it.

use crate::common::model::SavedOutput;
use itertools::Itertools;
use kernlit_parser::Scalar;
use kernlit_planner::Memory;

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
        let mut sizes = sizes_of_floats(saved, memory);
        if !sizes.is_empty() && !sizes.iter().any(|size| size.is_finite()) {
            return Err(Useless::NotFinite);
        }
        let mut expecting = Self::guessed(memory, is_coarse);
        expecting.has_gaps = saved.unwritten.contains(&true);
        // Terms may cancel, so a value near zero gets the room of a smaller one among the others.
        // That would loosen a struct's integers too.
        sizes.retain(|size| size.is_normal());
        sizes.sort_by(f64::total_cmp);
        if let Some((share, small)) = share_for(memory, is_coarse).zip(sizes.get(sizes.len() / 4))
            && memory
                .scalars()
                .0
                .iter()
                .all(|(_, scalar)| scalar.is_float())
        {
            expecting.tolerance += &format!(" tolerance {:.0e}", power_of_ten_near(share * small));
        }
        Ok(expecting)
    }

    /// For an output that no device has made.
    pub fn guessed(memory: &Memory, is_coarse: bool) -> Self {
        let words = |share| format!(" tolerance {share:.0e} rel");
        Expecting {
            has_gaps: true,
            tolerance: share_for(memory, is_coarse).map_or(String::new(), words),
        }
    }
}

/// By what share of a float another right driver may differ. It is `None` without floats.
fn share_for(memory: &Memory, is_coarse: bool) -> Option<f64> {
    let scalars = memory.scalars().0.into_iter().map(|(_, scalar)| scalar);
    let floats = scalars.filter(|scalar| scalar.is_float());
    Some(match floats.min_by_key(|scalar| scalar.size())? {
        _ if is_coarse => 5e-3,
        Scalar::Half => 2e-3,
        Scalar::Float => 1e-4,
        _ => 1e-10,
    })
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

fn power_of_ten_near(value: f64) -> f64 {
    libm::exp10(libm::log10(value).round())
}
