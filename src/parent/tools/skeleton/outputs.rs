//! Decides how an output is to be expected, from what a device has left in it.

use crate::common::model::SavedOutput;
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
        let (scalars, bytes) = memory.scalars();
        let elements = saved.bytes.chunks_exact(bytes);
        let all = elements.flat_map(|element| {
            scalars
                .iter()
                .map(move |&(at, scalar)| (scalar, &element[at..]))
        });
        let written = all
            .zip(&saved.unwritten)
            .filter(|((scalar, _), unwritten)| scalar.is_float() && !**unwritten);
        let bits = |bytes: &[u8]| {
            bytes
                .iter()
                .rev()
                .fold(0, |bits, byte| bits << 8 | u64::from(*byte))
        };
        let sizes =
            written.map(|((scalar, rest), _)| scalar.real(bits(&rest[..scalar.size()])).abs());
        let mut sizes = Vec::from_iter(sizes);
        if !sizes.is_empty() && !sizes.iter().any(|size| size.is_finite()) {
            return Err(Useless::NotFinite);
        }
        let floats = scalars
            .iter()
            .map(|(_, scalar)| *scalar)
            .filter(|scalar| scalar.is_float());
        let share = floats
            .min_by_key(|scalar| scalar.size())
            .map(|narrowest| match narrowest {
                _ if is_coarse => 5e-3,
                Scalar::Half => 2e-3,
                Scalar::Float => 1e-4,
                _ => 1e-10,
            });
        let mut tolerance =
            share.map_or(String::new(), |share| format!(" tolerance {share:.0e} rel"));
        // Terms may cancel, so a value near zero gets the room of a smaller one among the others.
        // That would loosen a struct's integers too.
        sizes.retain(|size| size.is_normal());
        sizes.sort_by(f64::total_cmp);
        if let Some((share, small)) = share.zip(sizes.get(sizes.len() / 4))
            && scalars.iter().all(|(_, scalar)| scalar.is_float())
        {
            tolerance += &format!(" tolerance {:.0e}", power_of_ten_near(share * small));
        }
        let has_gaps = saved.unwritten.contains(&true);
        Ok(Expecting {
            has_gaps,
            tolerance,
        })
    }
}

fn power_of_ten_near(value: f64) -> f64 {
    libm::exp10(libm::log10(value).round())
}
