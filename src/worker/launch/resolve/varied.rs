//! Works out a case's `vary` and `assume` keys.
//!
//! Both see the sizes and the arguments of the case's first launch.

use super::launch::BoundLaunch;
use super::scope::{Scope, Stage};
use super::{CaseContext, sizing};
use crate::common::model::{Axis, AxisValues, Finding, Space, items};
use crate::worker::values::expression;
use itertools::Itertools;
use kernlit_parser::{Direction, Expr, Varied, VariedValues};

/// What the case's trials can be chosen from.
pub fn survey(context: CaseContext) -> Result<Space, Finding> {
    let (case, launches) = (context.case, BoundLaunch::all(context)?);
    let mut local_sizes = Vec::new();
    for launch in &launches {
        // A local size that is varied itself has no value yet.
        if let Ok(Some(shape)) = scope_of(launch).local_size() {
            local_sizes.extend(shape);
            local_sizes.extend(u64::try_from(items(shape)));
        }
    }
    local_sizes.retain(|&size| size > 1);
    let scope = scope_of(&launches[0]);
    let axes = case.exploration.varied.iter().map(|key| axis(&scope, key));
    let seeded = case.contents(Direction::In).filter(|it| it.follows_trial());
    Ok(Space {
        axes: axes.collect::<Result<_, _>>()?,
        local_sizes: local_sizes.into_iter().sorted().dedup().collect(),
        seeded: seeded.map(|data| data.span).collect(),
        trials: case.exploration.trials.as_ref().map(|count| count.value),
        seed: case.exploration.seed,
    })
}

/// It comes before any size is checked, since it may be there to keep the sizes sensible.
pub fn require_assumed(first: &BoundLaunch) -> Result<(), Finding> {
    let assumptions = &first.context.case.exploration.assumptions;
    if assumptions.is_empty() {
        return Ok(());
    }
    let scope = scope_of(first);
    for assumption in assumptions {
        if expression::evaluate(assumption, &scope)?.real() == 0.0 {
            return Err(Finding::Refused(assumption.span));
        }
    }
    Ok(())
}

fn scope_of<'s, 'a>(launch: &'s BoundLaunch<'a>) -> Scope<'s, 'a> {
    Scope::new(launch, sizing::chosen_group(launch), Stage::Planning)
}

fn axis(scope: &Scope, varied: &Varied) -> Result<Axis, Finding> {
    let number = |expr: &Expr| {
        let value = scope.whole_number(expr, "a varied value")?;
        i64::try_from(value).map_err(|_| {
            let message = format!("a varied value must fit in a `long`, but is {value}");
            Finding::mistake(expr.span, message)
        })
    };
    let values = match &varied.values {
        VariedValues::Range { first, last, step } => {
            let span = first.span.to(last.span);
            let (first, last) = (number(first)?, number(last)?);
            if first > last {
                let message = format!("this range is empty: it goes from {first} to {last}");
                return Err(Finding::mistake(span, message));
            }
            let step = match step {
                Some(step) if number(step)? < 1 => {
                    return Err(Finding::mistake(step.span, "a step is at least 1"));
                }
                Some(step) => number(step)?,
                None => 1,
            };
            AxisValues::Range { first, last, step }
        }
        VariedValues::List(written) => {
            let list: Vec<_> = written.iter().map(number).try_collect()?;
            AxisValues::List(list.into_iter().sorted().dedup().collect())
        }
    };
    let name = varied.name.value.clone();
    Ok(Axis { name, values })
}
