//! Names what the sanitizer could not check, and what OpenCL leaves to a driver.

use super::inquiry::Inquiry;
use crate::common::model::{SharedBuffer, Warning};
use crate::parent::judge::warnings::WordedWarning;
use itertools::Itertools;
use kernlit_sanitizer::{BlindSpot, BlindSpotKind, Liberty, LibertyKind, Location};

impl Inquiry<'_> {
    pub fn liberties(&self) -> impl Iterator<Item = &Liberty> {
        self.programs().iter().flat_map(|own| &own.liberties.places)
    }

    pub fn has_liberty(&self, kind: LibertyKind) -> bool {
        self.liberties().any(|own| own.kind == kind)
    }

    /// Whether right drivers may take different paths through the kernel.
    pub fn has_liberties(&self) -> bool {
        self.liberties().any(|own| own.kind != LibertyKind::Room)
            || self.relaxing_option().is_some()
    }

    pub fn liberties_in_words(&self) -> Vec<String> {
        let others = self.liberties().filter(|own| own.kind != LibertyKind::Room);
        others.map(liberty_in_words).collect()
    }

    pub fn blind_spots(&self) -> impl Iterator<Item = &BlindSpot> {
        self.programs().iter().flat_map(|own| &own.blind_spots)
    }

    fn shared_buffers(&self) -> impl Iterator<Item = String> {
        let has_restrict = self.programs().iter().any(|own| own.has_restrict);
        let all = (self.inspection().into_iter()).flat_map(|own| &own.inputs.shared_buffers);
        all.filter_map(move |SharedBuffer { name, is_punned }| match is_punned {
            true => Some(format!(
                "`@{name}` goes to parameters of different types, which must not alias"
            )),
            false => has_restrict.then(|| {
                format!("`@{name}` goes to two parameters, and the program has `restrict`")
            }),
        })
    }

    fn gaps(&self) -> Vec<String> {
        let warnings = self.scans().flat_map(|run| &run.outcome.warnings);
        let gaps = warnings.filter(|warning| matches!(warning, Warning::Gap(_)));
        let in_words = |gap| WordedWarning::of_run(gap, &self.case.id, &self.text()).text;
        gaps.map(in_words).unique().collect()
    }

    /// All that the sanitizer could not check.
    pub fn unchecked(&self) -> Vec<String> {
        let spots = self.blind_spots().map(spot_in_words);
        let all = self
            .gaps()
            .into_iter()
            .chain(spots)
            .chain(self.shared_buffers());
        all.unique().collect()
    }
}

fn at(location: &Location, words: &str) -> String {
    format!("{}:{}: {words}", location.line.file, location.line.number)
}

pub fn spot_in_words(spot: &BlindSpot) -> String {
    let words = match spot.kind {
        BlindSpotKind::Punning => "aliasing through a cast may access one object as two types",
        BlindSpotKind::Restrict => {
            "a function with a `restrict` parameter may get one object twice"
        }
        BlindSpotKind::Promise => "the compiler takes this promise on trust",
        BlindSpotKind::MissingReturn => "the function may end without a `return`",
        BlindSpotKind::SkippedDeclaration => "a jump may pass by this declaration",
        BlindSpotKind::Unsequenced => "the result may depend on the order of these operands",
        BlindSpotKind::Dangling => "this pointer may outlive its variable",
        BlindSpotKind::InnerOverrun => "an access may leave this field or row",
        BlindSpotKind::PartlySet => "only some bytes of this variable may be set",
        BlindSpotKind::UnrelatedPointers => "these pointers may not lie within one object",
        BlindSpotKind::Recursion => "OpenCL C has no recursion",
    };
    at(&spot.at, words)
}

pub fn liberty_in_words(liberty: &Liberty) -> String {
    let words = match liberty.kind {
        LibertyKind::AtomicOrder => "the result may depend on the order of atomic operations",
        LibertyKind::SubGroups => "the result may depend on the size of a sub-group",
        LibertyKind::Accuracy => "OpenCL sets no bound on the error here",
        LibertyKind::Sensitive => "a difference in rounding can become a large one here",
        LibertyKind::Domain => "this is undefined for some values, which is not checked",
        LibertyKind::Address => "the result may depend on an address",
        LibertyKind::Vendor => "each compiler may give this its own meaning",
        LibertyKind::Padding => "this may use the padding of a struct, or of a vector of three",
        LibertyKind::Room => "this array may be too long for the device",
    };
    at(&liberty.at, words)
}
