//! The sanitizer as a pass: it tells that crate of each launch, and turns its faults into findings.

use super::aliases::{self, Restricted};
use crate::common::model::{
    DeviceFacts, Finding, NotSanitized, OutputUse, SanitizerFault, Shape, Warning,
};
use crate::worker::launch::run::{Pass, Sighting, State, WatchedLaunch};
use crate::worker::launch::types::{Resolved, Value};
use clc::tree::Unit;
use kernlit_parser::{CaseSettings, Check, Checks, ImageSpec};
use kernlit_sanitizer::{
    Accepted, Argument, Channels, Fault, Instrumented, Launch, Lessons, Plan, Reading, Rows,
    SamplerModes, Switches,
};
use std::cell::RefCell;

/// Several workers may share a device, so a state takes at most this, or a quarter of its memory.
const MAX_STATE_BYTES: u64 = 2 << 30;
/// One mistake can make a great many places faulty.
const MAX_PLACES: usize = 20;

pub struct Sanitize {
    program: Instrumented,
    checks: Checks,
    restricted: Restricted,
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
            restricted: Restricted::of(unit),
            lessons: RefCell::default(),
        }
    }

    pub fn plan(&self, watched: WatchedLaunch) -> Result<Plan<'_>, NotSanitized> {
        let (resolved, range, device) = (watched.resolved, watched.resolved.range, watched.device);
        let arguments = (0..resolved.arguments.len()).map(|index| self.argument(resolved, index));
        let settings = settings_for(watched);
        let accepted = settings.acceptances.iter().map(|acceptance| Accepted {
            check: acceptance.check,
            name: &acceptance.name.value,
        });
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
                .filter(|check| !settings.allowed_checks.contains(*check))
                .collect(),
            accepted: &Vec::from_iter(accepted),
            room_bytes: MAX_STATE_BYTES
                .min(device.max_allocation)
                .min(device.global_memory / 4),
        };
        let plan = self.program.plan(&launch, &self.lessons.borrow());
        plan.map_err(|no_room| NotSanitized::Obstacle(no_room.to_string()))
    }

    fn argument(&self, resolved: &Resolved, index: usize) -> Argument {
        let shares = |other: &usize| resolved.holder(*other) == resolved.holder(index);
        let first_parameter = (0..index).find(shares).unwrap_or(index);
        let (given, is_writable) = (
            &resolved.arguments[index],
            !resolved.parameter(index).is_read_only,
        );
        let offset = resolved.part(index).map_or(0, |part| part.start as u64);
        let image = |spec, along: Shape, pitch, rows| Argument::Image {
            first_parameter,
            channels: channels(spec),
            components: components(spec),
            writable_pixels: is_writable.then(|| along.iter().product()),
            pitch,
            rows,
        };
        if let Some((own, extent)) = resolved.image(index).zip(resolved.extent(index)) {
            return image(own.spec, extent.along, extent.along[0], None);
        }
        if let Some(overlay) = given.overlay {
            let rows = Rows {
                offset,
                bytes: overlay.bytes() as u64,
                pixel_bytes: overlay.spec.pixel_size() as u64,
            };
            return image(overlay.spec, overlay.along, overlay.pitch, Some(rows));
        }
        match (&given.value, resolved.extent(index)) {
            (_, Some(extent)) => Argument::Buffer {
                bytes: extent.bytes() as u64,
                first_parameter,
                offset,
                is_restrict: self.restricted.has(&resolved.kernel.name, index),
                is_writable,
                flag: given.flag,
            },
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
        let Reading::Done {
            faults,
            same_value_races,
            gaps,
            mut has_accepted_fault,
        } = plan.read(state, &mut self.lessons.borrow_mut())
        else {
            return Sighting {
                findings: vec![Finding::NotSanitized(NotSanitized::MustRepeat)],
                ..Default::default()
            };
        };
        let mut findings = Vec::from_iter(reported(watched, faults).map(Finding::Sanitizer));
        for shared in aliases::shared_images(watched.resolved) {
            let accepts = |name| settings_for(watched).accepts(Check::Races, name);
            let is_accepted = accepts(&shared.reader) || accepts(&shared.writer);
            match self.checks.contains(Check::Races) && !is_accepted {
                true => findings.push(Finding::SharedImage(shared.into())),
                false => has_accepted_fault = true,
            }
        }
        let harmless = reported(watched, same_value_races);
        Sighting {
            findings,
            gaps,
            warnings: harmless.map(Warning::SameValueRace).collect(),
            has_accepted_fault,
            ..Default::default()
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

/// Those that say which findings are accepted.
fn settings_for(watched: WatchedLaunch) -> CaseSettings {
    match watched.point.outputs {
        OutputUse::OnlyWatched => CaseSettings::default(),
        _ => watched.case.settings.clone(),
    }
}

/// The first of `faults`, each with its launch.
fn reported(
    watched: WatchedLaunch,
    faults: Vec<Fault>,
) -> impl Iterator<Item = Box<SanitizerFault>> {
    let left_out = faults.len().saturating_sub(MAX_PLACES);
    (1..=MAX_PLACES).zip(faults).map(move |(number, fault)| {
        Box::new(SanitizerFault {
            kernel: watched.resolved.kernel.name.clone(),
            launch: (watched.case.launches.len() > 1).then_some(watched.resolved.launch + 1),
            fault,
            places_left_out: if number == MAX_PLACES { left_out } else { 0 },
        })
    })
}

/// A bit for each component of a written colour that the image stores, from 1 for x to 8 for w.
fn components(image: &ImageSpec) -> u8 {
    let bit = |channel| match channel {
        // Intensity, luminance and depth are all taken from x.
        'R' | 'I' | 'L' | 'D' => 1,
        'G' => 2,
        'B' => 4,
        'A' => 8,
        _ => 0,
    };
    image.channels().chars().map(bit).sum()
}

fn channels(image: &ImageSpec) -> Channels {
    match image.channel_type.name.split('_').next() {
        Some("SIGNED") => Channels::Signed,
        Some("UNSIGNED") => Channels::Unsigned,
        _ => Channels::Float,
    }
}
