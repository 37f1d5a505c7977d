//! Chooses the counters that each work-item keeps in private memory until its kernel returns.
//!
//! An atomic in an inner loop makes a kernel several times slower. So the counters that lie deepest
//! in loops get a *slot* of a private array. There are few, since each takes registers.

use super::map::ProgramMap;
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

const MAX_SLOTS: usize = 32;
/// Overloads that call each other look like a recursion, which has no deepest call.
const MAX_CALL_DEPTH: usize = 16;

/// The macros that the rewritten program uses: `KERNLIT_COUNT_n` steps a counter, and
/// `KERNLIT_BEGIN_n` and `KERNLIT_END_n` start and end the kernel that is function `n`.
pub fn macros(map: &ProgramMap) -> String {
    // For each kernel, the counter in each slot that it uses.
    let mut in_slots: BTreeMap<usize, BTreeMap<usize, usize>> = BTreeMap::new();
    let mut kernels_reaching: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, function) in map.functions.iter().enumerate() {
        if function.is_kernel {
            in_slots.insert(index, BTreeMap::new());
            for name in &function.reached {
                kernels_reaching.entry(name).or_default().push(index);
            }
        }
    }
    let mut text = String::new();
    for counter in deepest_first(map) {
        let kernels = kernels_reaching.get(counter.function);
        let kernels = kernels.map_or(&[][..], Vec::as_slice);
        let is_free = |slot: &usize| kernels.iter().all(|at| !in_slots[at].contains_key(slot));
        let number = counter.number;
        let step = match (0..MAX_SLOTS).find(is_free).filter(|_| counter.depth > 0) {
            None => format!("kernlit_add(kernlit_state, {number}, 1)"),
            Some(slot) => {
                for &kernel in kernels {
                    in_slots.entry(kernel).or_default().insert(slot, number);
                }
                format!("(void)++kernlit_slots[{slot}]")
            }
        };
        _ = writeln!(text, "#define KERNLIT_COUNT_{number} {step}");
    }
    for (kernel, slots) in in_slots {
        let length = slots.keys().last().map_or(1, |last| last + 1);
        let array = format!("ulong kernlit_slots[{length}] = {{0}};");
        let add = |(slot, counter)| {
            format!("kernlit_add(kernlit_state, {counter}, kernlit_slots[{slot}]);")
        };
        _ = writeln!(text, "#define KERNLIT_BEGIN_{kernel} {array}");
        let sums = slots.into_iter().map(add).join(" ");
        _ = writeln!(text, "#define KERNLIT_END_{kernel} {sums}");
    }
    text
}

struct Counter<'a> {
    number: usize,
    function: &'a str,
    /// How many loops it may lie in, with those around the calls of its function.
    depth: usize,
}

fn deepest_first(map: &ProgramMap) -> Vec<Counter<'_>> {
    let mut depths: HashMap<&str, usize> = HashMap::new();
    for _ in 0..MAX_CALL_DEPTH {
        for caller in &map.functions {
            let own = depths.get(&*caller.name).copied().unwrap_or(0);
            for (name, loops) in &caller.callees {
                let depth = depths.entry(name).or_default();
                *depth = (own + loops).max(*depth);
            }
        }
    }
    let mut counters = Vec::new();
    for function in &map.functions {
        let own = depths.get(&*function.name).copied().unwrap_or(0);
        counters.extend(function.counters.iter().map(|(&number, loops)| Counter {
            number,
            function: &function.name,
            depth: own + loops,
        }));
    }
    counters.sort_by_key(|counter| Reverse(counter.depth));
    counters
}
