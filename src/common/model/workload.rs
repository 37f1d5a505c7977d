//! The fixed workload that scores a device: an average, a minimum and a sum of products a row.
//!
//! The parent times it on the host and a worker on a device, both with the code here, so that the
//! two figures can be compared.

use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// Raise this with any change to the work, so that cached scores are not compared with new ones.
pub const VERSION: u32 = 1;

pub const ROWS: usize = 1 << 20;
/// Row `r` covers the `WINDOW` values from `r` on.
pub const WINDOW: usize = 256;
/// The inputs repeat after this many values, so the right answers are cheap to know.
pub const PERIOD: usize = 509;
/// The rows are timed in chunks, which grow from the least size to the most.
pub const LEAST_CHUNK: usize = 64;
pub const MOST_CHUNK: usize = 1 << 15;
const TIME_LIMIT: Duration = Duration::from_secs(1);

/// How long the whole workload takes. The score cache stores it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub seconds: f64,
    /// Whether it was extrapolated from a part of the work.
    pub estimated: bool,
}

/// Small whole numbers, so that every order of summing gives the same floats.
pub struct Inputs {
    pub a: Vec<f32>,
    pub b: Vec<f32>,
}

impl Inputs {
    pub fn new() -> Self {
        let values = |step: usize| {
            (0..PERIOD + MOST_CHUNK + WINDOW)
                .map(|at| ((at % PERIOD).pow(2) * step % PERIOD % 128) as f32)
                .collect()
        };
        Inputs {
            a: values(1),
            b: values(7),
        }
    }

    /// The right answers for the row that starts at `at`.
    pub fn row(&self, at: usize) -> [f32; 3] {
        let pairs = self.a[at..at + WINDOW].iter().zip(&self.b[at..]);
        let step = |[sum, least, products]: [f32; 3], (a, b): (&f32, &f32)| {
            [sum + a, least.min(a - b), products + a * b]
        };
        let [sum, least, products] = pairs.fold([0.0, f32::INFINITY, 0.0], step);
        [sum / WINDOW as f32, least, products]
    }
}

/// Does `rows` of work in growing chunks, and stops near the time limit. `work` and `check` get a
/// chunk's first row and its length. Only `work` is timed.
pub fn measure<E>(
    rows: usize,
    clock: impl Fn() -> Duration,
    mut work: impl FnMut(usize, usize) -> Result<(), E>,
    mut check: impl FnMut(usize, usize) -> Result<(), E>,
) -> Result<Measurement, E> {
    let (mut done, mut spent, mut chunk) = (0, Duration::ZERO, LEAST_CHUNK);
    while done < rows && spent < TIME_LIMIT {
        let (count, start) = (chunk.min(rows - done), clock());
        work(done, count)?;
        let took = clock() - start;
        check(done, count)?;
        done += count;
        spent += took;
        if took < TIME_LIMIT / 8 {
            chunk = MOST_CHUNK.min(2 * chunk);
        }
    }
    Ok(Measurement {
        seconds: spent.as_secs_f64() * rows as f64 / done as f64,
        estimated: done < rows,
    })
}

pub fn wall_clock() -> impl Fn() -> Duration {
    let start = Instant::now();
    move || start.elapsed()
}

/// The baseline: plain Rust on one core.
pub fn measure_host() -> Measurement {
    let inputs = Inputs::new();
    let work = |first: usize, count: usize| {
        for row in 0..count {
            std::hint::black_box(inputs.row(first % PERIOD + row));
        }
        Ok::<_, std::convert::Infallible>(())
    };
    let Ok(measurement) = measure(ROWS, wall_clock(), work, |_, _| Ok(()));
    measurement
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    fn on_a_device_that_takes(per_launch: Duration, per_row: Duration) -> (Measurement, Duration) {
        let now = Cell::new(Duration::ZERO);
        let work = |_, count: usize| {
            now.set(now.get() + per_launch + per_row * count as u32);
            Ok::<_, ()>(())
        };
        (
            measure(ROWS, || now.get(), work, |_, _| Ok(())).unwrap(),
            now.get(),
        )
    }

    #[test]
    fn a_slow_workload_is_cut_off_and_estimated_within_a_factor_of_two() {
        for per_row in [3, 30, 1000, 10_000].map(Duration::from_micros) {
            let (measurement, spent) = on_a_device_that_takes(Duration::from_millis(5), per_row);
            let whole = (per_row * ROWS as u32).as_secs_f64();
            assert!(
                measurement.estimated && spent < Duration::from_millis(1500),
                "{spent:?}"
            );
            assert!(
                (whole / 2.0..whole * 2.0).contains(&measurement.seconds),
                "{measurement:?} for {whole}"
            );
        }
    }

    #[test]
    fn a_fast_workload_is_measured_whole() {
        let (measurement, spent) = on_a_device_that_takes(Duration::ZERO, Duration::from_nanos(10));
        assert_eq!(spent, Duration::from_nanos(10) * ROWS as u32);
        assert!(!measurement.estimated && (measurement.seconds - spent.as_secs_f64()).abs() < 1e-9);
    }
}
