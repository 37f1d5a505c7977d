//! Makes random OpenCL programs that know their own results. It needs no device.
//!
//! A [`Program`] is an ordinary test file with many independent *exercises* of one [`Family`]. The
//! family draws each exercise from `Choices`, and works out on the host what OpenCL allows it to
//! give. The choices are recorded, so [`shrink`] can make a failing program smaller by drawing it
//! again from simpler ones. Each such version is as free of undefined behaviour as the first, and
//! has its own expected values, so no family needs code for shrinking.
//!
//! An exercise also names its *ingredients*, such as `mad_sat` or `nan`. Those that a shrunk
//! program still needs are the [`Cause`] of its failure.
//!
//! ```
//! use kernlit_generator::{Family, Frame, Program, Target};
//!
//! let program = Program::draw(Family::Flow, 1, 0, &Target::default());
//! let written = program.write(&Frame::default()).unwrap();
//! assert!(written.text.contains("arg_out:"));
//! ```

mod cause;
mod choices;
mod exercise;
mod families;
mod grid;
mod program;
mod shrinking;
mod writing;

pub use cause::{BadTag, Cause};
pub use exercise::{Exercise, Need, Target};
pub use families::Family;
pub use program::{Place, Program};
pub use shrinking::shrink;
pub use writing::{Frame, Written};
