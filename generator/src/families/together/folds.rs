//! Reductions and scans, of work-groups, sub-groups and clusters.

use super::operands::{self, Types};
use super::peers::{CLUSTER_SIZES, Peers};
use crate::choices::Choices;
use crate::families::calls::numbers::wrapped;
use clc::Scalar;
use itertools::Itertools;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
enum Operator {
    Add,
    Min,
    Max,
    Mul,
    And,
    Or,
    Xor,
    LogicalAnd,
    LogicalOr,
    LogicalXor,
}

use Operator::*;

/// Each with its ingredient. Only the extensions have more than the first three.
const OPERATORS: [(Operator, Option<&str>); 10] = [
    (Add, None),
    (Min, Some("min-max")),
    (Max, Some("min-max")),
    (Mul, Some("mul")),
    (And, Some("bitwise")),
    (Or, Some("bitwise")),
    (Xor, Some("bitwise")),
    (LogicalAnd, Some("logical")),
    (LogicalOr, Some("logical")),
    (LogicalXor, Some("logical")),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    /// All items make the call.
    Uniform,
    NonUniform,
    Clustered,
}

/// Gives the statement that makes the call.
pub fn draw(choices: &mut Choices, peers: &mut Peers, manner: Manner, stems: [&str; 2]) -> String {
    let known = if manner == Manner::Uniform {
        3
    } else {
        OPERATORS.len()
    };
    let (operator, ingredient) = choices.pick("operator", &OPERATORS[..known]);
    peers
        .exercise
        .ingredients
        .extend(ingredient.map(String::from));
    let is_logical = matches!(operator, LogicalAnd | LogicalOr | LogicalXor);
    let types = Types {
        has_narrow: peers.is_sub_group,
        has_floats: matches!(operator, Add | Min | Max | Mul),
    };
    let scalar = match is_logical {
        true => Scalar::Int,
        false => types.draw(choices, peers.exercise),
    };
    if manner == Manner::Uniform {
        peers.takes(scalar, 1);
    }
    let values = values_for(choices, operator, scalar, peers.exercise.grid.group_size());
    let x = peers.input(stems[0], scalar, 1, &values);

    let (mut conditions, mut cluster) = (Vec::new(), 1);
    let call = if manner == Manner::Clustered {
        cluster = choices.pick("cluster", &CLUSTER_SIZES);
        let (own, other) = (peers.lane("i"), peers.lane("k"));
        conditions.push(format!("{other} / {cluster} == {own} / {cluster}"));
        format!("sub_group_clustered_reduce_{operator}({x}[i], {cluster})")
    } else {
        let forms = [
            ("reduce", None),
            ("scan_inclusive", Some("<=")),
            ("scan_exclusive", Some("<")),
        ];
        let (form, relation) = choices.pick("form", &forms);
        conditions.extend(relation.map(|relation| peers.lane_is(relation)));
        peers.exercise.contains_if(relation.is_some(), "scan");
        let infix = if manner == Manner::Uniform {
            ""
        } else {
            "non_uniform_"
        };
        format!("{}_{infix}{form}_{operator}({x}[i])", peers.prefix())
    };
    let out = peers.checked_output(stems[1], scalar.name());
    let result = formula(peers, operator, scalar, &x, &values, &conditions);
    let statement = format!(
        "{out}[i] = {call}{};",
        if is_logical { " != 0" } else { "" }
    );
    peers.checked_in_clusters(
        cluster,
        statement,
        &format!("final({out})[i] == ({result})"),
    )
}

/// Formulas have no fold for products and bits, so those get few values, which can be counted.
fn values_for(choices: &mut Choices, operator: Operator, scalar: Scalar, items: u32) -> Vec<i128> {
    match operator {
        Add => operands::values(choices, scalar, items),
        Min | Max => operands::values(choices, scalar, 1),
        // No group has a factor more than twice, so the product fits any type.
        Mul => {
            let factors = [2, 1, if scalar.is_signed() { -3 } else { 3 }];
            let padded = factors
                .into_iter()
                .pad_using(items.div_ceil(2) as usize, |_| 1);
            padded.collect()
        }
        And | Or | Xor => {
            let some = operands::values(choices, scalar, 1);
            let neutral = if operator == And {
                wrapped(scalar, -1)
            } else {
                0
            };
            vec![
                some[0], neutral, some[1], neutral, neutral, some[2], neutral,
            ]
        }
        LogicalAnd | LogicalOr | LogicalXor => operands::predicates(choices),
    }
}

/// The result for the peers that meet the `conditions`. The buffer `x` holds only the `values`.
fn formula(
    peers: &mut Peers,
    operator: Operator,
    scalar: Scalar,
    x: &str,
    values: &[i128],
    conditions: &[String],
) -> String {
    let (own, ty) = (format!("{x}[k]"), scalar.name());
    let [least, most] = match scalar.is_float() {
        true => ["-inf".into(), "inf".into()],
        false => [scalar.range().start(), scalar.range().end()].map(i128::to_string),
    };
    let mut count = |test: String| peers.count(&[conditions, &[format!("{own} {test}")]].concat());
    let mut for_each_value = |neutral: i128, sign: &str, term: &dyn Fn(i128, String) -> String| {
        let others = values.iter().unique().filter(|value| **value != neutral);
        let terms = others.map(|value| term(*value, count(format!("== {value}"))));
        terms.pad_using(1, |_| neutral.to_string()).join(sign)
    };
    match operator {
        Add => format!("({ty}){}", peers.fold("sum", conditions, &own, "0")),
        Min => peers.fold("min_of", conditions, &own, &most),
        Max => peers.fold("max_of", conditions, &own, &least),
        Mul => for_each_value(1, " * ", &|value, count| format!("pow({value}, {count})")),
        And => {
            let ones = wrapped(scalar, -1);
            for_each_value(ones, " & ", &|value, count| {
                format!("({count} ? {value} : {ones})")
            })
        }
        Or => for_each_value(0, " | ", &|value, count| format!("({count} ? {value} : 0)")),
        Xor => for_each_value(0, " ^ ", &|value, count| {
            format!("({count} % 2 ? {value} : 0)")
        }),
        LogicalAnd => format!("{} == 0", count("== 0".into())),
        LogicalOr => format!("{} > 0", count("!= 0".into())),
        LogicalXor => format!("{} % 2", count("!= 0".into())),
    }
}
