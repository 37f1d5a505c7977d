//! Formulas about the *peers* of the slot `i`: the slots `k` that take part in the same call.
//!
//! The driver decides which items make a sub-group, so the kernel writes that down.

use super::operands;
use super::slots::{Slots, under};
use crate::exercise::{Exercise, Need};
use clc::Scalar;
use itertools::Itertools;
use std::collections::BTreeSet;

pub const CLUSTER_SIZES: [u32; 5] = [1, 2, 4, 8, 16];

/// What an item knows of its sub-group, in the order in which the kernel writes it.
#[derive(Clone, Copy)]
pub enum Fact {
    Id,
    Lane,
    Size,
    LargestSize,
    Count,
}

const FACTS: [(&str, &str); 5] = [
    ("id", "get_sub_group_id()"),
    ("lane", "get_sub_group_local_id()"),
    ("size", "get_sub_group_size()"),
    ("largest", "get_max_sub_group_size()"),
    ("count", "get_num_sub_groups()"),
];

pub struct Peers<'a> {
    pub exercise: &'a mut Exercise,
    pub slots: Slots,
    pub is_sub_group: bool,
    /// Whether only the sub-groups with even ids make the calls.
    skips_sub_groups: bool,
    /// The places in [`FACTS`] of those that the formulas read.
    used: BTreeSet<usize>,
}

impl<'a> Peers<'a> {
    pub fn of_work_group(exercise: &'a mut Exercise, slots: Slots) -> Self {
        Peers {
            exercise,
            slots,
            is_sub_group: false,
            skips_sub_groups: false,
            used: BTreeSet::new(),
        }
    }

    pub fn of_sub_group(exercise: &'a mut Exercise, slots: Slots, skips_sub_groups: bool) -> Self {
        Peers {
            is_sub_group: true,
            skips_sub_groups,
            ..Peers::of_work_group(exercise, slots)
        }
    }

    /// `sub_group` or `work_group`.
    pub fn prefix(&self) -> &'static str {
        if self.is_sub_group {
            "sub_group"
        } else {
            "work_group"
        }
    }

    /// What the item of this `slot` has written down.
    pub fn fact(&mut self, fact: Fact, slot: &str) -> String {
        self.used.insert(fact as usize);
        format!(
            "final({})[{slot}]",
            self.exercise.name(FACTS[fact as usize].0)
        )
    }

    /// The place of a slot within its sub-group or work-group.
    pub fn lane(&mut self, slot: &str) -> String {
        match self.is_sub_group {
            true => self.fact(Fact::Lane, slot),
            false => format!("{slot} % {}", self.exercise.grid.group_size()),
        }
    }

    /// The condition that the lane of `k` stands in this `relation` to that of `i`.
    pub fn lane_is(&mut self, relation: &str) -> String {
        match self.is_sub_group {
            true => format!("{} {relation} {}", self.lane("k"), self.lane("i")),
            false => format!("k {relation} i"),
        }
    }

    /// `function` is one such as `sum`. It gets `term` for each peer that meets the `conditions`,
    /// and `neutral` for the other slots of the turn.
    pub fn fold(
        &mut self,
        function: &str,
        conditions: &[String],
        term: &str,
        neutral: &str,
    ) -> String {
        let mut all = Vec::new();
        if self.is_sub_group {
            all.push(format!(
                "{} == {}",
                self.fact(Fact::Id, "k"),
                self.fact(Fact::Id, "i")
            ));
        }
        all.extend(self.slots.divergent_condition("k"));
        all.extend_from_slice(conditions);
        let size = self.exercise.grid.group_size();
        let range = match self.slots.turn_count() {
            1 => format!("0, {size}"),
            _ => format!("i - i % {size}, i - i % {size} + {size}"),
        };
        match all.is_empty() {
            true => format!("{function}(k, {range}, {term})"),
            false => format!(
                "{function}(k, {range}, {} ? {term} : {neutral})",
                all.join(" && ")
            ),
        }
    }

    /// How many peers meet the `conditions`.
    pub fn count(&mut self, conditions: &[String]) -> String {
        self.fold("sum", conditions, "1", "0")
    }

    /// Adds an input with an element for each slot, whose components repeat the `values`.
    pub fn input(&mut self, stem: &str, scalar: Scalar, width: u32, values: &[i128]) -> String {
        let (ty, count) = (operands::type_name(scalar, width), self.slots.count());
        (self.exercise).input(stem, ty, count, &operands::data(values, count * width))
    }

    /// Needs what it takes for the functions of the core to have this type.
    pub fn takes(&mut self, scalar: Scalar, width: u32) {
        if width > 1 || (scalar.size() < 4 && !scalar.is_float()) {
            (self.exercise).need(Need::Extension("cl_khr_subgroup_extended_types"));
        }
    }

    /// Adds a buffer with an element for each slot, and gives its name. A check must read it.
    pub fn checked_output(&mut self, stem: &str, ty: &str) -> String {
        (self.exercise).output(stem, ty, self.slots.count(), Some("repeat 0"), Some(""))
    }

    /// Checks a condition for each slot that makes the calls.
    pub fn check(&mut self, condition: &str) {
        let mut active = Vec::from_iter(self.slots.condition("i"));
        if self.skips_sub_groups {
            active.push(format!("{} % 2 == 0", self.fact(Fact::Id, "i")));
        }
        match active.is_empty() {
            true => self.check_all(condition),
            false => self.check_all(&format!("!({}) || ({condition})", active.join(" && "))),
        }
    }

    /// The same for a `statement` that works on clusters, which it gives back. It keeps that
    /// from running if a cluster is larger than every sub-group, since that is undefined.
    pub fn checked_in_clusters(&mut self, size: u32, statement: String, condition: &str) -> String {
        if size == 1 {
            self.check(condition);
            return statement;
        }
        let largest = self.fact(Fact::LargestSize, "i");
        self.check(&format!("{largest} < {size} || {condition}"));
        format!("if (get_max_sub_group_size() >= {size}) {statement}")
    }

    /// Checks that the lanes count the items of each sub-group, and the ids count the sub-groups.
    pub fn check_mapping(&mut self) {
        let [id, lane, size, largest, count] = [
            Fact::Id,
            Fact::Lane,
            Fact::Size,
            Fact::LargestSize,
            Fact::Count,
        ]
        .map(|fact| self.fact(fact, "i"));
        let same_lane = self.lane_is("==");
        let (items, twins) = (self.count(&[]), self.count(&[same_lane]));
        let group_size = self.exercise.grid.group_size();
        let first_lanes = self.lane(&format!("i - i % {group_size} + k"));
        self.check_all(&format!(
            "{id} < {count} && {lane} < {size} && {size} <= {largest}"
        ));
        self.check_all(&format!("{items} == {size} && {twins} == 1"));
        self.check_all(&format!(
            "sum(k, 0, {group_size}, {first_lanes} == 0) == {count}"
        ));
    }

    fn check_all(&mut self, condition: &str) {
        let count = self.slots.count();
        (self.exercise).check(&format!("all_of(i, 0, {count}, {condition})"));
    }

    /// Adds the statements that make the calls, after those that write down the facts.
    pub fn write(mut self, mut calls: Vec<String>) {
        let stores = std::mem::take(&mut self.used).into_iter().map(|index| {
            let (stem, code) = FACTS[index];
            format!("{}[i] = {code};", self.checked_output(stem, "uint"))
        });
        let stores = stores.collect_vec();
        if self.skips_sub_groups {
            calls = under("if (get_sub_group_id() % 2 == 0)", &calls);
        }
        self.slots.write(self.exercise, stores, calls);
    }
}
