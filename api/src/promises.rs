//! Reads a crate's promises from rustdoc's JSON, and compares them with those of a release.
//!
//! Whatever may be added but not taken away, such as `const`, is a promise of its own. So the rule
//! is always the same: every released line must still be there.

use crate::signature;
use anyhow::{Context, Result, ensure};
use public_api::PublicItem;
use rustdoc_types::{Attribute, Crate, Id, Item, ItemEnum, StructKind, VariantKind};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Traits that the compiler implements, and that stable Rust cannot name.
const UNSTABLE_TRAITS: [&str; 3] = ["Freeze", "StructuralPartialEq", "UnsafeUnpin"];

/// Whether a crate's exhaustive structs and enums may gain fields and variants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    Allowed,
    Forbidden,
}

/// What one crate offers.
#[derive(Default)]
pub struct Api {
    promises: BTreeSet<String>,
    /// Each struct and enum without `#[non_exhaustive]`, with its declaration at each public path.
    exhaustive_types: BTreeMap<Id, Vec<String>>,
}

impl Api {
    /// Reads the file that rustdoc wrote for a crate.
    pub fn read(json: &Path, growth: Growth) -> Result<Self> {
        let krate = read_crate(json)?;
        let items = public_api::Builder::from_rustdoc_json(json)
            .omit_blanket_impls(true)
            .build()?;
        let mut api = Api::default();
        for public in items.items() {
            let item = &krate.index[&public.id()];
            if is_promise(&krate, public, item) {
                api.add(&krate, public, item, growth);
            }
        }
        Ok(api)
    }

    fn add(&mut self, krate: &Crate, public: &PublicItem, item: &Item, growth: Growth) {
        let mut line = signature::of(public);
        let is_exhaustive = !item.attrs.contains(&Attribute::NonExhaustive);
        match &item.inner {
            ItemEnum::Function(function) if function.header.is_const => {
                self.promises.insert(line.replacen("const ", "", 1));
            }
            ItemEnum::Struct(_) | ItemEnum::Enum(_) if is_exhaustive => {
                let declarations = self.exhaustive_types.entry(item.id).or_default();
                declarations.push(line.clone());
            }
            ItemEnum::Struct(_) | ItemEnum::Enum(_) => {
                let plain = line.replacen("#[non_exhaustive] ", "", 1);
                self.promises.insert(plain);
            }
            ItemEnum::Use(import) => {
                if let Some(target) = import.id.and_then(|id| krate.paths.get(&id))
                    && let [home, .., name] = &target.path[..]
                {
                    line += &format!(" = {home}::{name}");
                }
            }
            _ => {}
        }
        if is_exhaustive
            && growth == Growth::Forbidden
            && let Some(members) = all_members(krate, item)
        {
            let promise = format!("{line} is exhaustive: {{ {} }}", members.join(", "));
            self.promises.insert(promise);
        }
        self.promises.insert(line);
    }

    /// The promises, one a line.
    pub fn listing(&self) -> String {
        let lines = self.promises.iter().map(|line| format!("{line}\n"));
        lines.collect()
    }

    /// A sentence for each way in which this API breaks the listing of a release.
    pub fn breaches(&self, released: &str) -> Vec<String> {
        let released: BTreeSet<&str> = released.lines().collect();
        let mut breaches = Vec::new();
        for &promise in &released {
            if !self.promises.contains(promise) {
                breaches.push(format!("this was released, but no longer holds: {promise}"));
            }
        }
        for declarations in self.exhaustive_types.values() {
            if !declarations.iter().any(|it| released.contains(it.as_str())) {
                let new = &declarations[0];
                breaches.push(format!("this is new, and needs #[non_exhaustive]: {new}"));
            }
        }
        breaches
    }
}

fn read_crate(json: &Path) -> Result<Crate> {
    let text = fs::read(json).with_context(|| format!("cannot read {}", json.display()))?;
    let document: serde_json::Value = serde_json::from_slice(&text)?;
    let (found, known) = (&document["format_version"], rustdoc_types::FORMAT_VERSION);
    ensure!(
        *found == known,
        "this toolchain's rustdoc writes format {found}, but the check reads format {known}; \
         change the versions of public-api and rustdoc-types in api/Cargo.toml"
    );
    Ok(serde_json::from_value(document)?)
}

/// Leaves out what no user can rely on, and the methods of a trait's impl, which the trait fixes.
fn is_promise(krate: &Crate, public: &PublicItem, item: &Item) -> bool {
    match &item.inner {
        ItemEnum::Impl(block) => {
            let is_unstable = |path: &rustdoc_types::Path| UNSTABLE_TRAITS.contains(&&*path.path);
            !block.is_negative && !block.trait_.as_ref().is_some_and(is_unstable)
        }
        ItemEnum::Function(_) => {
            let parent = public.parent_id().and_then(|id| krate.index.get(&id));
            let parent = parent.map(|parent| &parent.inner);
            !matches!(parent, Some(ItemEnum::Impl(block)) if block.trait_.is_some())
        }
        _ => true,
    }
}

/// The fields or variants that a user's pattern may list in full, if none of them is private.
/// Variants keep their order, since comparisons and casts follow it.
fn all_members(krate: &Crate, item: &Item) -> Option<Vec<String>> {
    let names = |ids: &[Id]| -> Vec<String> {
        let names = ids.iter().filter_map(|id| krate.index[id].name.clone());
        names.collect()
    };
    let fields = match &item.inner {
        ItemEnum::Enum(it) if !it.has_stripped_variants => return Some(names(&it.variants)),
        ItemEnum::Struct(it) => match &it.kind {
            StructKind::Unit => Vec::new(),
            StructKind::Tuple(fields) => fields.iter().copied().collect::<Option<_>>()?,
            StructKind::Plain {
                fields,
                has_stripped_fields: false,
            } => fields.clone(),
            StructKind::Plain { .. } => return None,
        },
        // The line of any other variant gives its fields already.
        ItemEnum::Variant(it) => match &it.kind {
            VariantKind::Struct {
                fields,
                has_stripped_fields: false,
            } => fields.clone(),
            _ => return None,
        },
        _ => return None,
    };
    let mut fields = names(&fields);
    fields.sort();
    Some(fields)
}
