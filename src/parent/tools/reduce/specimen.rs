//! One case with nothing left to work out, in a form that can be made smaller.

use crate::common::model::Range;
use crate::common::model::transcript::{
    ConditionInput, Passed, Standard, TranscribedArgument, TranscribedBuffer, TranscribedLaunch,
    TranscribedMemory, TranscribedOutput, marks,
};
use kernlit_parser::{Layout, Tolerance, Type};
use kernlit_reducer::{Code, Constant, Entry, Roots};

/// A *specimen* is one version of the failing test. It holds no expected values, since each version
/// has others.
#[derive(Clone, Default)]
pub struct Specimen {
    pub programs: Vec<Program>,
    pub buffers: Vec<TranscribedBuffer>,
    /// There is none if the build is what fails.
    pub launches: Vec<Launch>,
    /// The words of `allow` that accept findings of the sanitizer.
    pub acceptances: Vec<Accepted>,
    /// Whether only a difference counts that is far beyond any rounding.
    pub is_lenient: bool,
    /// Whether the compiler is told not to fuse products with sums, as it otherwise may.
    pub forbids_fusing: bool,
}

#[derive(Clone)]
pub struct Program {
    pub code: Code,
    pub options: String,
    /// Where its includes are, if it still has any.
    pub folders: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Accepted {
    pub check: &'static str,
    /// `None` accepts all findings of the check.
    pub name: Option<String>,
}

#[derive(Clone)]
pub struct Launch {
    /// Its place in the case as that was written. It stays when others go.
    pub number: usize,
    pub program: usize,
    pub kernel: String,
    pub range: Range,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
}

#[derive(Clone)]
pub struct Argument {
    pub given: TranscribedArgument,
    /// `None` unless it is an output.
    pub compared: Option<Compared>,
}

/// How an output is compared.
#[derive(Clone)]
pub struct Compared {
    pub ty: Type,
    pub tolerances: Vec<Tolerance>,
    pub unordered: bool,
    pub ftz: bool,
    /// For each component, whether the test has left it open. It may be shorter than the output.
    pub is_open: Vec<bool>,
}

impl Compared {
    pub fn exactly(ty: &Type) -> Self {
        Compared {
            ty: ty.clone(),
            tolerances: Vec::new(),
            unordered: false,
            ftz: false,
            is_open: Vec::new(),
        }
    }

    fn of(output: &TranscribedOutput) -> Self {
        let marks = match &output.standard {
            Standard::Values(values) => &values.marks[..],
            _ => &[],
        };
        let is_open = Vec::from_iter(marks.iter().map(|mark| mark & marks::ANY != 0));
        Compared {
            ty: output.ty.clone(),
            tolerances: output.tolerances.clone(),
            unordered: output.unordered,
            ftz: output.ftz,
            // Such an output is there for a `check`, which no smaller kernel could meet.
            is_open: if is_open.contains(&false) {
                is_open
            } else {
                Vec::new()
            },
        }
    }
}

impl Launch {
    pub fn has_output(&self) -> bool {
        self.arguments.iter().any(|own| own.compared.is_some())
    }
}

impl Argument {
    pub fn name(&self) -> &str {
        &self.given.parameter.name
    }

    pub fn named_buffer(&self) -> Option<usize> {
        match self.given.value {
            Passed::Named { buffer, .. } => Some(buffer),
            _ => None,
        }
    }

    pub fn own_memory(&mut self) -> Option<&mut TranscribedMemory> {
        match &mut self.given.value {
            Passed::Own(memory) => Some(memory),
            _ => None,
        }
    }

    /// Only an output can start without contents, so any other memory gets zeros.
    pub fn stop_comparing(&mut self) {
        self.compared = None;
        if let Some(memory) = self.own_memory() {
            let bytes = memory.length() as usize * memory.ty.size();
            memory.contents.get_or_insert_with(|| vec![0; bytes].into());
        }
    }

    fn constant(&self) -> Option<Constant> {
        let Passed::Plain { ty, bytes } = &self.given.value else {
            return None;
        };
        let layout = Layout::new(ty);
        let (scalar, bits) = (layout.scalar(0), layout.place(0).bits_in(bytes));
        let is_plain = matches!(ty, Type::Vector { width: 1, .. })
            && (!scalar.is_float() || scalar.real(bits).is_finite());
        let suffix = if scalar.is_float() && scalar.size() < 8 {
            "f"
        } else {
            ""
        };
        is_plain.then(|| Constant {
            parameter: self.name().into(),
            value: scalar.format(bits) + suffix,
        })
    }
}

impl Specimen {
    /// What a `check` reads becomes an output.
    pub fn add_launch(&mut self, launch: TranscribedLaunch) {
        let of = |(index, given)| {
            let output = launch.outputs.iter().find(|output| output.index == index);
            let compared = output.map(Compared::of);
            Argument { given, compared }
        };
        self.launches.push(Launch {
            number: self.launches.len(),
            program: launch.program,
            kernel: launch.kernel,
            range: launch.range,
            arguments: launch.arguments.into_iter().enumerate().map(of).collect(),
        });
        for (ty, input) in launch.checks.iter().flat_map(|check| &check.inputs) {
            let mut launches = self.launches.iter_mut().rev();
            let read = match input {
                ConditionInput::Given(_) => None,
                ConditionInput::Argument(index) => {
                    launches.next().map(|last| &mut last.arguments[*index])
                }
                ConditionInput::Named(buffer) => (launches.flat_map(|own| &mut own.arguments))
                    .find(|own| {
                        own.named_buffer() == Some(*buffer) && !own.given.parameter.is_read_only
                    }),
            };
            if let Some(argument) = read {
                argument
                    .compared
                    .get_or_insert_with(|| Compared::exactly(ty));
            }
        }
    }

    pub fn arguments(&self) -> impl Iterator<Item = &Argument> {
        self.launches.iter().flat_map(|launch| &launch.arguments)
    }

    pub fn token_count(&self) -> usize {
        self.programs.iter().map(|own| own.code.token_count()).sum()
    }

    /// The structs that its arguments have.
    pub fn struct_types(&self) -> Vec<&Type> {
        let given = self.arguments().filter_map(|own| match &own.given.value {
            Passed::Plain { ty, .. } | Passed::Own(TranscribedMemory { ty, .. }) => Some(ty),
            _ => None,
        });
        let compared = self.arguments().flat_map(|own| &own.compared);
        let named = self.buffers.iter().map(|buffer| &buffer.memory.ty);
        let mut all = Vec::new();
        for ty in given.chain(compared.map(|own| &own.ty)).chain(named) {
            if matches!(ty, Type::Struct(_)) && !all.contains(&ty) {
                all.push(ty);
            }
        }
        all
    }

    /// What its launches need of the program with this index.
    pub fn roots(&self, program: usize) -> Roots {
        let mut entries: Vec<Entry> = Vec::new();
        for launch in self.launches.iter().filter(|own| own.program == program) {
            let is_looked_at =
                |own: &&Argument| own.compared.is_some() || own.named_buffer().is_some();
            let outputs = launch
                .arguments
                .iter()
                .filter(is_looked_at)
                .map(|own| own.name().into());
            let constants = Vec::from_iter(launch.arguments.iter().filter_map(Argument::constant));
            match entries.iter_mut().find(|entry| entry.name == launch.kernel) {
                Some(entry) => {
                    entry.outputs.extend(outputs);
                    entry.constants.retain(|known| constants.contains(known));
                }
                None => entries.push(Entry {
                    name: launch.kernel.clone(),
                    outputs: outputs.collect(),
                    constants,
                }),
            }
        }
        Roots {
            entries,
            is_chained: self.launches.len() > 1,
            types: self
                .struct_types()
                .iter()
                .map(ToString::to_string)
                .collect(),
            ..Default::default()
        }
    }

    /// The same with other code for one program, and without the arguments that this has lost.
    pub fn with_code(&self, program: usize, code: &Code) -> Specimen {
        let mut changed = self.clone();
        changed.programs[program].code = code.clone();
        for launch in changed
            .launches
            .iter_mut()
            .filter(|own| own.program == program)
        {
            if let Some(names) = code.parameters_of(&launch.kernel) {
                (launch.arguments).retain(|own| names.iter().any(|name| name == own.name()));
            }
        }
        changed.tidy();
        changed
    }

    /// Removes what nothing uses, and gives a named buffer with one use to that argument.
    pub fn tidy(&mut self) {
        for buffer in (0..self.buffers.len()).rev() {
            let all = self.launches.iter_mut().flat_map(|own| &mut own.arguments);
            let mut users = all.filter(|own| own.named_buffer() == Some(buffer));
            let can_go = match (users.next(), users.next()) {
                (Some(only), None) => take_over(only, &self.buffers[buffer]),
                (first, _) => first.is_none(),
            };
            if !can_go {
                continue;
            }
            self.buffers.remove(buffer);
            for argument in self.launches.iter_mut().flat_map(|own| &mut own.arguments) {
                if let Passed::Named { buffer: own, .. } = &mut argument.given.value {
                    *own -= usize::from(*own > buffer);
                }
            }
        }
        for program in (0..self.programs.len()).rev() {
            if !self.launches.is_empty() && self.launches.iter().all(|own| own.program != program) {
                self.programs.remove(program);
                (self.launches.iter_mut())
                    .for_each(|own| own.program -= usize::from(own.program > program));
            }
        }
        let is_mentioned = |name: &String| self.programs.iter().any(|own| own.code.mentions(name));
        (self.acceptances).retain(|accepted| accepted.name.iter().all(is_mentioned));
    }
}

/// Makes `buffer` the argument's own, and says whether a header can have it so.
fn take_over(argument: &mut Argument, buffer: &TranscribedBuffer) -> bool {
    let Passed::Named {
        part: None,
        contents,
        ..
    } = &argument.given.value
    else {
        return false;
    };
    let contents = contents.as_ref().or(buffer.memory.contents.as_ref());
    let can =
        argument.given.overlay.is_none() && (contents.is_some() || argument.compared.is_some());
    if can {
        let contents = contents.cloned();
        argument.given.value = Passed::Own(TranscribedMemory {
            contents,
            ..buffer.memory.clone()
        });
        argument.given.flag = argument.given.flag.or(buffer.flag);
    }
    can
}
