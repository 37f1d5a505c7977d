//! The operators of integers. Scalars are promoted as in C, and the components of vectors are not.

use super::{fill, use_type};
use crate::choices::Choices;
use crate::exercise::Exercise;
use crate::families::calls::numbers::{draw_integer_type, wrapped};
use crate::families::calls::{Call, Mixing, Operand, Shape};
use clc::Scalar;
use clc::tree::BinaryOperator::{self, *};
use kernlit_builtins::{Role, select};

/// Each has its weight and its ingredient.
const BINARY: [(u32, (BinaryOperator, &str)); 18] = [
    (2, (Add, "add")),
    (2, (Subtract, "subtract")),
    (2, (Multiply, "multiply")),
    (5, (Divide, "divide")),
    (5, (Remainder, "divide")),
    (4, (ShiftLeft, "shift")),
    (4, (ShiftRight, "shift")),
    (1, (BitAnd, "bitwise")),
    (1, (BitOr, "bitwise")),
    (1, (BitXor, "bitwise")),
    (1, (Equal, "compare")),
    (1, (NotEqual, "compare")),
    (1, (Less, "compare")),
    (1, (Greater, "compare")),
    (1, (AtMost, "compare")),
    (1, (AtLeast, "compare")),
    (2, (And, "logical")),
    (2, (Or, "logical")),
];

pub fn binary(choices: &mut Choices, exercise: &mut Exercise, shape: Shape) -> Option<()> {
    let Shape { scalar, width } = shape;
    let (operator, ingredient) = choices.weighted("operator", &BINARY);
    let is_shift = matches!(operator, ShiftLeft | ShiftRight);
    let assigns = choices.chance("assigns", 25) && !operator.gives_truth();
    let mixing = Mixing::draw(choices, exercise, width);
    let mut other = match choices.chance("other type", 30) {
        true => draw_integer_type(choices),
        false => scalar,
    };
    // Beside a vector, only a scalar of a lower rank may have another type.
    if width > 1 && (mixing != Mixing::Scalar || other.size() >= scalar.size()) {
        other = scalar;
    }
    let mut operands = vec![Operand::new(scalar, width), mixing.operand(other, width)];
    if choices.chance("swapped", 50) && !assigns && !is_shift {
        operands.reverse();
    }
    exercise.contains(ingredient);
    exercise.contains_if(assigns, "assignment");
    use_type(exercise, scalar);
    use_type(exercise, other);

    let computed = match width {
        1 if is_shift => scalar.common(scalar),
        1 => scalar.common(other),
        _ => scalar,
    };
    let result = match assigns {
        true => scalar,
        false if operator.gives_truth() => Role::Truth.scalar(scalar, width),
        false => computed,
    };
    let call = Call::new(operands, Shape::new(result, width));
    let spelling = fill(&call, choices, exercise, |values| {
        let value = evaluate(operator, Shape::new(computed, width), values[0], values[1])?;
        fitted(result, value)
    })?;
    let (left, right, text) = (
        &spelling.operands[0],
        &spelling.operands[1],
        operator.text(),
    );
    if assigns {
        exercise.line(format!("{shape} x = {left};"));
        exercise.line(spelling.store(&format!("x {text}= {right}")));
    } else {
        exercise.line(spelling.store(&format!("{left} {text} {right}")));
    }
    Some(())
}

pub fn unary(choices: &mut Choices, exercise: &mut Exercise, shape: Shape) -> Option<()> {
    let Shape { scalar, width } = shape;
    let options = [
        ("-", "negate"),
        ("~", "bitwise"),
        ("!", "logical"),
        ("+", "plus"),
    ];
    let (operator, ingredient) = choices.pick("operator", &options);
    exercise.contains(ingredient);
    use_type(exercise, scalar);
    let result = match (operator, width) {
        ("!", _) => Role::Truth.scalar(scalar, width),
        (_, 1) => scalar.common(scalar),
        _ => scalar,
    };
    let call = Call::new(vec![Operand::new(scalar, width)], Shape::new(result, width));
    let spelling = fill(&call, choices, exercise, |values| match operator {
        "-" => fitted(result, -values[0]),
        "~" => Some(!values[0]),
        "!" => Some(truth(values[0] == 0, width)),
        _ => Some(values[0]),
    })?;
    exercise.line(spelling.store(&format!("{operator}{}", spelling.operands[0])));
    Some(())
}

/// `++` or `--`. The result holds both the expression's value and the variable's.
pub fn step(choices: &mut Choices, exercise: &mut Exercise, shape: Shape) -> Option<()> {
    let (text, change) = choices.pick("operator", &[("++", 1), ("--", -1)]);
    let is_after = choices.chance("after", 50);
    exercise.contains("increment");
    use_type(exercise, shape.scalar);
    let call = Call::new(vec![Operand::new(shape.scalar, shape.width)], shape);
    let spelling = fill(&call, choices, exercise, |values| {
        let changed = fitted(shape.scalar, values[0] + change)?;
        Some(if is_after {
            values[0] ^ changed
        } else {
            changed
        })
    })?;
    exercise.line(format!("{shape} x = {};", spelling.operands[0]));
    if is_after {
        exercise.line(format!("{shape} before = x{text};"));
        exercise.line(spelling.store("before ^ x"));
    } else {
        exercise.line(spelling.store(&format!("{text}x")));
    }
    Some(())
}

pub fn conditional(choices: &mut Choices, exercise: &mut Exercise, shape: Shape) -> Option<()> {
    let Shape { scalar, width } = shape;
    exercise.contains("conditional");
    use_type(exercise, scalar);
    let call = Call::new(vec![Operand::new(scalar, width); 3], shape);
    let spelling = fill(&call, choices, exercise, |values| {
        let bits = [2, 1, 0].map(|index| scalar.bits_of_integer(values[index]));
        Some(select(scalar, width, bits).into())
    })?;
    let [condition, first, second] = &spelling.operands[..] else {
        unreachable!("it has three operands");
    };
    exercise.line(spelling.store(&format!("{condition} ? {first} : {second}")));
    Some(())
}

/// An operation that is carried out in the type `shape`. It is `None` where it is undefined.
fn evaluate(operator: BinaryOperator, shape: Shape, left: i128, right: i128) -> Option<i128> {
    let scalar = shape.scalar;
    let (x, y) = (wrapped(scalar, left), wrapped(scalar, right));
    let count = right.rem_euclid(8 * scalar.size() as i128);
    let truth = |holds| Some(truth(holds, shape.width));
    match operator {
        Add => fitted(scalar, x + y),
        Subtract => fitted(scalar, x - y),
        Multiply => fitted(scalar, x.wrapping_mul(y)),
        Divide => fitted(scalar, x.checked_div(y)?),
        Remainder => fitted(scalar, x.checked_div(y)?).map(|_| x % y),
        // Unlike C, OpenCL C defines each shift.
        ShiftLeft => Some(wrapped(scalar, x << count)),
        ShiftRight => Some(x >> count),
        BitAnd => Some(x & y),
        BitOr => Some(x | y),
        BitXor => Some(x ^ y),
        Equal => truth(x == y),
        NotEqual => truth(x != y),
        Less => truth(x < y),
        Greater => truth(x > y),
        AtMost => truth(x <= y),
        AtLeast => truth(x >= y),
        And => truth(x != 0 && y != 0),
        Or => truth(x != 0 || y != 0),
        Comma => Some(y),
    }
}

fn truth(holds: bool, width: usize) -> i128 {
    i128::from(holds) * if width == 1 { 1 } else { -1 }
}

/// An unsigned type wraps. What a signed one does with a value beyond its range is not defined.
fn fitted(scalar: Scalar, value: i128) -> Option<i128> {
    (!scalar.is_signed() || scalar.range().contains(&value)).then(|| wrapped(scalar, value))
}

#[test]
fn operators_follow_opencl_c() {
    use Scalar::{Char, Int, UInt, ULong};
    let (least, most) = (i128::from(i32::MIN), i128::from(u64::MAX));
    for (operator, scalar, width, left, right, expected) in [
        (Multiply, Int, 1, 65535, 65535, None),
        (Multiply, ULong, 1, most, most, Some(1)),
        (Add, Char, 2, 127, 1, None),
        (Remainder, Int, 1, least, -1, None),
        (Divide, UInt, 1, 1, 0, None),
        (ShiftLeft, Char, 2, 1, -1, Some(-128)),
        (ShiftRight, Int, 1, -8, 33, Some(-4)),
        (Less, UInt, 1, 1, -1, Some(1)),
        (Less, Int, 4, -1, 1, Some(-1)),
    ] {
        let shape = Shape::new(scalar, width);
        assert_eq!(
            evaluate(operator, shape, left, right),
            expected,
            "{operator:?}"
        );
    }
}
