//! Finds the function that a call means, and carries out the built-in ones that touch memory.

use super::access::Location;
use super::column::{Column, Value, knobs_of, lane, real, reinterpreted, wrapped};
use super::{Flow, Halt, Stage, Unsupported};
use crate::layout::Layout;
use clc::Scalar;
use clc::tree::BinaryOperator::*;
use clc::tree::{CallSite, Expr, Function};
use clc::types::Type;

/// A call of a built-in function.
pub struct Call<'a> {
    pub name: &'a str,
    pub at: usize,
    pub types: &'a [Type],
    pub given: Vec<Value>,
}

impl Call<'_> {
    pub fn scalar(&self, argument: usize) -> Option<&Column> {
        self.given.get(argument)?.first()
    }
}

impl<'a> Stage<'a> {
    pub(super) fn call(&mut self, site: &'a CallSite, arguments: &'a [Expr]) -> Flow<Value> {
        let given: Flow<Vec<Value>> = arguments.iter().map(|one| self.value(one)).collect();
        let call = Call {
            name: &site.name,
            at: site.at,
            types: &site.arguments,
            given: given?,
        };
        if let Some(function) = self.function_for(site, &call.given) {
            return self.call_function(function, call.given);
        }
        let known = (self.about_groups(&call))
            .or_else(|| self.conversion(&call))
            .or_else(|| self.vector_access(&call))
            .or_else(|| self.atomic(&call))
            .or_else(|| self.image_function(&call))
            .or_else(|| self.math(&call));
        match known {
            Some(value) => Ok(value),
            None if call.types.iter().any(Type::has_origin) && !call.name.contains("print") => {
                Err(Halt::Unsupported(Unsupported::Function(call.name.into())))
            }
            // Its first argument will do for the result, since the device works out the real one.
            None => {
                let from = knobs_of(&call.given.concat());
                self.steer(from);
                let first = call.given.into_iter().next().unwrap_or_default();
                Ok(first.into_iter().map(|column| column.with(from)).collect())
            }
        }
    }

    fn function_for(&self, site: &CallSite, given: &[Value]) -> Option<&'a Function> {
        let (unit, layouts) = (self.subject.unit, &self.subject.layouts);
        let misfits = |function: &&Function| {
            let pairs = function.signature.parameters.iter().zip(given);
            let misfit = |(&id, value): (_, &Value)| {
                let parts = &layouts.of(&unit.variable(id).ty).parts;
                let is_other_type = parts
                    .first()
                    .is_some_and(|part| part.scalar != value[0].scalar);
                2 * usize::from(parts.len() != value.len()) + usize::from(is_other_type)
            };
            pairs.map(misfit).sum::<usize>()
        };
        let named = self.subject.functions.get(&*site.name)?.iter().copied();
        let fitting = named.filter(|own| !own.is_overloadable || unit.may_take(own, site, true));
        fitting.min_by_key(misfits)
    }

    fn conversion(&mut self, call: &Call) -> Option<Value> {
        let rest = (call.name.strip_prefix("convert_")).or(call.name.strip_prefix("as_"))?;
        let layout = self
            .subject
            .layouts
            .of(&Type::built_in(rest.split('_').next()?)?);
        let (value, to) = (call.given.first()?, layout.parts[0].scalar);
        let size = value[0].scalar.size() as i64;
        if call.name.starts_with("as_") {
            self.work += 4 * (self.count * value.len().max(layout.parts.len())) as u64;
            let placed = || (0..).map(|at| at * size).zip(value);
            let parts = layout.parts.iter();
            return Some(
                parts
                    .map(|part| reinterpreted(placed(), part.offset, to))
                    .collect(),
            );
        } else if to.is_float() {
            return Some(self.fitted(value, &layout));
        }
        let round = match rest.rsplit('_').next() {
            Some("rte") => f64::round_ties_even,
            Some("rtp") => f64::ceil,
            Some("rtn") => f64::floor,
            _ => f64::trunc,
        };
        let (low, high) = to.range().into_inner();
        let (saturates, is_float) = (rest.contains("_sat"), value[0].scalar.is_float());
        let convert = |cell| {
            let whole = if is_float {
                round(real(cell)) as i64
            } else {
                cell
            };
            wrapped(
                to,
                if saturates {
                    i128::from(whole).clamp(low, high) as i64
                } else {
                    whole
                },
            )
        };
        self.spend(&value[0], 3 * value.len() as u64);
        Some(value.iter().map(|column| column.map(to, convert)).collect())
    }

    /// `vload` and `vstore` in all of their forms.
    fn vector_access(&mut self, call: &Call) -> Option<Value> {
        let rest = (call.name.strip_prefix("vload")).or(call.name.strip_prefix("vstore"))?;
        let digits = rest.trim_matches(|c: char| !c.is_ascii_digit());
        let lanes = digits
            .parse()
            .ok()
            .filter(|lanes| Scalar::WIDTHS.contains(lanes))
            .unwrap_or(1);
        let is_half = rest.contains("_half");
        let scalar = if is_half {
            Scalar::Half
        } else {
            call.types.last()?.target()?.scalar()?
        };
        let aligned_lanes = if rest.starts_with('a') {
            lanes.next_power_of_two()
        } else {
            1
        };
        let layout = Layout::row(scalar, lanes, scalar.size() * aligned_lanes);
        let last = call.given.len().checked_sub(2)?;
        let address = self.advance(call.scalar(last + 1)?, call.scalar(last)?, layout.size);
        let place = Location::new(address, layout.into(), call.at);
        if last > 0 {
            return Some(self.assign(&place, &call.given[0], &Type::plain()));
        }
        let (value, to) = (
            self.load(&place),
            if is_half { Scalar::Float } else { scalar },
        );
        Some(value.iter().map(|column| column.converted(to)).collect())
    }

    /// The work-items take their turns.
    fn atomic(&mut self, call: &Call) -> Option<Value> {
        let rest = (call.name.strip_prefix("atomic_")).or(call.name.strip_prefix("atom_"))?;
        let operation = rest
            .trim_start_matches("fetch_")
            .trim_end_matches("_explicit");
        let mut place = self.place_of(call.scalar(0)?.clone(), call.types[0].target()?, call.at);
        place.is_atomic = true;
        let scalar = place.layout.parts.first()?.scalar;
        let one = Column::same(Scalar::Int, 1);
        let [mut first, second] =
            [1, 2].map(|at| call.scalar(at).unwrap_or(&one).converted(scalar));
        let mut expected = None;
        if operation.starts_with("compare_exchange") {
            let own = self.place_of(call.scalar(1)?.clone(), call.types[1].target()?, call.at);
            first = self.load(&own).first()?.converted(scalar);
            expected = Some(own);
        }
        let (all, mut olds) = (self.active.clone(), Column::same(scalar, 0));
        for &item in all.iter() {
            self.active = [item].into();
            let own = |column: &Column| Column::same(scalar, column.at(item)).with(column.from);
            let is_first_value = matches!(operation, "init" | "store");
            let old = if is_first_value {
                own(&first)
            } else {
                own(&self.load(&place)[0])
            };
            let (first, second) = (own(&first), own(&second));
            let holds = |operator| old.operate(operator, &first).at(0) != 0;
            let new = match operation {
                "add" | "inc" => old.operate(Add, &first),
                "sub" | "dec" => old.operate(Subtract, &first),
                "and" => old.operate(BitAnd, &first),
                "or" => old.operate(BitOr, &first),
                "xor" => old.operate(BitXor, &first),
                "cmpxchg" | "compare_exchange_strong" | "compare_exchange_weak" if holds(Equal) => {
                    second
                }
                "flag_test_and_set" => Column::same(scalar, 1),
                "flag_clear" => Column::same(scalar, 0),
                "min" if holds(Greater) => first,
                "max" if holds(Less) => first,
                "xchg" | "exchange" => first,
                _ => old.clone(),
            };
            self.store(&place, vec![new]);
            olds.blend(&old, &[item], self.count);
            self.work += 500;
        }
        self.active = all;
        self.notes.uses.atomic |= olds.from;
        if let Some(expected) = expected {
            self.assign(&expected, std::slice::from_ref(&olds), &Type::plain());
            return Some(vec![olds.operate(Equal, &first)]);
        }
        Some(vec![olds])
    }

    /// Takes the components of the first or the second value, as those of the third say.
    pub(super) fn select(&mut self, given: &[Value; 3]) -> Value {
        let lanes = given.iter().map(Vec::len).max().unwrap_or(1);
        let choose = |at| {
            let [otherwise, then, choice] = given.each_ref().map(|value| lane(value, at));
            let scalar = match otherwise.scalar == then.scalar {
                true => then.scalar,
                false => otherwise.scalar.common(then.scalar),
            };
            let is_taken = |cell: i64| {
                if given[2].len() > 1 {
                    cell < 0
                } else {
                    cell != 0
                }
            };
            let mask = choice.map(Scalar::Long, |cell| -i64::from(is_taken(cell)));
            let kept = mask.zip(&otherwise.converted(scalar), scalar, |mask, cell| {
                !mask & cell
            });
            let taken = mask.zip(&then.converted(scalar), scalar, |mask, cell| mask & cell);
            self.spend(&mask, 4);
            kept.zip(&taken, scalar, |kept, taken| kept | taken)
        };
        (0..lanes).map(choose).collect()
    }
}
