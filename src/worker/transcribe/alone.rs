//! Makes a transcript without a device.
//!
//! A device without limits stands in. Whatever only a real one can settle is a reason to skip.

use super::declared::DeclaredProgram;
use crate::common::model::transcript::Transcript;
use crate::common::model::{DeviceFacts, Finding, ImageLimits, Point, SkipReason};
use crate::worker::launch::resolve::{self, CaseContext, ProgramFacts};
use crate::worker::program::{self, LoadedTest};
use kernlit_parser::{Case, LocalSize};
use std::path::Path;

/// More than any device has of anything, and still far from an overflow.
pub const NO_LIMIT: u64 = 1 << 40;
/// All data is made in memory, so a test must not ask for more than a device could hold.
const MOST_BYTES: u64 = 1 << 32;

/// `case` is its index, unless the file is a build test. `home` is the user's working directory.
pub fn alone(
    test: &LoadedTest,
    case: Option<usize>,
    point: &Point,
    home: &Path,
) -> Result<Transcript, Finding> {
    let mut programs = program::transcribed(test, point.program, home)?;
    let variant = &test.parsed.file.variants[point.program.variant];
    let Some(case) = case.map(|index| &variant.cases[index]) else {
        return Ok(Transcript {
            programs,
            ..Default::default()
        });
    };
    SkipReason::unless(!variant.is_provisional, || {
        "its header takes a type from the source or from an image's file".into()
    })?;
    require_settled_sizes(case, point)?;
    let mut declared = Vec::new();
    for (program, added) in programs.iter_mut().zip(case.added_options()) {
        let read = DeclaredProgram::read(program, case, &added)?;
        program.has_variables = read.has_variables;
        declared.push(read);
    }
    let numbers = case
        .launches
        .iter()
        .map(|it| super::program_number(case, it));
    let facts = Vec::from_iter(numbers.map(|number| &declared[number] as &dyn ProgramFacts));
    let context = CaseContext {
        case,
        point,
        device: &device_without_limits(),
        programs: &facts,
        folder: test.source.folder(),
    };
    super::of_case(context, programs, None)
}

fn require_settled_sizes(case: &Case, point: &Point) -> Result<(), SkipReason> {
    SkipReason::unless(
        point.trial.is_some() || !case.exploration.has_trials(),
        || "one of its trials must be chosen".into(),
    )?;
    let mut sizes = (case.launches.iter()).map(|it| point.sizes.local_size(it.work.local.as_ref()));
    let is_open = |size| match size {
        Some(&LocalSize::Max) => true,
        Some(LocalSize::Sweep(_)) => point.swept.as_ref().is_none_or(|it| it.shape.is_none()),
        _ => false,
    };
    let mut expressions = case.expressions();
    expressions.extend(
        point
            .sizes
            .global
            .iter()
            .flat_map(|given| given.size.along.iter()),
    );
    if let Some(LocalSize::Fixed(given)) = point.sizes.local.as_ref().map(|given| &given.size) {
        expressions.extend(given.along.iter());
    }
    let has_max = expressions
        .iter()
        .any(|it| it.mentions(&resolve::is_max_local));
    SkipReason::unless(!has_max && !sizes.any(is_open), || {
        "its sizes depend on the device; --lws fixes the local size".into()
    })
}

fn device_without_limits() -> DeviceFacts {
    DeviceFacts {
        max_group_size: NO_LIMIT,
        max_item_sizes: [NO_LIMIT; 3],
        local_memory: NO_LIMIT,
        global_memory: MOST_BYTES,
        max_allocation: MOST_BYTES,
        constant_memory: NO_LIMIT,
        constant_arguments: NO_LIMIT,
        address_bits: 64,
        base_alignment: 1,
        images: Some(ImageLimits {
            plane: [NO_LIMIT; 2],
            volume: [NO_LIMIT; 3],
            layers: NO_LIMIT,
            of_buffer: NO_LIMIT,
            pitch_alignment: 1,
            start_alignment: 1,
        }),
        ..Default::default()
    }
}
