//! What each driver does that OpenCL does not lead one to expect, and how kernlit works around it.
//!
//! Each driver has one file, which names all of its quirks. A workaround that does no harm
//! elsewhere applies to every driver, since another may share the quirk. None may change a verdict.

mod caches;
pub mod intel;
pub mod nvidia;
pub mod oclgrind;
pub mod pocl;
pub mod rusticl;
mod variables;

pub use caches::{caches_in, fewest_caches};
pub use variables::{
    Variable, added_build_options, build_option_variables, driver_variables, is_known_to_driver,
};
