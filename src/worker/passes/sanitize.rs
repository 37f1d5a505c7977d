//! The sanitizer as a pass: it tells that crate of each launch, and turns its faults into findings.

use crate::common::model::{DeviceFacts, Finding, NotSanitized, SanitizerFault};
use crate::worker::launch::run::{Pass, Sighting, State, WatchedLaunch};
use crate::worker::launch::types::{Resolved, Value};
use clc::tree::Unit;
use kernlit_parser::{Checks, ImageSpec};
use kernlit_sanitizer::{
    Argument, Channels, Fault, Instrumented, Launch, Lessons, Plan, Reading, SamplerModes, Switches,
};
use std::cell::RefCell;

/// Several workers may share a device, so a state takes at most this, or a quarter of its memory.
const MAX_STATE_BYTES: u64 = 2 << 30;
/// One mistake can make a great many places faulty.
const MAX_PLACES: usize = 20;

pub struct Sanitize {
    program: Instrumented,
    checks: Checks,
    /// What the launches so far have shown of the shadows that the kernels need.
    lessons: RefCell<Lessons>,
}

impl Sanitize {
    pub fn new(
        unit: &Unit,
        checks: Checks,
        device: &DeviceFacts,
        switches: Option<Switches>,
    ) -> Self {
        let mut extensions = device.extensions.iter();
        let has_64_bit_atomics = extensions.any(|name| name == "cl_khr_int64_base_atomics");
        Sanitize {
            program: kernlit_sanitizer::instrument_with(unit, checks, has_64_bit_atomics, switches),
            checks,
            lessons: RefCell::default(),
        }
    }

    pub fn plan(&self, watched: WatchedLaunch) -> Result<Plan<'_>, NotSanitized> {
        let (resolved, range, device) = (watched.resolved, watched.resolved.range, watched.device);
        let arguments = (0..resolved.arguments.len()).map(|index| argument(resolved, index));
        let allowed = watched.case.settings.allowed_checks;
        let launch = Launch {
            kernel: &resolved.kernel.name,
            global_size: &range.global[..range.dimensions],
            local_size: &watched.local_size[..range.dimensions],
            offset: &range.offset.unwrap_or_default()[..range.dimensions],
            arguments: &Vec::from_iter(arguments),
            own_local_bytes: resolved.kernel.limits.own_local_memory,
            counted: self
                .checks
                .iter()
                .filter(|check| !allowed.contains(*check))
                .collect(),
            accepted: &[],
            room_bytes: MAX_STATE_BYTES
                .min(device.max_allocation)
                .min(device.global_memory / 4),
        };
        let plan = self.program.plan(&launch, &self.lessons.borrow());
        plan.map_err(|no_room| NotSanitized::Obstacle(no_room.to_string()))
    }

    /// The state that `plan` lays out, and that `read` is given afterwards.
    pub fn state<'a>(
        plan: Plan<'a>,
        read: impl FnOnce(&Plan, &[u8]) -> Sighting + 'a,
    ) -> State<'a> {
        State {
            bytes: plan.bytes() as usize,
            header: plan.header(),
            bytes_to_read: plan.bytes_to_read() as usize,
            read: Box::new(move |state| read(&plan, state)),
        }
    }

    pub fn sighting(&self, plan: &Plan, watched: WatchedLaunch, state: &[u8]) -> Sighting {
        match plan.read(state, &mut self.lessons.borrow_mut()) {
            Reading::Again => Sighting {
                findings: vec![Finding::NotSanitized(NotSanitized::MustRepeat)],
                ..Default::default()
            },
            Reading::Done {
                faults,
                gaps,
                has_accepted_fault,
                ..
            } => Sighting {
                findings: findings(watched, faults),
                gaps,
                has_accepted_fault,
                ..Default::default()
            },
        }
    }
}

impl Pass for Sanitize {
    fn source(&self) -> String {
        self.program.source()
    }

    fn state_for<'a>(&'a self, watched: WatchedLaunch<'a>) -> Result<State<'a>, NotSanitized> {
        let read = move |plan: &Plan, state: &[u8]| self.sighting(plan, watched, state);
        let plan = self.plan(watched)?;
        if let Some(reason) = plan
            .unguarded_places()
            .next()
            .filter(|_| watched.point.is_suspect)
        {
            return Err(NotSanitized::Unguarded(reason.clone()));
        }
        Ok(Sanitize::state(plan, read))
    }
}

fn findings(watched: WatchedLaunch, faults: Vec<Fault>) -> Vec<Finding> {
    let left_out = faults.len().saturating_sub(MAX_PLACES);
    let mut findings = Vec::new();
    for (number, fault) in (1..=MAX_PLACES).zip(faults) {
        findings.push(Finding::Sanitizer(Box::new(SanitizerFault {
            kernel: watched.resolved.kernel.name.clone(),
            launch: (watched.case.launches.len() > 1).then_some(watched.resolved.launch + 1),
            fault,
            places_left_out: if number == MAX_PLACES { left_out } else { 0 },
        })));
    }
    findings
}

fn argument(resolved: &Resolved, index: usize) -> Argument {
    if let Some((image, extent)) = resolved.image(index).zip(resolved.extent(index)) {
        return Argument::Image {
            channels: channels(image.spec),
            components: 0b1111,
            writable_pixels: (!resolved.parameter(index).is_read_only)
                .then(|| extent.along.iter().product()),
        };
    }
    match (&resolved.arguments[index].value, resolved.extent(index)) {
        (_, Some(extent)) => {
            let is_same = |other: &usize| resolved.are_same(*other, index);
            Argument::Buffer {
                bytes: extent.bytes() as u64,
                first_parameter: (0..index).find(is_same).unwrap_or(index),
                offset: 0,
                is_restrict: false,
                is_writable: !resolved.parameter(index).is_read_only,
            }
        }
        (Value::Local(bytes) | Value::LocalOrNull(bytes), _) => Argument::Local(*bytes),
        (Value::Sampler(sampler), _) => Argument::Sampler(SamplerModes {
            is_normalized: sampler.normalized_coords,
            is_linear: sampler.filter_mode.name == "LINEAR",
            is_unaddressed: sampler.addressing_mode.name == "NONE",
            is_repeating: sampler.addressing_mode.name.ends_with("REPEAT"),
        }),
        _ => Argument::Other,
    }
}

fn channels(image: &ImageSpec) -> Channels {
    match image.channel_type.name.split('_').next() {
        Some("SIGNED") => Channels::Signed,
        Some("UNSIGNED") => Channels::Unsigned,
        _ => Channels::Float,
    }
}
