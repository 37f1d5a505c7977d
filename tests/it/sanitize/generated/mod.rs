//! Random kernels, each with one bug and without. A simulation on the host says what must be found
//! in them, and what their outputs must be.

mod dice;
mod simulation;
mod steps;

use crate::support::*;
use dice::Dice;
use itertools::Itertools;
use kernlit::Status::{Fail, Pass};
use simulation::{Bug, Simulation};
use steps::{GROUP, ITEMS, Object, POOL, SUB_GROUP, Step};

const HELPERS: &str = "#define ID ((int)get_global_id(0))
#define AT(array, index) (array)[index]
#define MOVED(space) space uint *moved_##space(space uint *start, int by) { return start + by; }
MOVED(global) MOVED(local) MOVED(private)
#ifdef CLK_IMAGE_MEM_FENCE
#define GLOBAL_FENCES (CLK_GLOBAL_MEM_FENCE | CLK_IMAGE_MEM_FENCE)
#else
#define GLOBAL_FENCES CLK_GLOBAL_MEM_FENCE
#endif
";

/// Each bug, with words of its finding.
const OF_EVERY_DRIVER: [(Bug, &str); 14] = [
    (Bug::Outside, "[bounds]"),
    (Bug::Race, "has a race on"),
    (Bug::SameValue, "[same-value-race]"),
    (Bug::CopyRace, "an asynchronous copy of group"),
    (Bug::Aliased, "breaks the promise of `restrict`"),
    (Bug::Divergent, "only some items of a group reach"),
    (Bug::Uneven, "` different "),
    (Bug::NotAwaited, "ends without waiting"),
    (Bug::UnsetPrivate, "`own`"),
    (Bug::UnsetLocal, "that no work-item has written"),
    (Bug::Division, "by zero"),
    (Bug::Conversion, "to `uchar`"),
    (Bug::WideFactor, "beyond 24 bits"),
    (Bug::Overflow, "[overflow]"),
];
const OF_MODERN_DRIVERS: [(Bug, &str); 10] = [
    (Bug::Race, "has a race on"),
    (Bug::SameValue, "[same-value-race]"),
    (Bug::SubGroupRace, "has a race on"),
    (Bug::NarrowScope, "is too narrow"),
    (Bug::Unfenced, "without a fence"),
    (Bug::SubGroupDivergent, "only some items of a sub-group"),
    (Bug::Uneven, "` different "),
    (Bug::NoSuchItem, "_broadcast` the id"),
    (Bug::UnsetPrivate, "`own`"),
    (Bug::UnsetLocal, "that no work-item has written"),
];

/// The case and the source of a kernel with these steps.
fn kernel(name: &str, steps: &[Step], is_modern: bool) -> (String, String) {
    let mut simulation = Simulation::of(steps);
    let mut contents = |object| simulation.contents(object).iter().join(" ");
    let mut case = format!(
        "[test]\nname: {name}\nkernel_name: {name}\nglobal_size: {ITEMS}\nlocal_size: {GROUP}\n\
         buffer: pool uint[{POOL}] repeat 0\narg_in: in buffer uint[{GROUP}] expr i + 1\n\
         arg_out: out @pool {}\narg_in: view @pool\narg_in: scratch local uint[{GROUP}]\n",
        contents(Object::Buffer)
    );
    let (mut attribute, mut image) = (String::new(), "");
    if is_modern {
        let (picture, pixels) = (format!("image r32ui {ITEMS}x1"), contents(Object::Image));
        case +=
            &format!("arg_in: picture {picture} repeat 0\narg_out: picture {picture} {pixels}\n");
        attribute = format!("__attribute__((intel_reqd_sub_group_size({SUB_GROUP})))");
        image = ", read_write image2d_t picture";
    }
    let source = format!(
        "{attribute} kernel void {name}(global const uint *in, global uint *out,\n\
         global uint *restrict view, local uint *scratch{image}) {{\n\
         local uint shared[10];\nevent_t events[2];\n\
         uint own[3], sum = 1;\nown[0] = 1, own[1] = 2;\n{}}}\n",
        String::from_iter(steps.iter().map(Step::code))
    );
    (case, source)
}

/// `KERNLIT_TEST_SEED` explores elsewhere.
fn assert_judged_rightly(project: &Project, bugs: &[(Bug, &str)], is_modern: bool) {
    let seed = std::env::var("KERNLIT_TEST_SEED").map_or(1, |text| text.parse().unwrap());
    let mut dice = Dice::new(seed, is_modern);
    let mut header = String::from("[config]\nallow: zeros-would-pass\n");
    if is_modern {
        header += "build_options: -cl-std=CL3.0\n";
    }
    let (mut source, mut wanted) = (HELPERS.to_owned(), Vec::new());
    for &(bug, words) in bugs {
        let [twin, faulty] = dice.twins(bug);
        let status = if bug == Bug::SameValue { Pass } else { Fail };
        for (ending, steps, verdict) in
            [("twin", twin, None), ("bug", faulty, Some((status, words)))]
        {
            let (case, code) = kernel(&format!("{bug:?}_{ending}"), &steps, is_modern);
            header += &case;
            source += &code;
            wanted.push((code, verdict));
        }
    }
    let ran = project.run(&header, &source, "--sanitize --rounds 1");
    for (result, (code, verdict)) in ran.run.results.iter().zip_eq(wanted) {
        let said = format!(
            "{}\n{}\n{:?}",
            result.message, result.detail, result.warnings
        );
        let checks = result.sanitizer_findings.iter().map(|found| &found.check);
        let is_right = match verdict {
            Some((status, words)) => result.status == status && said.contains(words),
            None => result.status == Pass && result.warnings.is_empty(),
        };
        assert!(is_right && checks.dedup().count() <= 1, "{said}\n{code}");
    }
}

#[test]
fn random_kernels_are_judged_as_a_simulation_judges_them() {
    assert_judged_rightly(&Project::new(), &OF_EVERY_DRIVER, false);
}

#[test]
fn random_kernels_with_sub_groups_are_judged_so_too(intel: Intel) {
    assert_judged_rightly(&Project::on(&[&intel]), &OF_MODERN_DRIVERS, true);
}
