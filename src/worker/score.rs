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

/// The error says why the device gets no score.
pub fn measure(context: &Context, facts: &DeviceFacts) -> Result<Measurement, String> {
    let failed = |error: opencl::DriverError| error.to_string();
    let inputs = Inputs::new();
    let right: Vec<[f32; 3]> = (0..PERIOD).map(|at| inputs.row(at)).collect();
    let source = ProgramInput::Source(SOURCE.into());
    let program = context.program(&source).map_err(failed)?;
    program
        .build(&format!("-DWINDOW={WINDOW}"))
        .map_err(|error| format!("it cannot build the workload: {error}"))?;
    let kernel = program.kernel("score").map_err(failed)?;
    let _a = pass_buffer(context, &kernel, 0, &inputs.a).map_err(failed)?;
    let _b = pass_buffer(context, &kernel, 1, &inputs.b).map_err(failed)?;
    let unwritten = vec![f32::NAN; 3 * MOST_CHUNK];
    let out = pass_buffer(context, &kernel, 3, &unwritten).map_err(failed)?;

    // A power of two up to the least chunk divides every chunk.
    let largest_group = kernel.limits().max_group_size.min(facts.max_item_sizes[0]);
    let group = 1 << largest_group.min(LEAST_CHUNK as u64).ilog2();
    let work = |first: usize, count: usize| {
        let start = ((first % PERIOD) as u32).to_le_bytes();
        let start = KernelArgument::Bytes(&start);
        kernel.set(2, start).map_err(failed)?;
        let range = Range {
            dimensions: 1,
            global: [count as u64, 1, 1],
            local: Some([group, 1, 1]),
            offset: None,
        };
        let running = context.launch(&kernel, &range).map_err(failed)?;
        running.wait().map(drop).map_err(failed)
    };
    let check = |first: usize, count: usize| {
        let length = count * size_of::<[f32; 3]>();
        let bytes = context.read(&out, 0, length).map_err(failed)?;
        let wanted = (first..).flat_map(|row| right[row % PERIOD]);
        for (&got, wanted) in bytes.as_chunks().0.iter().zip(wanted) {
            let got = f32::from_le_bytes(got);
            if got != wanted {
                return Err(format!(
                    "it computes wrongly: {got:?} where {wanted:?} is right"
                ));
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
