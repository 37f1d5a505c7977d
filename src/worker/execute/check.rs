//! One launch from its expectations to their verdicts.

use super::arguments::{Extent, is_null};
use super::launch::Memories;
use super::outcome::Stop;
use super::proposal::Proposal;
use super::reference::reference_of;
use super::scope::Scope;
use super::signature::Slot;
use crate::worker::values::compare::{
    self, Expectation, Explanation, ImageView, Poison, Round, Subject, Suspects,
};
use crate::worker::values::data::{self, Array};
use kernlit_parser::{Argument, ArgumentKind, Contents, Data, Direction, Span};
use std::sync::Arc;
use std::time::Instant;

/// The verdict on one `arg_out`.
pub struct Check {
    pub span: Span,
    /// `None` if the output is as expected.
    pub fault: Option<Explanation>,
    /// Whether something is wrong that other poison could not put right.
    pub is_surely_wrong: bool,
    pub is_in_doubt: bool,
    pub is_pending: bool,
    pub checks_nothing: bool,
    pub suspects: Suspects,
    pub proposal: Option<Proposal>,
}

/// An `arg_out` on its way through a launch.
struct Output<'a> {
    slot: &'a Slot<'a>,
    argument: &'a Argument,
    contents: &'a Contents,
    extent: Extent,
    /// `None` until its author supplies or blesses one.
    expectation: Option<Expectation>,
    poison: Option<Poison>,
    /// Whether an element could still hold its poison and yet match.
    poison_may_match: bool,
}

impl<'a> Scope<'a> {
    /// `earlier` are the checks of this launch in the first round, if this is the second.
    pub fn run_and_check(&self, round: Round, earlier: &[Check]) -> Result<Vec<Check>, Stop> {
        let mut outputs = self.outputs(round)?;
        let memories = self.memories(&mut outputs, round)?;
        let _samplers = self.set_arguments(&self.call.kernel, &memories)?;
        self.inputs.iter().for_each(|input| input.forget());
        let is_checked = |slot: &Slot| slot.output.and_then(Argument::contents).is_some();
        let mut contents = self.launch(&self.call.kernel, &memories, is_checked)?;
        drop(memories);

        let start = Instant::now();
        let check = |(number, output): (usize, Output)| {
            let actual = Array {
                layout: output.extent.layout.clone(),
                bytes: std::mem::take(&mut contents[output.slot.parameter.index]),
            };
            self.check(
                &output,
                &actual,
                earlier.get(number).map(|check| &check.suspects),
            )
        };
        let checks = outputs.into_iter().enumerate().map(check).collect();
        self.bench.times.update(|times| super::CaseTimes {
            comparing: times.comparing + start.elapsed(),
            ..times
        });
        Ok(checks)
    }

    fn outputs(&self, round: Round) -> Result<Vec<Output<'a>>, Stop> {
        let mut from_references: Vec<Option<Array>> = vec![None; self.call.slots.len()];
        let mut outputs = Vec::new();
        for (index, slot) in self.call.slots.iter().enumerate() {
            let Some((argument, contents)) = slot
                .output
                .and_then(|output| Some((output, output.contents()?)))
            else {
                continue;
            };
            if let Some(name) = reference_of(slot).filter(|_| from_references[index].is_none()) {
                for (known, new) in from_references
                    .iter_mut()
                    .zip(self.run_reference(name, round)?)
                {
                    *known = new.or(known.take());
                }
                (self.bench.announce)(super::Step::Preparing);
            }
            let extent = self.extent_of(argument)?;
            let array = match &contents.data {
                Data::Pending => None,
                Data::Reference(_) => from_references[index].take().map(Arc::new),
                Data::Unchanged => Some(self.before_launch(slot, contents, &extent)?),
                Data::File(path) if self.bench.options.bless => data::read_file(
                    &self.bench.loaded.test.folder().join(path),
                    extent.layout.clone(),
                    extent.length(),
                )
                .ok()
                .map(Arc::new),
                _ => Some(self.expand(contents, &extent, index)?.into()),
            };
            let expectation = array.map(|array| Expectation::new(array, contents));
            outputs.push(Output {
                slot,
                argument,
                contents,
                extent,
                expectation,
                poison: None,
                poison_may_match: true,
            });
        }
        Ok(outputs)
    }

    fn before_launch(
        &self,
        slot: &Slot,
        contents: &Contents,
        extent: &Extent,
    ) -> Result<Arc<Array>, Stop> {
        if slot.given.direction == Direction::Out
            && !matches!(slot.given.kind, ArgumentKind::Named { .. })
        {
            return Err(Stop::mistake(
                contents.span,
                format!("`unchanged` needs an `arg_in` for {}", slot.parameter),
            ));
        }
        let input = self.input(slot.parameter.index, contents.span)?;
        Ok(if input.layout.ty == extent.layout.ty {
            input
        } else {
            Array {
                layout: extent.layout.clone(),
                bytes: input.bytes.clone(),
            }
            .into()
        })
    }

    fn memories(&self, outputs: &mut [Output], round: Round) -> Result<Memories, Stop> {
        let memory = |slot: &Slot| {
            let (index, given) = (slot.parameter.index, slot.given);
            let output = outputs
                .iter_mut()
                .find(|output| output.slot.parameter.index == index);
            Ok(match (&given.kind, output) {
                (ArgumentKind::Named { buffer, .. }, output) => {
                    let named = self.named(*buffer, given.span)?;
                    named.is_used.set(true);
                    output
                        .into_iter()
                        .for_each(|output| output.poison = named.poison);
                    Some(named.memory.clone())
                }
                (_, Some(output)) if given.direction == Direction::Out => {
                    let expectation = output.expectation.as_ref();
                    let poison = Poison {
                        round,
                        is_tailored: expectation.is_some_and(|it| !it.unordered),
                    };
                    let poisoned = poison.fill(
                        output.extent.layout.clone(),
                        output.extent.length(),
                        expectation,
                    );
                    (output.poison, output.poison_may_match) = (Some(poison), poisoned.may_match);
                    Some(self.upload(slot, &poisoned.array.bytes, round)?)
                }
                (ArgumentKind::Buffer { .. } | ArgumentKind::Image { .. }, _)
                    if !is_null(given) =>
                {
                    Some(self.upload(slot, &self.input(index, given.span)?.bytes, round)?)
                }
                _ => None,
            })
        };
        self.call.slots.iter().map(memory).collect()
    }

    fn check(&self, output: &Output, actual: &Array, earlier: Option<&Suspects>) -> Check {
        let expectation = output.expectation.as_ref();
        let compared = |suspects: &Suspects| {
            expectation.map(|expectation| compare::compare(expectation, actual, suspects))
        };
        let mut suspects = Suspects::default();
        let mut comparison = compared(&suspects);
        let is_surely_wrong = comparison.as_ref().is_none_or(|it| it.wrong > 0);
        if let Some(poison) = output
            .poison
            .filter(|_| output.poison_may_match || is_surely_wrong)
        {
            suspects = Suspects::find(actual, poison, expectation, earlier);
            if suspects.first().is_some() {
                comparison = compared(&suspects);
            }
        }

        let (title, name) = (
            output.slot.parameter.to_string(),
            output.slot.parameter.short_name(),
        );
        let image = if let ArgumentKind::Image { spec, .. } = &output.argument.kind {
            Some(ImageView {
                spec,
                extent: output.extent.along,
            })
        } else {
            None
        };
        let subject = Subject {
            title: &title,
            name: &name,
            image,
            actual,
        };
        let fault = match expectation.zip(comparison.as_ref()) {
            Some((expectation, comparison)) => {
                (comparison.wrong > 0).then(|| comparison.explain(expectation, &subject))
            }
            None => Some(subject.explain_pending(&suspects)),
        };
        let is_blessing = self.bench.options.bless && !self.bench.case.settings.expect_test_fail;
        let proposal = is_blessing
            .then(|| {
                self.propose(
                    output.contents,
                    expectation,
                    &subject,
                    fault.is_some(),
                    &suspects,
                )
            })
            .flatten();
        Check {
            span: output.argument.span,
            is_surely_wrong,
            // What is to be blessed must come out the same with other poison and guards.
            is_in_doubt: comparison.is_some_and(|it| it.is_in_doubt)
                || (proposal.is_some() && fault.is_some()),
            is_pending: expectation.is_none(),
            checks_nothing: expectation.is_some_and(Expectation::checks_nothing),
            proposal,
            suspects,
            fault,
        }
    }
}
