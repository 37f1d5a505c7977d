//! Fills an array with `random` data as one trial has it: with its seed, its edges, and whatever
//! shrinking or probing has put in place of it.

use super::edges::{EdgeChoice, EdgeMixer};
use super::random::Random;
use super::{DataSite, levels};
use crate::common::digest::mix;
use crate::common::model::{Component, Draw, MAX_EXCEPTIONS, RandomInput, SimplifiedInput};
use crate::worker::values::array::{Array, Bits};
use crate::worker::values::expression::{self, Names, Value};
use kernlit_parser::{Contents, Data, Diagnostic, Edges, Scalar, Span};

/// One `random`, with its expressions worked out.
pub struct Drawn<'a> {
    span: Span,
    site: &'a DataSite<'a>,
    random: Random,
    range: Option<[Value; 2]>,
    edges: Option<EdgeChoice>,
    simplified: Option<&'a SimplifiedInput>,
    /// The [`Draw::Level`] that all components have, if they have one.
    level: Option<u8>,
}

impl<'a> Drawn<'a> {
    /// `None` unless the data is `random`.
    pub fn new<N: Names>(
        contents: &Contents,
        site: &'a DataSite,
        names: &N,
    ) -> Result<Option<Self>, N::Error> {
        let (span, Data::Random { seed, range, edges }) = (contents.span, &contents.data) else {
            return Ok(None);
        };
        let (mut own_seed, trial_seed) = match seed {
            Some(seed) => match expression::evaluate(seed, names)? {
                Value::Integer(seed) => (seed as u64, 0),
                Value::Real(_) => {
                    return Err(Diagnostic::new(span, "a seed is a whole number").into());
                }
            },
            // Inverting keeps this seed apart from the small ones that people write. A trial's seed
            // of 0 leaves it as it is.
            None => (!site.stream ^ mix(site.trial_seed), site.trial_seed),
        };
        let mut level = None;
        if let Some(redrawn) = site.redrawn.filter(|other| other.inputs.contains(&span)) {
            match redrawn.draw {
                Draw::Seed(seed) => own_seed ^= mix(seed),
                Draw::Level(chosen) => level = Some(chosen),
            }
        }
        let range = match range.as_deref() {
            Some([low, high]) => Some([
                expression::evaluate(low, names)?,
                expression::evaluate(high, names)?,
            ]),
            None => None,
        };
        let random = Random::new(own_seed, range, &site.layout)
            .map_err(|problem| Diagnostic::new(span, problem.to_string()))?;
        let choice = |edges: Edges| EdgeChoice {
            edges,
            has_range: range.is_some(),
            trial_seed,
            own_seed,
        };
        Ok(Some(Drawn {
            span,
            site,
            random,
            range,
            edges: edges.map(choice),
            simplified: site.simplified.iter().find(|input| input.span == span),
            level,
        }))
    }

    pub fn fill(&self, array: &mut Array) {
        if let Some(level) = self.level {
            array.fill(|_, scalar| levels::bits(self.random.spread(scalar), scalar, level));
            return;
        }
        if self.edges.is_some() || self.simplified.is_some() {
            array.fill(self.bits_at());
            return;
        }
        // Inlined, the generator is compiled for each scalar type and has no branches on the type.
        array.fill(
            #[inline(always)]
            |index, scalar| self.random.bits(index, scalar),
        );
    }

    /// What gives the component with some index and type.
    fn bits_at(&self) -> impl Fn(usize, Scalar) -> u64 + Sync {
        let mixer = |choice| EdgeMixer::new(&self.random, choice, &self.site.layout);
        let mixer = self.edges.as_ref().map(mixer);
        move |index, scalar| match (self.simpler_value(index), &mixer) {
            (Some(value), _) => value.bits(scalar),
            (None, Some(mixer)) => mixer.bits(index, scalar),
            (None, None) => self.random.bits(index, scalar),
        }
    }

    /// `None` if the component keeps its random value.
    fn simpler_value(&self, index: usize) -> Option<Value> {
        let simplified = self.simplified?;
        if simplified.kept.iter().any(|range| range.contains(&index)) {
            return None;
        }
        let exception = simplified.exceptions.iter().find(|it| it.index == index);
        Some(exception.map_or(simplified.rest, |known| known.value))
    }

    /// What shrinking needs to know of it.
    pub fn describe(&self) -> RandomInput {
        let (layout, bits_at) = (&self.site.layout, self.bits_at());
        let component_count = self.site.length * layout.width();
        let all = 0..component_count;
        let kept = self.simplified.map(|input| input.kept.as_slice());
        let indices = kept.unwrap_or(std::slice::from_ref(&all)).iter().cloned();
        let mut drawn = Vec::new();
        for index in indices.flatten().take(MAX_EXCEPTIONS) {
            let scalar = layout.scalar(index);
            let bits = bits_at(index, scalar);
            let value = shortest(Bits { scalar, bits });
            drawn.push(Component { index, value });
        }
        RandomInput {
            span: self.span,
            scalars: layout.scalars().collect(),
            component_count,
            is_shared: false,
            range: self.range,
            has_edges: self.edges.is_some(),
            drawn,
        }
    }
}

/// The number with the fewest digits that gives these bits: 0.1, and not the float's 0.10000000149.
fn shortest(component: Bits) -> Value {
    let Bits { scalar, bits } = component;
    match component.to_string().parse() {
        Ok(short) if scalar.is_float() && scalar.bits_of_real(short) == bits => Value::Real(short),
        _ => Value::of_bits(scalar, bits),
    }
}
