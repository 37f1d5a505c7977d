//! What the recorder notes, one entry on each line of the *ledger*.
//!
//! All processes of an application append to one ledger. Entries about one launch may come in any
//! order, since the driver's own threads write some of them.

use crate::loss::NotedLoss;
use crate::quota::Claim;
use serde::{Deserialize, Serialize};

/// A stretch of a buffer or an image.
pub type Bytes = std::ops::Range<usize>;

/// The name of some bytes in the spool. Equal bytes have equal names.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blob(pub(crate) String);

/// Tells the launches of all processes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LaunchId {
    pub process: u32,
    pub nanoseconds: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Entry {
    /// A process has loaded the recorder.
    Loaded,
    /// A process has loaded it as a layer.
    Layered,
    /// The driver with this library leaves its table of functions to a loader that knows
    /// `cl_khr_icd2`. Such a loader lets the recorder in only as a layer.
    TableInLoader(String),
    /// A process has launched the kernel with this name for the first time.
    Kernel(String),
    /// The application took `binary` from a program, perhaps for a cache of its own.
    Binary {
        binary: Blob,
        program: Program,
    },
    Claim(Claim),
    /// The launch is about to run, and its inputs are in the spool.
    Started(Box<Launch>),
    /// `outputs` has what each of its memory arguments held afterwards, or else what went wrong.
    Ended {
        id: LaunchId,
        outputs: Result<Vec<Blob>, NotedLoss>,
    },
    /// The launch cannot be made a test, for this reason.
    Lost {
        id: LaunchId,
        kernel: String,
        reason: NotedLoss,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Program {
    pub code: Code,
    /// Without any `-I`.
    pub options: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Code {
    /// There are several if they were compiled apart, and then linked.
    Source(Vec<Unit>),
    Spirv(Blob),
    Binary(Blob),
}

/// One source, with all that it includes. The paths count from a folder that holds them all.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unit {
    pub text: Blob,
    pub included: Vec<IncludedFile>,
    /// The folders to search, in order.
    pub folders: Vec<String>,
    /// Whether a macro or an absolute path names a file, which a test could find only here.
    pub may_reach_outside: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct IncludedFile {
    pub path: String,
    pub text: Blob,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub id: LaunchId,
    pub kernel: String,
    /// Counts its process's launches of kernels with this name, from 1.
    pub number: u64,
    pub device: String,
    /// It is empty in a spool of version 1, as is `unset`.
    #[serde(default)]
    pub driver_version: String,
    pub program: Program,
    pub range: Range,
    pub arguments: Vec<Argument>,
    /// What each argument that is a buffer or an image held before the launch.
    pub inputs: Vec<Blob>,
    /// For each of `inputs`, the stretches that the application never set. They hold zeros,
    /// unless the memory is the host's own.
    #[serde(default)]
    pub unset: Vec<Vec<Bytes>>,
    /// For each of `inputs`, what its flags let a kernel do. It is empty before version 3.
    #[serde(default)]
    pub permissions: Vec<Permission>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Permission {
    #[default]
    ReadWrite,
    ReadOnly,
    WriteOnly,
}

/// Each size has one number for each dimension.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Range {
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
}

/// What the application gave to `clSetKernelArg`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    /// `object` is what the bytes are the handle of, if anything. A number may look like one.
    Bytes {
        bytes: Vec<u8>,
        object: Option<Object>,
    },
    /// A size without a value, which is local memory or a null pointer.
    Size(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Object {
    /// A sub-buffer starts at `offset` within the buffer whose handle is `whole`.
    Buffer {
        whole: usize,
        offset: usize,
        bytes: usize,
    },
    Image(Image),
    /// The modes are OpenCL's codes.
    Sampler {
        is_normalized: bool,
        addressing: u32,
        filter: u32,
    },
}

/// The kind, the order and the channel type are OpenCL's codes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub handle: usize,
    pub kind: u32,
    pub order: u32,
    pub channel_type: u32,
    pub pixel_bytes: usize,
    /// The layers of an array lie along the axis after its last.
    pub extent: [usize; 3],
    /// It is `None` unless the image is made from a buffer, and always before version 3.
    #[serde(default)]
    pub backing: Option<Backing>,
}

/// Where the pixels of an image lie in a buffer. The spool has them without the gaps between rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Backing {
    /// These two are as for a sub-buffer.
    pub whole: usize,
    pub offset: usize,
    /// From the start of one row to that of the next.
    pub row_bytes: usize,
}

impl Image {
    /// The bytes of each row, counted from the start of the first where the driver keeps them.
    pub fn rows(&self) -> impl Iterator<Item = Bytes> + use<> {
        let length = self.pixel_bytes * self.extent[0];
        let pitch = self.backing.map_or(length, |backing| backing.row_bytes);
        (0..self.extent[1] * self.extent[2]).map(move |row| row * pitch..row * pitch + length)
    }
}

impl Argument {
    pub fn object(&self) -> Option<Object> {
        match self {
            Argument::Bytes { object, .. } => *object,
            Argument::Size(_) => None,
        }
    }
}

impl Object {
    /// `None` unless it is a buffer or an image.
    pub fn bytes(&self) -> Option<usize> {
        match self {
            Object::Buffer { bytes, .. } => Some(*bytes),
            Object::Image(image) => {
                Some(image.pixel_bytes * image.extent.iter().product::<usize>())
            }
            Object::Sampler { .. } => None,
        }
    }
}
