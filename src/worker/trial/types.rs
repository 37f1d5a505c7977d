//! The values that pass between resolving, running and checking a launch.
//!
//! They hold no handle of a driver, so a test can make and inspect them without one.

use super::limits::GroupLimits;
use crate::common::model::{
    DriverFailure, GuardDamage, Guards, Parameter, Range, Round, Shape, Signature, items,
};
use crate::worker::values::array::{Array, Layout};
use crate::worker::values::compare::{Expectation, Poison};
use kernlit_parser::{Contents, Data, ImageSpec, Sampler, Span, Spanned, Type};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

/// A *trial* is one launch, fully decided: its sizes, its arguments and what it must produce.
pub struct Trial<'a> {
    pub kernel: Rc<Signature>,
    /// The `[launch]` line, or else the `[test]` line.
    pub span: Span,
    pub range: Range,
    pub group_rules: GroupRules,
    /// One for each of the kernel's parameters.
    pub arguments: Vec<Argument<'a>>,
    /// The arguments whose contents are compared afterwards.
    pub outputs: Vec<Output<'a>>,
    pub guards: Guards,
    pub round: Round,
}

impl<'a> Trial<'a> {
    pub fn parameter(&self, index: usize) -> &Parameter {
        &self.kernel.parameters[index]
    }

    /// What is expected of the parameter with this index, if anything is.
    pub fn output_for(&self, index: usize) -> Option<&Output<'a>> {
        self.outputs.iter().find(|output| output.index == index)
    }
}

/// What a launch's groups are held to. It explains a driver's refusal.
#[derive(Clone, Copy)]
pub struct GroupRules {
    pub device: GroupLimits,
    /// Whether the local size came as numbers from the command line, and is obeyed past the limits.
    pub is_forced: bool,
    pub allows_non_uniform: bool,
}

/// What one parameter is given, and the line that gives it.
#[derive(Clone)]
pub struct Argument<'a> {
    pub span: Span,
    pub value: Value<'a>,
}

#[derive(Clone)]
pub enum Value<'a> {
    /// A scalar, a vector or a struct.
    Plain(Arc<Array>),
    Sampler(Sampler),
    /// So many bytes of local memory.
    Local(u64),
    Null,
    /// `NULL` for a parameter of unknown kind: local memory if the driver takes that.
    LocalOrNull(u64),
    /// A buffer or an image that is made for this launch.
    New(NewMemory<'a>),
    /// The case's named buffer with this index, as earlier launches left it.
    Named {
        buffer: usize,
        extent: Extent,
        /// Whether it still holds nothing but its poison.
        is_blank: bool,
    },
    /// The very buffer that the parameter with this index is given.
    SameAs(usize),
}

/// A buffer or an image to be made.
#[derive(Clone)]
pub struct NewMemory<'a> {
    pub extent: Extent,
    /// `None` for a buffer.
    pub image: Option<ImageUse<'a>>,
    /// What it holds before the launch. `None` is poison.
    pub contents: Option<Arc<Array>>,
}

#[derive(Clone, Copy)]
pub struct ImageUse<'a> {
    pub spec: &'a ImageSpec,
    pub is_written: bool,
}

/// How many elements of which type an argument has.
#[derive(Clone)]
pub struct Extent {
    pub layout: Layout,
    /// A buffer lies along the first axis.
    pub along: Shape,
}

impl Extent {
    pub fn line(ty: &Type, length: u64) -> Self {
        Extent {
            layout: Layout::new(ty),
            along: [length, 1, 1],
        }
    }

    /// In elements. Call this only once the extent is known to fit the device.
    pub fn length(&self) -> usize {
        items(self.along) as usize
    }

    pub fn bytes(&self) -> u128 {
        items(self.along).saturating_mul(self.layout.size as u128)
    }
}

/// One `arg_out` of a trial.
#[derive(Clone)]
pub struct Output<'a> {
    /// The parameter's index.
    pub index: usize,
    pub span: Span,
    /// The expected data as the header has it.
    pub written: &'a Contents,
    pub extent: Extent,
    pub image: Option<&'a ImageSpec>,
    /// `None` while it is `?`, or waits for a reference kernel or for `--bless` to supply it.
    pub expectation: Option<Expectation>,
    pub start: OutputStart,
}

/// What an output held before its kernel ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputStart {
    /// Data that the test gave.
    Given,
    /// Poison that was made for this launch.
    OwnPoison,
    /// The poison of a named buffer, as far as earlier launches left it.
    SharedPoison,
}

impl<'a> Output<'a> {
    /// The kernel that supplies the expected values, if one does.
    pub fn reference(&self) -> Option<&'a Spanned<String>> {
        match &self.written.data {
            Data::Reference(name) => Some(name),
            _ => None,
        }
    }

    /// The poison that the output starts with in `round`, if it starts with any.
    pub fn poison(&self, round: Round) -> Option<Poison> {
        let is_tailored = match self.start {
            OutputStart::Given => return None,
            OutputStart::SharedPoison => false,
            // Only where each element has an expected value of its own can poison avoid that.
            OutputStart::OwnPoison => self.expectation.as_ref().is_some_and(|it| !it.unordered),
        };
        Some(Poison { round, is_tailored })
    }
}

/// What happened when a trial ran.
pub enum Observed {
    /// The driver would not start the kernel.
    Refused(DriverFailure),
    /// The device failed while the kernel ran.
    Failed(DriverFailure),
    Finished {
        /// One for each parameter. It is empty for all but buffers and images.
        memories: Vec<Readback>,
        times: LaunchTimes,
    },
}

/// What a launch left in and around one buffer or image.
#[derive(Default)]
pub struct Readback {
    /// It may be empty unless the argument is an output.
    pub bytes: Vec<u8>,
    pub damage: Option<GuardDamage>,
    /// Whether the expectation refuses every poison value that the output started with.
    pub poison_cannot_match: bool,
}

#[derive(Clone, Copy, Default)]
pub struct LaunchTimes {
    /// From the call to the end of the wait.
    pub whole: Duration,
    pub on_device: Duration,
}
