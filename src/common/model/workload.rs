//! The fixed workload that scores a device: an average, a minimum and a sum of products for each row.

use super::DeviceFacts;
use crate::worker::opencl::{Context, DriverError, KernelArgument, ProgramInput, Range};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// Raise this with any change to the work, so that cached scores are not compared with new ones.
pub const VERSION: u32 = 1;

const ROWS: usize = 1 << 20;
/// Row `r` covers the `WINDOW` values from `r` on.
const WINDOW: usize = 256;
/// The inputs repeat after this many values, so the right answers are cheap to know.
const PERIOD: usize = 509;
const LEAST_CHUNK: usize = 64;
const MOST_CHUNK: usize = 1 << 15;
const TIME_LIMIT: Duration = Duration::from_secs(1);

const SOURCE: &str = "
kernel void score(global const float *a, global const float *b, uint start, global float *out) {
    uint row = get_global_id(0);
    float sum = 0, least = INFINITY, products = 0;
    for (uint k = start + row; k < start + row + WINDOW; k++) {
        sum += a[k];
        least = fmin(least, a[k] - b[k]);
        products += a[k] * b[k];
    }
    vstore3((float3)(sum * (1.0f / WINDOW), least, products), row, out);
}";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub seconds: f64,
    /// Whether it was extrapolated from a part of the work.
    pub estimated: bool,
}

/// Small whole numbers, so that every order of summing gives the same floats.
struct Inputs {
    a: Vec<f32>,
    b: Vec<f32>,
}

impl Inputs {
    fn new() -> Self {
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

    fn row(&self, at: usize) -> [f32; 3] {
        let pairs = self.a[at..at + WINDOW].iter().zip(&self.b[at..]);
        let step = |[sum, least, products]: [f32; 3], (a, b): (&f32, &f32)| {
            [sum + a, least.min(a - b), products + a * b]
        };
        let [sum, least, products] = pairs.fold([0.0, f32::INFINITY, 0.0], step);
        [sum / WINDOW as f32, least, products]
    }
}

/// Does `rows` of work in growing chunks, and stops near the time limit. Only `work` is timed, by `clock`.
fn measure<E>(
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
        (done, spent) = (done + count, spent + took);
        if took < TIME_LIMIT / 8 {
            chunk = MOST_CHUNK.min(2 * chunk);
        }
    }
    Ok(Measurement {
        seconds: spent.as_secs_f64() * rows as f64 / done as f64,
        estimated: done < rows,
    })
}

fn wall_clock() -> impl Fn() -> Duration {
    let start = Instant::now();
    move || start.elapsed()
}

/// The baseline: plain Rust on one core.
pub fn measure_host() -> Measurement {
    let inputs = Inputs::new();
    let work = |first: usize, count: usize| {
        (0..count).for_each(|row| _ = std::hint::black_box(inputs.row(first % PERIOD + row)));
        Ok::<_, std::convert::Infallible>(())
    };
    let Ok(measurement) = measure(ROWS, wall_clock(), work, |_, _| Ok(()));
    measurement
}

/// The error says why the device gets no score.
pub fn measure_device(context: &Context, facts: &DeviceFacts) -> Result<Measurement, String> {
    let failed = |error: DriverError| error.to_string();
    let inputs = Inputs::new();
    let right: Vec<[f32; 3]> = (0..PERIOD).map(|at| inputs.row(at)).collect();
    let program = context
        .program(&ProgramInput::Source(SOURCE.into()))
        .map_err(failed)?;
    program
        .build(&format!("-DWINDOW={WINDOW}"))
        .map_err(|error| format!("it cannot build the workload: {error}"))?;
    let kernel = program.kernel("score").map_err(failed)?;
    let upload = |index: usize, values: &[f32]| {
        let buffer = context.buffer(size_of_val(values))?;
        context.write(
            &buffer,
            0,
            &values
                .iter()
                .flat_map(|value| value.to_le_bytes())
                .collect::<Vec<_>>(),
        )?;
        kernel
            .set(index, KernelArgument::Memory(&buffer))
            .map(|()| buffer)
    };
    let _inputs = (
        upload(0, &inputs.a).map_err(failed)?,
        upload(1, &inputs.b).map_err(failed)?,
    );
    let out = upload(3, &vec![f32::NAN; 3 * MOST_CHUNK]).map_err(failed)?;

    let largest_group = kernel
        .limits()
        .max_group_size
        .min(facts.max_item_sizes[0])
        .min(LEAST_CHUNK as u64);
    let local = Some([1 << largest_group.ilog2(), 1, 1]);
    let work = |first: usize, count: usize| {
        kernel
            .set(
                2,
                KernelArgument::Bytes(&((first % PERIOD) as u32).to_le_bytes()),
            )
            .map_err(failed)?;
        let range = Range {
            dimensions: 1,
            global: [count as u64, 1, 1],
            local,
            offset: None,
        };
        context
            .launch(&kernel, &range)
            .and_then(|running| running.wait())
            .map(drop)
            .map_err(failed)
    };
    let check = |first: usize, count: usize| {
        let bytes = context.read(&out, 0, 12 * count).map_err(failed)?;
        let values = bytes
            .as_chunks()
            .0
            .iter()
            .map(|bytes| f32::from_le_bytes(*bytes));
        match values
            .zip((first..).flat_map(|row| right[row % PERIOD]))
            .find(|(got, wanted)| got != wanted)
        {
            Some((got, wanted)) => Err(format!(
                "it computes wrongly: {got:?} where {wanted:?} is right"
            )),
            None => Ok(()),
        }
    };
    // Some drivers compile at the first launch.
    work(1, LEAST_CHUNK)?;
    measure(ROWS, wall_clock(), work, check)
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
