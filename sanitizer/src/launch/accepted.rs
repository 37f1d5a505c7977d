//! Says which faults of a launch count.
//!
//! The log has only the first fault of each site, and one site of a helper may see many objects. So
//! the runtime itself must leave out those of an accepted object.

use super::Launch;
use super::shadows::{Portion, overlapping_portions};
use crate::findings::Fault;
use crate::map::{KernelMap, ProgramMap};
use crate::runtime::layout::{FIRST_VARIABLE_ID, Logged};
use kernlit_parser::{Check, Checks};

pub struct Acceptances {
    pub counted: Checks,
    subjects: Vec<(Check, String)>,
    /// For each id, the kinds of fault that are accepted. It is empty if none is.
    pub table: Vec<u64>,
    /// For each buffer, the variables of the parameters whose portions of it overlap.
    sharers: Vec<Vec<usize>>,
}

impl Acceptances {
    pub fn of(launch: &Launch, map: &ProgramMap, kernel: &KernelMap) -> Self {
        let variables_of = |portions: &Vec<Portion>| {
            let parameters = portions.iter().map(|own| &kernel.parameters[own.parameter]);
            parameters.map(|parameter| parameter.variable).collect()
        };
        let sharers = Vec::from_iter(overlapping_portions(launch).iter().map(variables_of));
        let mut all = Acceptances {
            counted: launch.counted,
            subjects: Vec::new(),
            table: Vec::new(),
            sharers,
        };
        for accepted in launch.accepted {
            all.subjects.push((accepted.check, accepted.name.into()));
            all.table.resize(FIRST_VARIABLE_ID + map.variables.len(), 0);
            let named =
                (0..map.variables.len()).filter(|at| map.variables[*at].name == accepted.name);
            for variable in named {
                // A race is logged for whichever of its two parameters comes second.
                let meant = match accepted.check {
                    Check::Races => all.sharers_of(variable),
                    _ => vec![variable],
                };
                for variable in meant {
                    all.table[FIRST_VARIABLE_ID + variable] |= Logged::accepted_by(accepted.check);
                }
            }
        }
        all
    }

    /// The variables that stand for the same memory as this one, which is among them.
    pub fn sharers_of(&self, variable: usize) -> Vec<usize> {
        let found = self.sharers.iter().find(|own| own.contains(&variable));
        found.cloned().unwrap_or(vec![variable])
    }

    pub fn counts(&self, fault: &Fault) -> bool {
        let check = fault.problem.check();
        let is_meant = |(own, name): &(Check, String)| *own == check && name == fault.subject();
        self.counted.contains(check) && !self.subjects.iter().any(is_meant)
    }

    /// Whether some unset value is let through unseen.
    pub fn has_unset_values(&self) -> bool {
        self.subjects.iter().any(|(own, _)| *own == Check::Uninit)
    }
}
