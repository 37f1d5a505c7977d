//! The steps that random kernels are made of, and their code.

pub const ITEMS: usize = 16;
pub const GROUP: usize = 8;
pub const SUB_GROUP: usize = 4;
/// The length of the buffer that both `out` and `view` are given.
pub const POOL: usize = 32;
/// Where the accesses through `view` start. Those through `out` end at `ITEMS`.
const VIEW_START: usize = 12;
pub const CONSTANT: u32 = 7;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Object {
    Buffer,
    /// A `restrict` parameter.
    View,
    LocalArgument,
    LocalArray,
    PrivateArray,
    Image,
}

impl Object {
    fn name(self) -> &'static str {
        ["out", "view", "scratch", "shared", "own", "picture"][self as usize]
    }

    fn space(self) -> &'static str {
        match self {
            Object::PrivateArray => "private",
            _ if self.is_local() => "local",
            _ => "global",
        }
    }

    pub fn is_local(self) -> bool {
        matches!(self, Object::LocalArgument | Object::LocalArray)
    }

    pub fn length(self) -> usize {
        [POOL, POOL, GROUP, 10, 3, ITEMS][self as usize]
    }

    fn start(self) -> usize {
        VIEW_START * usize::from(self == Object::View)
    }

    /// The longest period of an index that stays within it.
    pub fn period(self) -> usize {
        match self {
            Object::Buffer => ITEMS,
            _ => self.length() - self.start(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Device,
    Group,
    SubGroup,
}

impl Scope {
    pub fn items(self) -> usize {
        [ITEMS, GROUP, SUB_GROUP][self as usize]
    }

    pub fn holds(self, one: usize, other: usize) -> bool {
        one / self.items() == other / self.items()
    }

    fn name(self) -> &'static str {
        ["device", "work_group", "sub_group"][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Deed {
    /// It reads a value, and drops it.
    Peek,
    Read,
    Write,
    WriteConstant,
    Update,
    Atomic(Scope),
}

#[derive(Clone, Copy)]
pub struct Access {
    pub object: Object,
    pub deed: Deed,
    /// The index is `(id * factor + shift) % period`, after the object's start.
    pub factor: usize,
    pub shift: usize,
    pub period: usize,
    /// Which of the ways to write it is taken.
    pub form: usize,
}

impl Access {
    pub fn index(&self, item: usize) -> usize {
        self.object.start() + (item * self.factor + self.shift) % self.period
    }

    fn code(&self) -> String {
        let (name, space, start) = (self.object.name(), self.object.space(), self.object.start());
        let index = format!(
            "({start} + (ID * {} + {}) % {})",
            self.factor, self.shift, self.period
        );
        let is_image = self.object == Object::Image;
        let place = match self.form {
            _ if is_image => format!("read_imageui({name}, (int2)({index}, 0)).x"),
            0 => format!("{name}[{index}]"),
            1 => format!("*({name} + {index})"),
            2 => format!("AT({name} + 2, {index} - 2)"),
            _ => format!("moved_{space}({name}, {index})[0]"),
        };
        let write = |value: &str| match is_image {
            true => format!("write_imageui({name}, (int2)({index}, 0), (uint4)({value}));"),
            false => format!("{place} = {value};"),
        };
        match self.deed {
            Deed::Peek => format!("{{ uint dropped = {place}; }}"),
            Deed::Read => format!("sum += {place};"),
            Deed::Write => write("sum + ID"),
            Deed::WriteConstant => write(&CONSTANT.to_string()),
            Deed::Update => format!("{place} += sum;"),
            Deed::Atomic(Scope::Device) => format!("atomic_add(&{place}, sum);"),
            Deed::Atomic(scope) => format!(
                "atomic_fetch_add_explicit(({space} atomic_uint *)&{place}, sum, \
                 memory_order_relaxed, memory_scope_{});",
                scope.name()
            ),
        }
    }
}

/// Each works on an item's id and on a number.
#[derive(Clone, Copy)]
pub enum Formula {
    Quotient,
    Conversion,
    NarrowProduct,
    Product,
}

/// A call that all items of its scope must make.
#[derive(Clone, Copy)]
pub enum Meeting {
    Barrier {
        local: bool,
        global: bool,
    },
    /// From the start of `in` to that of a local object.
    Copy {
        to: Object,
        count: usize,
        event: usize,
    },
    Wait(usize),
    Reduction,
    Broadcast(usize),
}

#[derive(Clone, Copy)]
pub enum Action {
    Access(Access),
    Compute(Formula, i64),
    /// It branches on the sum.
    Branch,
    /// It gives the sum a new value.
    Reset,
    Meet {
        meeting: Meeting,
        scope: Scope,
        /// Whether the odd items give another argument.
        is_uneven: bool,
    },
}

/// The first `items` of the launch carry it out.
#[derive(Clone, Copy)]
pub struct Step {
    pub action: Action,
    pub items: usize,
}

impl Step {
    pub fn code(&self) -> String {
        let action = match self.action {
            Action::Access(access) => access.code(),
            Action::Compute(formula, number) => match formula {
                Formula::Quotient => format!("sum += 100 / (ID - {number});"),
                Formula::Conversion => format!("sum += (uchar)(ID * {number}.0f);"),
                Formula::NarrowProduct => format!("sum += mul24(ID * {number}, 3);"),
                Formula::Product => format!("sum += ID * {number};"),
            },
            Action::Branch => "{ if (sum % 2) sum += 3; }".into(),
            Action::Reset => "sum = ID;".into(),
            Action::Meet {
                meeting,
                scope,
                is_uneven,
            } => meeting.code(scope, if is_uneven { " ^ ID % 2" } else { "" }),
        };
        match self.items {
            ITEMS => format!("    {action}\n"),
            items => format!("    if (ID < {items}) {action}\n"),
        }
    }
}

impl Meeting {
    /// `change` follows the argument that must be the same in all items.
    fn code(self, scope: Scope, change: &str) -> String {
        let prefix = scope.name();
        match self {
            Meeting::Barrier { local, global } => format!(
                "{}barrier(({local} * CLK_LOCAL_MEM_FENCE | {global} * GLOBAL_FENCES){change});",
                if scope == Scope::Group {
                    ""
                } else {
                    "sub_group_"
                }
            ),
            Meeting::Copy { to, count, event } => format!(
                "events[{event}] = async_work_group_copy({}, in, {count}{change}, 0);",
                to.name()
            ),
            Meeting::Wait(event) => format!("wait_group_events(1, events + {event});"),
            Meeting::Reduction => format!("sum = {prefix}_reduce_add(sum);"),
            Meeting::Broadcast(id) => format!("sum = {prefix}_broadcast(sum, {id}{change});"),
        }
    }
}
