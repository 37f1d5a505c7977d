//! Times the scoring workload on a device.
//!
//! Every answer is checked, so a device cannot score well by computing wrongly.

use super::opencl::{self, Context, Kernel, KernelArgument, MemoryObject, ProgramInput};
use crate::common::model::workload::{
    self, Inputs, LEAST_CHUNK, MOST_CHUNK, Measurement, PERIOD, ROWS, WINDOW,
};
use crate::common::model::{DeviceFacts, Range};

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

/// Why a device gets no score.
#[derive(Debug, thiserror::Error)]
pub enum NoScore {
    #[error(transparent)]
    Driver(#[from] opencl::DriverError),
    #[error("it cannot build the workload: {0}")]
    NotBuilt(opencl::DriverError),
    #[error("it computes wrongly: {got:?} where {wanted:?} is right")]
    Wrong { got: f32, wanted: f32 },
}

pub fn measure(context: &Context, facts: &DeviceFacts) -> Result<Measurement, NoScore> {
    let inputs = Inputs::new();
    let right: Vec<[f32; 3]> = (0..PERIOD).map(|at| inputs.row(at)).collect();
    let source = ProgramInput::Source(SOURCE.into());
    let program = context.program(&source)?;
    program
        .build(&format!("-DWINDOW={WINDOW}"))
        .map_err(NoScore::NotBuilt)?;
    let kernel = program.kernel("score")?;
    let _a = pass_buffer(context, &kernel, 0, &inputs.a)?;
    let _b = pass_buffer(context, &kernel, 1, &inputs.b)?;
    let unwritten = vec![f32::NAN; 3 * MOST_CHUNK];
    let out = pass_buffer(context, &kernel, 3, &unwritten)?;

    // A power of two up to the least chunk divides every chunk.
    let largest_group = kernel.limits().max_group_size.min(facts.max_item_sizes[0]);
    let group = 1 << largest_group.min(LEAST_CHUNK as u64).ilog2();
    let work = |first: usize, count: usize| -> Result<(), NoScore> {
        let start = ((first % PERIOD) as u32).to_le_bytes();
        let start = KernelArgument::Bytes(&start);
        kernel.set(2, start)?;
        let range = Range {
            dimensions: 1,
            global: [count as u64, 1, 1],
            local: Some([group, 1, 1]),
            offset: None,
        };
        let running = context.launch(&kernel, &range)?;
        running.wait()?;
        Ok(())
    };
    let check = |first: usize, count: usize| {
        let length = count * size_of::<[f32; 3]>();
        let bytes = context.read(&out, 0, length)?;
        let wanted = (first..).flat_map(|row| right[row % PERIOD]);
        for (&got, wanted) in bytes.as_chunks().0.iter().zip(wanted) {
            let got = f32::from_le_bytes(got);
            if got != wanted {
                return Err(NoScore::Wrong { got, wanted });
            }
        }
        Ok(())
    };
    // Some drivers compile at the first launch.
    work(1, LEAST_CHUNK)?;
    workload::measure(ROWS, workload::wall_clock(), work, check)
}

/// Makes a buffer of `values` the kernel's argument `index`.
fn pass_buffer(
    context: &Context,
    kernel: &Kernel,
    index: usize,
    values: &[f32],
) -> opencl::Result<MemoryObject> {
    let bytes: Vec<u8> = values.iter().flat_map(|it| it.to_le_bytes()).collect();
    let buffer = context.buffer(bytes.len())?;
    context.write(&buffer, 0, &bytes)?;
    kernel.set(index, KernelArgument::Memory(&buffer))?;
    Ok(buffer)
}
