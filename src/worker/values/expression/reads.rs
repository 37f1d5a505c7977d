//! Compiles a read of one component: `x[k]`, `in[x, y, c]` or `b[i].q[1]`.
//!
//! Every index is checked by itself, so one that is too large never reaches into the next row or
//! the next field.

use super::compiler::Compiler;
use super::term::{Code, Frame, integer, mixed, real};
use super::unsigned::Typed;
use super::{Held, Names, Readable, Value, nan};
use crate::worker::values::array::Bits;
use itertools::Itertools;
use kernlit_parser::{
    Declared, Diagnostic, Expr, IntegerType, Member, Moment, Read, Scalar, Span, Step, Type,
};

/// One index, and what it does to the number of the component.
pub(super) struct Index<'a> {
    pub index: &'a Expr,
    /// How many values it may have.
    pub length: usize,
    pub stride: usize,
    /// Ends the sentence that says why an index is out of range.
    limit: String,
}

/// The way to a component.
pub(super) struct Route<'a> {
    /// The component at which all indices are zero.
    pub first: usize,
    pub axes: Vec<Index<'a>>,
    /// The types that the component may have.
    scalars: Vec<Scalar>,
}

impl<'a, N: Names> Compiler<'a, N> {
    pub fn read(&mut self, read: &'a Read, span: Span) -> Result<Typed, N::Error> {
        let readable = self.names.readable(read, span)?;
        let route = route(read, &readable, span)?;
        let locate = self.locate(route.first, route.axes, span)?;
        let fetch: Code<Bits> = match (&mut self.watched, &readable.held) {
            (Some(watched), _) => {
                watched.reads_inputs |= read.moment == Moment::Before;
                watched.fetch(spelling(read), &readable, locate)
            }
            (None, Held::Now(array)) => {
                if read.moment == Moment::Before {
                    self.bindings.arrays.insert(&read.name, array.clone());
                }
                let array = array.clone();
                return Ok(as_term(&route.scalars, move |frame| {
                    array.get(locate(frame))
                }));
            }
            (None, Held::Later(_)) => {
                let message = "only `check` and `until` can read what a launch leaves";
                return Err(Diagnostic::new(span, message).into());
            }
        };
        Ok(as_term(&route.scalars, fetch))
    }

    /// The code that gives the number of the component. After a fault, that is still in range.
    fn locate(
        &mut self,
        first: usize,
        axes: Vec<Index<'a>>,
        span: Span,
    ) -> Result<Code<usize>, N::Error> {
        let mut code: Option<Code<usize>> = None;
        for axis in axes {
            let index = self.term(axis.index)?.into_whole(axis.index.span);
            let (length, stride, limit) = (axis.length, axis.stride, axis.limit);
            let offset = move |frame: &mut Frame| match index(frame) {
                at if (0..length as i128).contains(&at) => at as usize * stride,
                at => frame.fail(span, format!("index {at} is out of range: {limit}")),
            };
            code = Some(match code {
                Some(outer) => Box::new(move |frame| outer(frame) + offset(frame)),
                None => Box::new(move |frame| first + offset(frame)),
            });
        }
        Ok(code.unwrap_or_else(|| Box::new(move |_| first)))
    }
}

pub(super) fn route<'a>(
    read: &'a Read,
    readable: &Readable,
    span: Span,
) -> Result<Route<'a>, Diagnostic> {
    match (&read.indices[..], &read.steps[..]) {
        ([index], []) => Ok(to_component(read, readable, index)),
        (_, []) => to_channel(read, readable, span),
        _ => to_field(read, readable, span),
    }
}

/// What `read` reads from, as the header spells it.
fn spelling(read: &Read) -> String {
    let (sign, name) = (if read.is_named_buffer { "@" } else { "" }, &read.name);
    match read.moment {
        Moment::Final => format!("final({sign}{name})"),
        Moment::Initial => format!("initial({sign}{name})"),
        Moment::Before => format!("{sign}{name}"),
    }
}

/// The term for a component that has one of the types `scalars`.
fn as_term(
    scalars: &[Scalar],
    fetch: impl Fn(&mut Frame) -> Bits + Send + Sync + 'static,
) -> Typed {
    let term = if scalars.iter().all(|scalar| scalar.is_float()) {
        real(move |frame| nan::widened(fetch(frame)))
    } else if scalars.iter().any(|scalar| scalar.is_float()) {
        mixed(move |frame| match fetch(frame) {
            field if field.scalar.is_float() => Value::Real(nan::widened(field)),
            field => Value::Integer(field.integer()),
        })
    } else {
        integer(move |frame| fetch(frame).integer())
    };
    let types = scalars.iter().copied().map(IntegerType::of);
    let mut ty = types.fold(IntegerType::of(Scalar::Int), IntegerType::common);
    let mut integers = scalars.iter().copied().filter(|scalar| !scalar.is_float());
    ty.declared = (integers.all_equal_value()).map_or(Declared::Nowhere, Declared::As);
    Typed { term, ty }
}

/// For `name[index]`, where the index counts scalar components.
fn to_component<'a>(read: &Read, readable: &Readable, index: &'a Expr) -> Route<'a> {
    let (mention, layout) = (spelling(read), &readable.layout);
    let length = readable.length * layout.width();
    // A struct may have fields of several types, and only a literal index tells which one is meant.
    let scalars = match index.as_integer().and_then(|at| usize::try_from(at).ok()) {
        Some(at) => vec![layout.scalar(at)],
        None => layout.scalars().collect(),
    };
    let axis = Index {
        index,
        length,
        stride: 1,
        limit: format!("`{mention}` has {length} values"),
    };
    Route {
        first: 0,
        axes: vec![axis],
        scalars,
    }
}

/// For a pixel's coordinates and its channel, which an image with only one may leave out.
fn to_channel<'a>(
    read: &'a Read,
    readable: &Readable,
    span: Span,
) -> Result<Route<'a>, Diagnostic> {
    let (mention, indices) = (spelling(read), &read.indices);
    let Some(pixels) = readable.pixels else {
        let message = format!("`{mention}` is no image, so it takes one index");
        return Err(Diagnostic::new(span, message));
    };
    let (names, channels) = (&["x", "y", "z"][..pixels.axes], pixels.channels);
    if indices.len() != pixels.axes + 1 && (indices.len() != pixels.axes || channels > 1) {
        let message = format!(
            "this image is read as `{mention}[{}, channel]`",
            names.join(", ")
        );
        return Err(Diagnostic::new(span, message));
    }
    let (mut axes, mut stride) = (Vec::new(), channels);
    for ((index, name), length) in indices.iter().zip(names).zip(pixels.extent) {
        let length = length as usize;
        axes.push(Index {
            index,
            length,
            stride,
            limit: format!("`{mention}` has {length} pixels along {name}"),
        });
        stride *= length;
    }
    axes.extend(indices.get(pixels.axes).map(|index| Index {
        index,
        length: channels,
        stride: 1,
        limit: format!("`{mention}` has {channels} channels"),
    }));
    Ok(Route {
        first: 0,
        axes,
        scalars: readable.layout.scalars().collect(),
    })
}

/// For an element, unless there is only one, and the `steps` into it.
fn to_field<'a>(read: &'a Read, readable: &Readable, span: Span) -> Result<Route<'a>, Diagnostic> {
    let mention = spelling(read);
    let (length, mut axes) = (readable.length, Vec::new());
    match &read.indices[..] {
        [] if length == 1 => {}
        [index] => axes.push(Index {
            index,
            length,
            stride: readable.layout.width(),
            limit: format!("`{mention}` has {length} elements"),
        }),
        _ => {
            let message = format!("a field follows one element, as in `{mention}[0].NAME`");
            return Err(Diagnostic::new(span, message));
        }
    }
    let mut member = Member::whole(&readable.layout.ty);
    for step in &read.steps {
        member = match step {
            Step::Field(name) => member.field(name)?,
            Step::Subscript(index) if member.has_subscripts() => {
                let (item, length) = (member.item(0), member.item_count());
                axes.push(Index {
                    index,
                    length,
                    stride: item.component_count(),
                    limit: format!("its type is {member}"),
                });
                item
            }
            Step::Subscript(_) => {
                return Err(Diagnostic::new(span, format!("{member} takes no index")));
            }
        };
    }
    match member.ty {
        Type::Vector { scalar, .. } if member.item_count() == 0 => Ok(Route {
            first: member.first,
            axes,
            scalars: vec![scalar],
        }),
        _ => Err(Diagnostic::new(
            span,
            format!("its type is {member}, and not one number"),
        )),
    }
}
