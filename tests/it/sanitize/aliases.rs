//! Parameters that are given one buffer, or parts of it.

use crate::support::*;
use kernlit::Status::{Fail, Pass};

/// Item `i` doubles `from[i + shift]` into `to[i]`.
const SOURCE: &str = "#define TWICE(name, promise) kernel void name(int shift, \\
    global const int *promise from, global int *promise to) \\
    { to[get_global_id(0)] = 2 * from[get_global_id(0) + shift]; }
TWICE(plain, )
TWICE(promised, restrict)
kernel void add(int shift, global int *restrict from, global int *restrict to) {
    volatile int sum = from[shift] + to[0];
}";

fn assert_aliases_are_found(project: &Project) {
    let broken = "breaks the promise of `restrict`";
    let rows = [
        ("plain", "@pool", "@pool", 0, "", Pass, ""),
        ("promised", "@pool", "@pool", 0, "", Fail, broken),
        ("promised", "@pool", "@pool", 0, "races(from)", Pass, ""),
        ("promised", "@pool", "@pool", 0, "races(to)", Pass, ""),
        ("promised", "@pool", "@pool", 4, "", Pass, ""),
        ("promised", "@pool[256:]", "@pool[0:256]", 0, "", Pass, ""),
        ("promised", "@pool", "@pool[256:]", 0, "", Pass, ""),
        ("promised", "@pool", "@pool[256:]", 256, "", Fail, broken),
        ("plain", "@pool", "@pool[256:]", 256, "", Pass, ""),
        ("plain", "@pool", "@pool[256:]", 252, "", Pass, ""),
        ("plain", "@pool", "@pool[256:]", 253, "", Fail, "has a race"),
        ("add", "@pool", "@pool", 0, "", Pass, ""),
    ];
    let header = rows.map(|(kernel, from, to, shift, accepted, ..)| {
        format!(
            "[test]\nkernel_name: {kernel}\nglobal_size: 4\nbuffer: pool int[512] repeat 0\n\
             arg_in: shift int {shift}\narg_in: from {from}\narg_out: to {to} repeat 0\n\
             allow: zeros-would-pass {accepted}\n"
        )
    });
    (project.run(&header.concat(), SOURCE, "--sanitize")).expect(&rows.map(|row| (row.5, row.6)));
}

#[test]
fn aliases_are_found_on_pocl() {
    assert_aliases_are_found(&Project::new());
}

#[test]
fn aliases_are_found_on_intel(intel: Intel) {
    assert_aliases_are_found(&Project::on(&[&intel]));
}
