//! The values that pass between resolving, running and checking a launch.
//!
//! They hold no handle of a driver, so a test can make and inspect them without one.

use super::fills::{Fills, Holder, Region};
use super::limits::GroupLimits;
use crate::common::model::{Fill, GuardDamage, Guards, Parameter, Range, Shape, Signature, items};
use crate::common::quirks::nvidia;
use crate::worker::values::array::{Array, Layout};
use crate::worker::values::compare::{Blank, Expectation, ImageView};
use crate::worker::values::expression::{Condition, Final, Storage};
use kernlit_parser::{Contents, Data, ImageSpec, MemoryFlag, Sampler, Span, Spanned, Type};
use std::ops;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

/// One launch, fully decided: its sizes, its arguments and what it must produce.
#[derive(Clone)]
pub struct Resolved<'a> {
    /// Its place among the launches of its case, from 0.
    pub launch: usize,
    pub kernel: Rc<Signature>,
    /// The `[launch]` line, or else the `[test]` line.
    pub span: Span,
    pub range: Range,
    pub group_rules: GroupRules,
    /// One for each of the kernel's parameters.
    pub arguments: Vec<Argument<'a>>,
    /// The arguments whose contents are compared afterwards.
    pub outputs: Vec<Output<'a>>,
    /// What must hold afterwards.
    pub checks: Vec<Rc<Condition>>,
    /// The memory that the checks read, each once.
    pub finals: Vec<Final>,
    /// In a comparison there are no checks, and each of the finals is compared as this says.
    pub compared: Vec<ComparedFinal<'a>>,
    /// For each of the case's named buffers, whether it may still hold some of its fill.
    pub may_hold_fill: Rc<[bool]>,
    pub guards: Guards,
}

impl<'a> Resolved<'a> {
    pub fn parameter(&self, index: usize) -> &Parameter {
        &self.kernel.parameters[index]
    }

    /// What is expected of the parameter with this index, if anything is.
    pub fn output_for(&self, index: usize) -> Option<&Output<'a>> {
        self.outputs.iter().find(|output| output.index == index)
    }

    /// The buffer or image that the parameter with this index is given, if it is given one.
    pub fn holder(&self, index: usize) -> Holder {
        let launch = self.launch;
        match self.arguments[index].value {
            Value::Named(NamedUse { buffer, .. }) => Holder::Named(buffer),
            Value::SameAs(index) => Holder::Argument { launch, index },
            _ => Holder::Argument { launch, index },
        }
    }

    /// The extent of the buffer or image that the parameter with this index is given.
    pub fn extent(&self, index: usize) -> Option<&Extent> {
        match &self.arguments[index].value {
            Value::New(NewMemory { extent, .. }) | Value::Named(NamedUse { extent, .. }) => {
                Some(extent)
            }
            Value::SameAs(first) => self.extent(*first),
            _ => None,
        }
    }

    /// The image that the parameter with this index is given, unless that is made from a buffer.
    pub fn image(&self, index: usize) -> Option<ImageUse<'a>> {
        match &self.arguments[index].value {
            Value::New(NewMemory { image, .. }) | Value::Named(NamedUse { image, .. }) => *image,
            Value::SameAs(first) => self.image(*first),
            _ => None,
        }
    }

    /// Whether the parameter with this index gets an image of any kind.
    pub fn gets_image(&self, index: usize) -> bool {
        self.image(index).is_some() || self.arguments[index].overlay.is_some()
    }

    /// Which bytes of its holder the parameter with this index is given. It is `None` for all.
    pub fn part(&self, index: usize) -> Option<ops::Range<usize>> {
        match &self.arguments[index].value {
            Value::Named(named) => named.part.clone(),
            _ => None,
        }
    }

    /// What the launch sets the named buffer with this index to, each with its offset in bytes.
    pub fn data_for(&self, buffer: usize) -> impl Iterator<Item = (usize, &Array)> {
        self.arguments
            .iter()
            .filter_map(move |argument| match &argument.value {
                Value::Named(named) if named.buffer == buffer => {
                    Some((named.start(), named.contents.as_deref()?))
                }
                _ => None,
            })
    }

    /// Whether two parameters are given the very same memory.
    pub fn are_same(&self, a: usize, b: usize) -> bool {
        self.holder(a) == self.holder(b) && self.part(a) == self.part(b)
    }

    /// Whether two parameters are given memory that has a byte in common.
    pub fn overlap(&self, a: usize, b: usize) -> bool {
        let parts = self.part(a).zip(self.part(b));
        self.holder(a) == self.holder(b)
            && parts.is_none_or(|(a, b)| a.start < b.end && b.start < a.end)
    }

    /// The indices of the parameters that overlap the one with this index, which is among them.
    pub fn sharers(&self, index: usize) -> impl Iterator<Item = usize> {
        (0..self.arguments.len()).filter(move |&other| self.overlap(other, index))
    }

    pub fn has_overlay(&self) -> bool {
        let mut arguments = self.arguments.iter();
        arguments.any(|argument| argument.overlay.is_some())
    }

    /// Whether nothing but its flag keeps the kernel from writing the argument with this index. A
    /// `const` does not if the test gives the argument an `arg_out`.
    pub fn is_read_only_by_flag(&self, index: usize) -> bool {
        self.arguments[index].flag == Some(MemoryFlag::ReadOnly)
            && (!self.parameter(index).is_read_only || self.output_for(index).is_some())
    }

    /// Whether the test says anything of what the parameter with this index holds afterwards.
    pub fn is_looked_at(&self, index: usize) -> bool {
        let mut places = self.finals.iter().map(|read| read.place);
        self.output_for(index).is_some() || places.any(|place| place == Storage::Argument(index))
    }

    /// How the memory at `place` started, unless the test gave its contents.
    pub fn blank_at(&self, place: Storage, fills: &Fills) -> Option<Blank<'_>> {
        let of_named = |buffer: usize, first: usize| {
            let fill = fills.of(Region::Contents(Holder::Named(buffer)));
            self.may_hold_fill[buffer].then_some(Blank::Within(fill, first))
        };
        match place {
            Storage::Named(buffer) => of_named(buffer, 0),
            Storage::Argument(index) => {
                match (&self.arguments[index].value, self.output_for(index)) {
                    (_, Some(output)) => self.blank(output, fills),
                    (Value::Named(named), None) => of_named(named.buffer, named.first_component()),
                    _ => None,
                }
            }
        }
    }

    /// How an output starts, unless the test gives its contents.
    pub fn blank<'t>(&self, output: &'t Output, fills: &Fills) -> Option<Blank<'t>> {
        let fill = fills.of(Region::Contents(self.holder(output.index)));
        match (output.start, &output.expectation) {
            (OutputStart::Given, _) => None,
            // Only where each element has an expected value of its own can poison avoid that.
            (OutputStart::OwnFill, Some(expected))
                if fill == Fill::Poison && !expected.unordered =>
            {
                Some(Blank::Refused(expected))
            }
            _ => Some(match &self.arguments[output.index].value {
                Value::Named(named) => Blank::Within(fill, named.first_component()),
                _ => Blank::Plain(fill),
            }),
        }
    }

    /// The bytes of local memory that the kernel uses, with its arguments.
    pub fn local_memory(&self) -> u64 {
        let mut bytes = nvidia::without_overhead(self.kernel.limits.own_local_memory);
        for argument in &self.arguments {
            if let Value::Local(more) | Value::LocalOrNull(more) = argument.value {
                bytes += more;
            }
        }
        bytes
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
    /// Whether it is a value with the size that the compiler gives its parameter.
    pub has_known_size: bool,
    /// It is `None` too if the case accepts that the flag is broken.
    pub flag: Option<MemoryFlag>,
    /// The image that the kernel gets in place of `value`, if it gets one.
    pub overlay: Option<Overlay<'a>>,
}

/// An *overlay* is an image whose pixels are the first bytes of a buffer, or of a part of one.
#[derive(Clone, Copy)]
pub struct Overlay<'a> {
    pub spec: &'a ImageSpec,
    pub along: Shape,
    /// The pixels from the start of one row to that of the next.
    pub pitch: u64,
    pub is_written: bool,
}

impl Overlay<'_> {
    pub fn row_bytes(&self) -> u128 {
        u128::from(self.pitch) * self.spec.pixel_size() as u128
    }

    /// OpenCL wants the last row to be as long as the others.
    pub fn bytes(&self) -> u128 {
        self.row_bytes().saturating_mul(self.along[1].into())
    }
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
    Named(NamedUse<'a>),
    /// The very buffer that the parameter with this index is given.
    SameAs(usize),
}

/// One of the case's named buffers, or a part of one, as earlier launches left it.
#[derive(Clone)]
pub struct NamedUse<'a> {
    /// The buffer's index.
    pub buffer: usize,
    /// That of the part, if only a part is passed.
    pub extent: Extent,
    /// The bytes that are passed as a sub-buffer, unless all are.
    pub part: Option<ops::Range<usize>>,
    pub image: Option<ImageUse<'a>>,
    /// What it is set to before the launch.
    pub contents: Option<Arc<Array>>,
    /// Whether it still holds nothing but its fill.
    pub is_blank: bool,
}

impl NamedUse<'_> {
    /// Where it starts in the buffer, in bytes.
    pub fn start(&self) -> usize {
        self.part.as_ref().map_or(0, |part| part.start)
    }

    fn first_component(&self) -> usize {
        self.start() / self.extent.layout.size * self.extent.layout.width()
    }
}

/// Which run of which launch is meant.
#[derive(Clone, Copy)]
pub struct Turn {
    /// The launch's place among those of its case, from 0.
    pub launch: usize,
    /// It is 0 for a launch that is in no loop.
    pub iteration: u64,
    /// Whether its outputs may be compared. In a loop, only those of the last iteration are.
    pub is_checked: bool,
}

impl Turn {
    /// For a launch that is in no loop.
    pub fn only(launch: usize) -> Self {
        Turn {
            launch,
            iteration: 0,
            is_checked: true,
        }
    }
}

/// A buffer or an image to be made.
#[derive(Clone)]
pub struct NewMemory<'a> {
    pub extent: Extent,
    /// `None` for a buffer.
    pub image: Option<ImageUse<'a>>,
    /// What it holds before the launch. `None` is the fill.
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

    /// The elements that these `bytes` hold.
    pub fn array(&self, bytes: Vec<u8>) -> Array {
        let layout = self.layout.clone();
        Array { layout, bytes }
    }

    /// How the elements are arranged, if they are those of an `image`.
    pub fn view<'a>(&self, image: Option<&'a ImageSpec>) -> Option<ImageView<'a>> {
        let extent = self.along;
        image.map(|spec| ImageView { spec, extent })
    }

    /// In elements. Call this only once the extent is known to fit the device.
    pub fn length(&self) -> usize {
        items(self.along) as usize
    }

    pub fn bytes(&self) -> u128 {
        items(self.along).saturating_mul(self.layout.size as u128)
    }
}

/// One `arg_out` of a launch.
#[derive(Clone)]
pub struct Output<'a> {
    /// The parameter's index.
    pub index: usize,
    pub span: Span,
    /// The expected data as the header has it.
    pub written: &'a Contents,
    pub extent: Extent,
    pub image: Option<&'a ImageSpec>,
    /// `None` while it is `?`, or waits for a reference kernel or for `--bless` to supply it. It is
    /// also `None` in a turn that is not checked.
    pub expectation: Option<Expectation>,
    pub start: OutputStart,
}

/// Memory that a `check` reads, and that no `arg_out` stands for. To a comparison it is one more
/// output.
#[derive(Clone)]
pub struct ComparedFinal<'a> {
    pub place: Storage,
    /// Its index among the launch's saved outputs.
    pub saved_as: usize,
    /// What a finding calls it.
    pub parameter: Parameter,
    /// The first `check` that reads it.
    pub span: Span,
    pub extent: Extent,
    pub image: Option<&'a ImageSpec>,
    /// `None` on the side that runs first.
    pub expectation: Option<Expectation>,
}

/// What an output held before its kernel ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputStart {
    /// Data that the test gave.
    Given,
    /// The fill, in memory that was made for this launch.
    OwnFill,
    /// The fill of a named buffer, as far as earlier launches left it.
    SharedFill,
}

impl<'a> Output<'a> {
    /// How its elements are arranged, if it is an image.
    pub fn view(&self) -> Option<ImageView<'a>> {
        self.extent.view(self.image)
    }

    /// The kernel that supplies the expected values, if one does.
    pub fn reference(&self) -> Option<&'a Spanned<String>> {
        match &self.written.data {
            Data::Reference(name) => Some(name),
            _ => None,
        }
    }
}

/// What a launch that has run to its end has left.
pub struct Observed {
    /// One for each parameter. It is empty for all but buffers and images.
    pub memories: Vec<Readback>,
    /// The bytes of each of the launch's finals.
    pub finals: Vec<Vec<u8>>,
    pub times: LaunchTimes,
}

impl Observed {
    /// Moves the values of one output out of it.
    pub fn take(&mut self, output: &Output) -> Array {
        let bytes = std::mem::take(&mut self.memories[output.index].bytes);
        output.extent.array(bytes)
    }
}

/// What a launch left in and around one buffer or image.
#[derive(Default)]
pub struct Readback {
    /// It may be empty unless the argument is an output.
    pub bytes: Vec<u8>,
    pub damage: Option<GuardDamage>,
    /// Whether the expectation refuses every value that the output started with.
    pub fill_cannot_match: bool,
    /// How an input that should stay as it was has changed.
    pub change: Option<ChangedElements>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChangedElements {
    /// The index of the first.
    pub first: usize,
    pub count: usize,
}

#[derive(Clone, Copy, Default)]
pub struct LaunchTimes {
    /// From the call to the end of the wait.
    pub whole: Duration,
    pub on_device: Duration,
}
