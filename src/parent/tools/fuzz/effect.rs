//! How a test failed when it was saved. One that later fails in another way has met another bug.

use crate::common::model::{CrashPlace, Frame};
use crate::parent::tools::symptom::Symptom;

/// It is stored as a tag. It is coarser than a [`Symptom`], so that it outlasts a driver's update.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
pub enum Effect {
    /// Such code may give wrong values in one run, and crash in the next.
    #[strum(serialize = "fuzz-wrong-code")]
    WrongCode,
    #[strum(serialize = "fuzz-driver-crash")]
    DriverCrash,
    #[strum(serialize = "fuzz-hang")]
    Hang,
    #[strum(serialize = "fuzz-refusal")]
    Refusal,
}

impl Effect {
    pub fn of(symptom: &Symptom) -> Self {
        match symptom {
            _ if place_in_driver(symptom).is_some() => Effect::DriverCrash,
            Symptom::Hang { .. } => Effect::Hang,
            Symptom::Rejection(_) | Symptom::DriverError(_) => Effect::Refusal,
            _ => Effect::WrongCode,
        }
    }
}

/// It is `None` unless the symptom is a crash in the driver's own code.
pub fn place_in_driver(symptom: &Symptom) -> Option<&CrashPlace> {
    match symptom {
        Symptom::Crash(CrashPlace::Unknown | CrashPlace::Frame(Frame::Kernel)) => None,
        Symptom::Crash(place) => Some(place),
        _ => None,
    }
}
