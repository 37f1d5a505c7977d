//! Chooses how far another correct driver's values may be from the recorded ones.
//!
//! A bound that is too narrow costs a failure that explains itself. One that is too wide hides a
//! bug, so each rule here errs towards the narrow side.

use super::spread::{self, DIFFERENCE_OVER_BOUND, Lane, ROUNDING_ULPS, ulp_of_one};
use super::values::Values;
use kernlit_parser::Scalar;
use std::fmt;

/// Which kind of bound an output may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slack {
    None,
    Floats,
    /// The kernel writes floats, which the image rounds to levels.
    Levels,
}

#[derive(Clone, Copy)]
pub enum Bound {
    None,
    /// Even two NaNs must have the same bits.
    Bits,
    OneLevel,
    /// For a struct that has integers too, which an absolute bound would loosen.
    SpecUlps(f64),
    /// Either is enough. The absolute one is for sums whose terms cancel.
    Floats {
        share: f64,
        absolute: f64,
    },
}

impl Bound {
    /// `compared` are the indices of the components to which it will apply.
    pub fn choose(
        slack: Slack,
        before: &Values,
        after: &Values,
        compared: impl Iterator<Item = usize> + Clone,
    ) -> Self {
        let is_changed = |at: &usize| after.bits(*at) != before.bits(*at);
        let is_float = |at: &usize| after.scalar(*at).is_float();
        let floats = compared.clone().filter(is_float);
        let changed = floats.clone().filter(is_changed);
        // Arithmetic gives few kinds of NaN. Any other is most likely packed data.
        if after.element.has_floats() && changed.clone().any(|at| is_odd_nan(after, at)) {
            return Bound::Bits;
        }
        let scalars = after.element.layout.scalars();
        let narrowest = scalars
            .filter(|scalar| scalar.is_float())
            .min_by_key(|scalar| scalar.size());
        let scalar = match (slack, narrowest) {
            (Slack::Levels, _) if spread::is_within_one_level(after, compared) => {
                return Bound::None;
            }
            (Slack::Levels, _) => return Bound::OneLevel,
            (Slack::None, _) | (_, None) => return Bound::None,
            (Slack::Floats, Some(scalar)) => scalar,
        };
        let lanes = spread::lanes(after, floats);
        let share = share_for(scalar, before, after, changed);
        let share = in_one_digit(share, spread::widest_share(&lanes, share));
        if !after.element.layout.scalars().all(Scalar::is_float) {
            return Bound::SpecUlps((share / ulp_of_one(scalar)).floor());
        }
        let absolute = share * small_size(&lanes);
        Bound::Floats { share, absolute }
    }

    /// Whether the component would pass if it stayed as it was before the launch.
    pub fn hides_change(self, before: &Values, after: &Values, at: usize) -> bool {
        let (scalar, old, new) = (after.scalar(at), before.real(at), after.real(at));
        let bound = match self {
            Bound::OneLevel => 1.0,
            Bound::SpecUlps(ulps) if scalar.is_float() => ulps * ulp_of_one(scalar) * new.abs(),
            Bound::Floats { share, absolute } => absolute.max(share * new.abs()),
            _ => return before.bits(at) == after.bits(at),
        };
        before.bits(at) == after.bits(at) || (new.is_finite() && (new - old).abs() <= bound)
    }
}

/// Prints the words that follow an output's data, each after a space.
impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Bound::None => Ok(()),
            Bound::Bits => write!(f, " tolerance exact"),
            Bound::OneLevel => write!(f, " tolerance 1"),
            Bound::SpecUlps(ulps) => write!(f, " tolerance {ulps} spec_ulp"),
            Bound::Floats {
                share,
                absolute: 0.0,
            } => write!(f, " tolerance {share:.0e} rel"),
            Bound::Floats { share, absolute } => {
                write!(f, " tolerance {share:.0e} rel tolerance {absolute:.0e}")
            }
        }
    }
}

/// `share` with the one digit that a header gets, and no more than `widest`.
fn in_one_digit(share: f64, widest: f64) -> f64 {
    let share = share.min(widest);
    let unit = 10f64.powf(share.log10().floor());
    let nearest = (share / unit).round() * unit;
    if nearest <= widest {
        nearest
    } else {
        nearest - unit
    }
}

fn is_odd_nan(values: &Values, at: usize) -> bool {
    let below_quiet_bit = clc::float::quiet_bit(values.scalar(at)) - 1;
    values.real(at).is_nan() && ![0, below_quiet_bit].contains(&(values.bits(at) & below_quiet_bit))
}

/// A step of a simulation changes its values by little, and a test must still see that.
fn share_for(
    scalar: Scalar,
    before: &Values,
    after: &Values,
    changed: impl Iterator<Item = usize>,
) -> f64 {
    let usual: f64 = match scalar {
        Scalar::Half => 1e-2,
        Scalar::Float => 1e-4,
        _ => 1e-10,
    };
    let changes = changed.map(|at| (1.0 - before.real(at) / after.real(at)).abs());
    let mut changes = Vec::from_iter(changes.filter(|change| !change.is_nan()));
    let typical = match changes.len() {
        0 => f64::INFINITY,
        count => *changes.select_nth_unstable_by(count / 2, f64::total_cmp).1,
    };
    usual.min((typical / DIFFERENCE_OVER_BOUND).max(ROUNDING_ULPS * ulp_of_one(scalar)))
}

/// The lower quartile of the different sizes, in the part of an element where that is least. A
/// value that stands for "none" thus counts once, however large and frequent it is.
fn small_size(lanes: &[Lane]) -> f64 {
    let mut quartiles = Vec::new();
    for Lane { scalar, values } in lanes {
        let mut sizes = Vec::from_iter(values.iter().map(|value| value.abs()));
        // A small integer that is kept among floats reads as a denormal.
        let is_denormal = |size: &f64| *size > 0.0 && *size < 2f64.powi(scalar.min_exponent());
        if *scalar != Scalar::Half && sizes.iter().any(is_denormal) {
            return 0.0;
        }
        sizes.sort_by(f64::total_cmp);
        sizes.dedup();
        // One value alone says nothing of what may have cancelled.
        if sizes.len() > 1 {
            quartiles.push(sizes[sizes.len() / 4]);
        } else if sizes.first().is_some_and(|size| *size > 0.0) {
            quartiles.push(sizes[0].min(1.0));
        }
    }
    quartiles.into_iter().reduce(f64::min).unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::super::values::Element;
    use super::*;
    use kernlit_parser::Type;

    fn chosen(ty: &str, before: f32, after: &[f32]) -> String {
        let values = |all: &[f32]| Values {
            element: Element::built_in(&Type::built_in(ty).unwrap()),
            bytes: all.iter().flat_map(|value| value.to_le_bytes()).collect(),
        };
        let (old, all) = (vec![before; after.len()], 0..after.len());
        Bound::choose(Slack::Floats, &values(&old), &values(after), all).to_string()
    }

    #[test]
    fn no_large_value_widens_the_bound_for_the_small_ones() {
        let (max, index) = (f32::MAX, f32::from_bits(12));
        for (ty, after, absolute) in [
            ("float", &[20.0, 30.0, 40.0, 50.0][..], " tolerance 3e-3"),
            (
                "float",
                &[2.0, 3.0, max, max, max, max, max],
                " tolerance 2e-4",
            ),
            ("float", &[1e8, 0.0, 0.0, 0.0], ""),
            ("float", &[max, max], " tolerance 1e-4"),
            (
                "float4",
                &[5000.5, 6000.5, 7000.5, 0.5, 6000.5, 7000.5, 8000.5, 0.6],
                " tolerance 5e-5",
            ),
            ("float", &[20.0, 30.0, 40.0, 50.0, index], ""),
        ] {
            assert_eq!(
                chosen(ty, -1.0, after),
                format!(" tolerance 1e-4 rel{absolute}")
            );
        }
    }

    #[test]
    fn the_bound_is_narrower_than_the_spread_and_than_a_step_of_one() {
        let next = |value: f32| value.next_up();
        for (ty, after, share) in [
            ("float", &[293.15, 293.16, 293.17][..], "9e-7"),
            (
                "float",
                &[0.0, 293.15, 293.16, 293.17, 293.18, 1e30],
                "9e-7",
            ),
            ("float", &[1.0, next(1.0)], "2e-8"),
            (
                "float",
                &[
                    293.15, 101325.5, 293.16, 101326.5, 293.17, 101327.5, 293.18, 101328.5,
                ],
                "9e-7",
            ),
            ("float", &[5.0, 20000.0, 90000.0], "2e-6"),
            ("float", &[20000.0, 0.25, 30000.0, 0.75, f32::MAX], "8e-6"),
            // Large values are whole only for want of bits, and an alpha differs only by rounding.
            ("float", &[1e7, 3e8, 5e9], "1e-4"),
            ("float2", &[0.25, 1.0, 0.75, next(1.0)], "1e-4"),
        ] {
            let words = chosen(ty, -1.0, after);
            assert!(
                words.starts_with(&format!(" tolerance {share} rel")),
                "{after:?}: {words}"
            );
        }
    }

    #[test]
    fn a_mask_of_two_levels_is_exact() {
        let chosen = |bytes: [u8; 3]| {
            let values = Values {
                element: Element::byte(),
                bytes: bytes.into(),
            };
            Bound::choose(Slack::Levels, &values, &values, 0..3).to_string()
        };
        assert_eq!(chosen([0, 1, 1]), "");
        assert_eq!(chosen([0, 1, 9]), " tolerance 1");
    }

    #[test]
    fn a_small_step_and_packed_data_get_narrow_bounds() {
        assert_eq!(
            chosen("float", 1000.0, &[1000.5]),
            " tolerance 5e-6 rel tolerance 5e-6"
        );
        assert_eq!(
            chosen("float", 0.0, &[f32::from_bits(0xffc0_40c0)]),
            " tolerance exact"
        );
        assert_eq!(chosen("float", 0.0, &[f32::NAN]), " tolerance 1e-4 rel");
    }
}
