use super::*;
use crate::worker::values::expression::Value;
use kernlit_parser::Type;

const LENGTH: usize = 2000;

/// One `random ... edges` of a scalar type.
#[derive(Clone, Copy)]
struct Input {
    scalar: Scalar,
    range: Option<[Value; 2]>,
    edges: Edges,
    own_seed: u64,
}

impl Input {
    fn of(scalar: Scalar) -> Self {
        Input {
            scalar,
            range: None,
            edges: Edges::default(),
            own_seed: 1,
        }
    }

    fn within(self, low: i128, high: i128) -> Self {
        let range = Some([Value::Integer(low), Value::Integer(high)]);
        Input { range, ..self }
    }

    fn bits(self, trial_seed: u64) -> Vec<u64> {
        let scalar = self.scalar;
        let layout = Layout::new(&Type::Vector { scalar, width: 1 });
        let own_seed = self.own_seed ^ mix(trial_seed);
        let random = Random::new(own_seed, self.range, &layout).unwrap();
        let choice = EdgeChoice {
            edges: self.edges,
            has_range: self.range.is_some(),
            trial_seed,
            own_seed,
        };
        let mixer = EdgeMixer::new(&random, &choice, &layout);
        Vec::from_iter((0..LENGTH).map(|index| mixer.bits(index, scalar)))
    }

    fn values(self, trial_seed: u64) -> Vec<f64> {
        let bits = self.bits(trial_seed).into_iter();
        bits.map(|bits| self.scalar.real(bits)).collect()
    }

    /// The values of one trial with each pattern.
    fn all_values(self) -> Vec<f64> {
        let seeds = 0..PATTERNS.len() as u64;
        seeds.flat_map(|seed| self.values(seed)).collect()
    }
}

#[track_caller]
fn assert_includes(values: &[f64], wanted: &[f64]) {
    for edge in wanted {
        let is_there = values.iter().any(|value| value.to_bits() == edge.to_bits());
        assert!(is_there, "{edge:e} never comes");
    }
}

#[test]
fn no_value_leaves_the_range() {
    for scalar in Scalar::ALL {
        let mut ranges = vec![(3, 7), (0, 1), (1, 100)];
        if scalar.is_float() || scalar.is_signed() {
            ranges.extend([(-5, 0), (-100, -1), (-1, 1)]);
        }
        for (low, high) in ranges {
            let values = Input::of(scalar).within(low, high).all_values();
            let stray = (values.iter()).find(|value| !(low as f64..high as f64).contains(value));
            assert_eq!(stray, None, "{scalar:?} from {low} to {high}");
        }
    }
}

#[test]
fn a_range_keeps_its_ends_and_the_edges_within_it() {
    let floats = Input::of(Scalar::Float).within(-200, 200).all_values();
    let (below_200, denormal) = (200f32.next_down().into(), f32::from_bits(1).into());
    let wanted = [-200.0, below_200, 0.0, -0.0, 1.0, -1.0, denormal];
    assert_includes(&floats, &wanted);
    let wide = Input::of(Scalar::Int).within(-1 << 30, 1 << 30);
    let wanted = [-1073741824.0, 1073741823.0, 0.0, 1.0, -1.0];
    assert_includes(&wide.all_values(), &wanted);
}

#[test]
fn without_a_range_each_type_has_its_extremes() {
    let extremes = [f32::MAX, f32::MIN, f32::MIN_POSITIVE, -f32::from_bits(1)];
    let floats = Input::of(Scalar::Float).all_values();
    assert_includes(&floats, &extremes.map(f64::from));
    assert_includes(&Input::of(Scalar::Half).all_values(), &[65504.0, -65504.0]);
    let integers = Input::of(Scalar::Int).all_values();
    assert_includes(&integers, &[i32::MIN, i32::MAX, -1].map(f64::from));
    let unsigned = Input::of(Scalar::UInt).all_values();
    assert_includes(&unsigned, &[0, 1 << 31, u32::MAX].map(f64::from));
}

#[test]
fn infinities_and_nan_come_only_on_request() {
    for scalar in [Scalar::Half, Scalar::Float, Scalar::Double] {
        for (has_infinities, has_nan) in [(false, false), (true, false), (false, true)] {
            let mut input = Input::of(scalar);
            (input.edges.has_infinities, input.edges.has_nan) = (has_infinities, has_nan);
            let values = input.all_values();
            assert_eq!(values.contains(&f64::INFINITY), has_infinities);
            assert_eq!(values.contains(&f64::NEG_INFINITY), has_infinities);
            assert_eq!(values.iter().any(|value| value.is_nan()), has_nan);
            let positive = input.within(0, 9).all_values();
            assert!(!positive.contains(&f64::NEG_INFINITY));
        }
    }
}

#[test]
fn some_trials_put_edges_at_the_same_indices_of_all_inputs() {
    let (first, mut second) = (Input::of(Scalar::Int), Input::of(Scalar::Int));
    second.own_seed = 2;
    let is_edge = |value: f64| value.abs() <= 1.0 || value.abs() >= f64::from(i32::MAX - 1);
    let places = |input: Input, seed| Vec::from_iter(input.values(seed).into_iter().map(is_edge));
    assert_eq!(places(first, 0), places(second, 0));
    assert_ne!(places(first, 1), places(second, 1));

    let pairs = Vec::from_iter(first.values(0).into_iter().zip(second.values(0)));
    assert!(pairs.contains(&(0.0, 0.0)));
    assert!(pairs.contains(&(i32::MIN.into(), -1.0)));
}

#[test]
fn neighbours_are_sometimes_equal_though_they_are_no_edges() {
    let values = Input::of(Scalar::Double).values(0);
    let is_plain = |value: f64| (0.01..0.99).contains(&value.abs());
    assert!(
        values
            .windows(2)
            .any(|pair| pair[0] == pair[1] && is_plain(pair[0]))
    );
}

#[test]
fn the_values_are_the_same_in_every_release() {
    let digest_of = |scalar| {
        let seeds = 0..PATTERNS.len() as u64;
        let all = seeds.flat_map(|seed| Input::of(scalar).bits(seed));
        all.fold(0, |digest, bits| mix(digest ^ bits))
    };
    let digests = [Scalar::UChar, Scalar::Int, Scalar::Half, Scalar::Double].map(digest_of);
    assert_eq!(
        digests,
        [
            11168871726243370049,
            12640379464124190300,
            7721444927659045468,
            13580597036832558288
        ]
    );
}
