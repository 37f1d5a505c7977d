//! A device, with all that it takes to start a worker on it.

use crate::common::model::DeviceFacts;
use crate::common::sys::Environment;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Device {
    pub facts: Arc<DeviceFacts>,
    /// What a worker needs set to find the device.
    pub environment: Environment,
    /// As reports show it, with the lists' verdict and a name that is unique.
    pub report: kernlit_reports::Device,
}
