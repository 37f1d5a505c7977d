//! The runner: the C code that is the same for every case, without what one case does not need.
//!
//! The lines from `//+ NAME` to `//-` are kept if the case has that [`Need`], and those after
//! `//+ !NAME` if it does not. A function is then kept only if something names it.

use std::collections::HashSet;

const DECLARATIONS: &str = include_str!("c/declarations.c");

/// Each uses only those before it.
const CODE: [&str; 11] = [
    include_str!("c/basics.c"),
    include_str!("c/devices.c"),
    include_str!("c/building.c"),
    include_str!("c/values.c"),
    include_str!("c/memory.c"),
    include_str!("c/printing.c"),
    include_str!("c/launching.c"),
    include_str!("c/comparing.c"),
    include_str!("c/unordered.c"),
    include_str!("c/conditions.c"),
    include_str!("c/running.c"),
];

/// Something that only some cases need code for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Need {
    Binary,
    Bounds,
    Conditions,
    DeviceExtensions,
    ExpectedLog,
    FailingBuild,
    FailingCase,
    Features,
    Flushing,
    IgnoredBits,
    ImageSupport,
    Images,
    Launches,
    LocalMemory,
    Named,
    NamedInLoop,
    Nmse,
    Omissions,
    Overlays,
    PlatformExtensions,
    Premises,
    Printing,
    References,
    Samplers,
    Spirv,
    Swaps,
    Tolerances,
    Unchanged,
    Unordered,
    Until,
    Variables,
}

/// The header for the code `main`. `tables` come between its declarations and its functions.
pub fn runner(needs: &HashSet<Need>, tables: &str, main: &str) -> String {
    let declarations = with_only(needs, DECLARATIONS);
    let functions = without_unused(&with_only(needs, &CODE.concat()), main);
    format!("{declarations}{tables}\n{functions}")
}

/// Leaves out each function of `whole` that neither `main` nor any other that stays names.
fn without_unused(whole: &str, main: &str) -> String {
    let words_of = |text: &str| Vec::from_iter(clc::tokenize(text).into_iter().map(|it| it.text));
    let mut named = HashSet::<_>::from_iter(words_of(main));
    let mut kept = Vec::new();
    // No function holds an empty line.
    for paragraph in whole.rsplit("\n\n") {
        let words = words_of(paragraph);
        let is_function =
            words.first().is_some_and(|word| &**word == "static") && paragraph.ends_with("\n}");
        let name = words.iter().take_while(|word| &***word != "(").last();
        if !is_function || name.is_some_and(|name| named.contains(name)) {
            kept.push(paragraph);
            named.extend(words);
        }
    }
    kept.reverse();
    kept.join("\n\n")
}

fn with_only(needs: &HashSet<Need>, text: &str) -> String {
    let (mut kept, mut open) = (String::new(), Vec::new());
    for line in text.lines() {
        if let Some(condition) = line.strip_prefix("//+ ") {
            let name = condition.trim_start_matches('!');
            let need = name.parse().expect("the code names only needs");
            open.push(needs.contains(&need) == (name == condition));
        } else if line == "//-" {
            open.pop();
        } else if !open.contains(&false) {
            kept.extend([line, "\n"]);
        }
    }
    kept
}
