//! Runs one case: all of its launches, and a second time if its poison leaves a doubt.

use super::arguments::NamedMemory;
use super::call::Call;
use super::check::Check;
use super::outcome::Stop;
use super::scope::{Group, Scope};
use super::{Bench, CaseTimes, Change, Outcome, Proposal, Step, SweptSize, memory, sizing};
use crate::common::{model, sys};
use crate::worker::values::compare::Round;
use kernlit_parser::{ArgumentKind, Diagnostic, Direction, Span};
use kernlit_reports::Status;
use std::rc::Rc;
use std::time::Instant;

const UNSTEADY: &str = "two runs give different values. \
    Does the kernel read an output that has no `arg_in`, read out of bounds, or race?";

/// A launch with its local size settled.
struct Sized<'a> {
    call: Call<'a>,
    group: Group,
}

struct Plan<'a> {
    bench: &'a Bench<'a>,
    launches: Vec<Sized<'a>>,
    /// For each named buffer, the launch whose sizes and arguments its expressions see.
    owners: Vec<Sized<'a>>,
}

/// One pass through the launches.
#[derive(Default)]
struct Pass {
    /// For each launch that ran.
    checks: Vec<Vec<Check>>,
    rounded_up: bool,
    warnings: Vec<Diagnostic>,
}

impl Pass {
    fn any(&self, test: impl Fn(&Check) -> bool) -> bool {
        self.checks.iter().flatten().any(test)
    }
}

pub(super) fn run(bench: &Bench, swept: Option<&SweptSize>) -> Outcome {
    let start = Instant::now();
    let mut outcome = match Plan::new(bench, swept).and_then(|plan| plan.settle()) {
        Ok(pass) => verdict(bench, pass),
        Err(stop) => stopped(bench, stop),
    };
    let times = bench.times.get();
    outcome.times = CaseTimes {
        preparing: start
            .elapsed()
            .saturating_sub(times.launching + times.comparing),
        ..times
    };
    outcome
}

impl<'a> Plan<'a> {
    fn new(bench: &'a Bench<'a>, swept: Option<&SweptSize>) -> Result<Self, Stop> {
        let sized = |call: Call<'a>| {
            Ok::<_, Stop>(Sized {
                group: sizing::group(bench, &call, swept)?,
                call,
            })
        };
        let launches = Call::all(bench)?
            .into_iter()
            .map(sized)
            .collect::<Result<Vec<_>, _>>()?;
        let owner = |index: usize| {
            let uses = |it: &&Sized| {
                it.call.slots.iter().any(
                    |slot| matches!(slot.given.kind, ArgumentKind::Named { buffer, .. } if buffer == index),
                )
            };
            sized(
                launches
                    .iter()
                    .find(uses)
                    .unwrap_or(&launches[0])
                    .call
                    .with_sizes_of_case(bench)?,
            )
        };
        let owners = (0..bench.case.buffers.len())
            .map(owner)
            .collect::<Result<_, _>>()?;
        Ok(Plan {
            bench,
            launches,
            owners,
        })
    }

    fn settle(&self) -> Result<Pass, Stop> {
        let first = self.pass(Round::First, &Pass::default())?;
        if !first.any(|check| check.is_in_doubt) {
            return Ok(first);
        }
        (self.bench.announce)(Step::Preparing);
        let mut second = sys::without_stdout(|| self.pass(Round::Second, &first))?;
        let proposals = first
            .checks
            .iter()
            .flatten()
            .zip(second.checks.iter_mut().flatten())
            .filter_map(|(a, b)| a.proposal.as_ref().zip(b.proposal.as_mut()));
        for (before, now) in proposals {
            if before.change != now.change
                && ![&before.change, &now.change]
                    .iter()
                    .any(|it| matches!(it, Change::Refused(_)))
            {
                now.change = Change::Refused(UNSTEADY.into());
            }
        }
        // A kernel that is right only with one of the poisons is not right.
        Ok(
            if !second.any(|check| check.fault.is_some())
                && first.any(|check| check.is_surely_wrong)
            {
                first
            } else {
                second
            },
        )
    }

    fn pass(&self, round: Round, earlier: &Pass) -> Result<Pass, Stop> {
        let bench = self.bench;
        let [scopes, owners] = [&self.launches, &self.owners].map(|all| {
            all.iter()
                .map(|it| Scope::new(bench, &it.call, it.group))
                .collect::<Vec<_>>()
        });
        let mut pass = Pass {
            warnings: check_limits(bench, &scopes, &owners)?,
            rounded_up: scopes.iter().any(Scope::is_rounded_up),
            checks: Vec::new(),
        };
        if bench.options.is_dry {
            return Ok(pass);
        }
        let named: Rc<[NamedMemory]> = owners
            .into_iter()
            .enumerate()
            .map(|(index, owner)| owner.allocate_named(index, round))
            .collect::<Result<_, _>>()?;
        for (number, scope) in scopes.into_iter().enumerate() {
            if number > 0 {
                (bench.announce)(Step::Preparing);
            }
            scope.named.get_or_init(|| named.clone());
            let checks = scope
                .run_and_check(round, earlier.checks.get(number).map_or(&[], Vec::as_slice))?;
            // Later launches would work on bad data, and a crash there would bury this explanation.
            let ends_the_case = |check: &Check| {
                let is_blessed = check
                    .proposal
                    .as_ref()
                    .is_some_and(|it| !matches!(it.change, Change::Refused(_)));
                check.fault.is_some()
                    && !is_blessed
                    && !(check.is_in_doubt && round == Round::First)
            };
            let is_over = checks.iter().any(ends_the_case) && !bench.case.settings.expect_test_fail;
            pass.checks.push(checks);
            if is_over {
                break;
            }
        }
        Ok(pass)
    }
}

/// Skips the case, before anything is allocated, if a launch does not fit the device.
fn check_limits(
    bench: &Bench,
    scopes: &[Scope],
    owners: &[Scope],
) -> Result<Vec<Diagnostic>, Stop> {
    let mut warnings = Vec::new();
    let mut note_guards = |bytes: u128, span: Span| {
        if memory::wants_guards(bench) && !memory::has_guards(bench, bytes) {
            warnings.push(Diagnostic::new(
                span,
                "this buffer is so near the largest allocation that it has no guards",
            ));
        }
    };
    let mut named_bytes = 0;
    for (owner, buffer) in owners.iter().zip(&bench.case.buffers) {
        let bytes = owner.named_extent(buffer)?.bytes();
        note_guards(bytes, buffer.name.span);
        named_bytes += bytes;
    }
    for scope in scopes {
        let (call, kernel) = (scope.call, &scope.call.kernel);
        if let Some(local) = scope.range()?.local.filter(|_| !call.is_forced) {
            call.device_limits.check(local)?;
        }
        model::check_total_memory(bench.facts, named_bytes + scope.device_bytes()?)?;
        for slot in call.slots.iter().filter(|slot| {
            matches!(slot.given.kind, ArgumentKind::Buffer { .. })
                && !super::arguments::is_null(slot.given)
        }) {
            note_guards(
                scope.extent(slot.parameter.index, slot.given.span)?.bytes(),
                slot.given.span,
            );
        }
        scope
            .set_local_arguments(&kernel.object, kernel.limits.own_local_memory)
            .map_err(|stop| match stop {
                // Drivers abort rather than refuse this, so the refusal is made here.
                Stop::Skip(reason)
                    if call.is_forced && sizing::depends_on_local_size(bench, call) =>
                {
                    Stop::failure(
                        call.launch.span,
                        format!("at the local size given for the run, {reason}"),
                    )
                }
                stop => stop,
            })?;
    }
    Ok(warnings)
}

fn stopped(bench: &Bench, stop: Stop) -> Outcome {
    let mut outcome = bench.loaded.outcome(stop);
    if bench.options.bless && outcome.status == Status::Fail {
        let expected = bench.case.contents(Direction::Out);
        outcome.proposals = expected
            .filter_map(|contents| {
                Proposal::new(contents, || Change::Refused(outcome.message.clone()))
            })
            .collect();
    }
    outcome
}

fn verdict(bench: &Bench, pass: Pass) -> Outcome {
    let Pass {
        checks,
        rounded_up,
        mut warnings,
    } = pass;
    let (loaded, case) = (bench.loaded, bench.case);
    let mut checks: Vec<Check> = checks.into_iter().flatten().collect();
    if !checks.is_empty()
        && checks.iter().all(|check| check.checks_nothing)
        && case.settings.expect_stdout.is_empty()
    {
        warnings.push(Diagnostic::new(
            case.span,
            "this case checks nothing: any value matches its `arg_out`",
        ));
    }
    let mut outcome = Outcome {
        rounded_up,
        warnings: warnings
            .iter()
            .map(|warning| warning.one_line(&loaded.test.name, &loaded.parsed.source))
            .collect(),
        proposals: checks
            .iter_mut()
            .filter_map(|check| check.proposal.take())
            .collect(),
        ..Outcome::pass()
    };
    if case.settings.expect_test_fail && !checks.iter().any(|check| check.is_pending) {
        if let Some(matching) = checks.iter().find(|check| check.fault.is_none()) {
            (outcome.status, outcome.line) = (Status::Fail, loaded.line(matching.span));
            outcome.message =
                "this `arg_out` matches, but `expect_test_fail` says that each must differ".into();
        }
        return outcome;
    }
    for Check { span, fault, .. } in checks {
        let Some(fault) = fault else { continue };
        if outcome.status == Status::Pass {
            (
                outcome.status,
                outcome.line,
                outcome.message,
                outcome.detail,
            ) = (Status::Fail, loaded.line(span), fault.message, fault.detail);
        } else {
            outcome.add_detail(&format!(
                "{}:{}: {}\n{}",
                loaded.test.name,
                loaded.line(span),
                fault.message,
                fault.detail
            ));
        }
        outcome.mismatches.extend(fault.map);
    }
    outcome
}
