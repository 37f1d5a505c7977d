//! The functions of precise numbers that `dashu-float` has, or that follow from those at once.
//!
//! Each may give a NaN at a special value, and either sign to a zero. The table then asks the
//! function of doubles.

use super::{BITS, Big, CONTEXT, Computed, MAX_EXPONENT, Precise};
use dashu_float::round::mode::{HalfEven, Zero};
use dashu_float::{ConstCache, Context};
use std::cell::RefCell;

thread_local! {
    /// The digits of pi and of logarithms, which would otherwise be computed for each call.
    static CONSTANTS: RefCell<ConstCache> = const { RefCell::new(ConstCache::new()) };
}

macro_rules! from_dashu {
    ($($name:ident = $theirs:ident,)*) => {
        $(pub(crate) fn $name(self) -> Self {
            self.compute(|x, constants| CONTEXT.$theirs(x, constants))
        })*
    };
}

impl Precise {
    from_dashu! {
        sin = sin, cos = cos, tan = tan, sinpi = sin_pi, cospi = cos_pi, tanpi = tan_pi,
        asin = asin, acos = acos, atan = atan,
        sinh = sinh, cosh = cosh, tanh = tanh, asinh = asinh, acosh = acosh, atanh = atanh,
        exp = exp, expm1 = exp_m1, log = ln, log1p = ln_1p, log2 = log2, log10 = log10,
    }

    fn compute(self, compute: impl FnOnce(&Big, Option<&mut ConstCache>) -> Computed) -> Self {
        let Some(x) = self.big() else { return self };
        Self::from_computed(CONSTANTS.with_borrow_mut(|constants| compute(&x, Some(constants))))
    }

    pub fn pi() -> Self {
        let pi = CONSTANTS.with_borrow_mut(|constants| CONTEXT.pi(Some(constants)));
        Self::from_computed(Ok(pi))
    }

    pub(crate) fn sqrt(self) -> Self {
        match self.stand_in() {
            1.0 => self.compute(|x, _| CONTEXT.sqrt(x)),
            other => other.sqrt().into(),
        }
    }

    pub(crate) fn cbrt(self) -> Self {
        self.compute(|x, _| CONTEXT.cbrt(x))
    }

    pub(crate) fn hypot(self, other: Self) -> Self {
        (self * self + other * other).sqrt()
    }

    pub(crate) fn atan2(self, x: Self) -> Self {
        if self.binade().is_none() || x.binade().is_none() {
            let eighths = libm::atan2(self.stand_in(), x.stand_in()) / std::f64::consts::FRAC_PI_4;
            return Self::pi().scaled(-2) * eighths.round().into();
        }
        self.compute_with(x, |y, x| {
            CONSTANTS.with_borrow_mut(|constants| CONTEXT.atan2(y, x, Some(constants)))
        })
    }

    pub(crate) fn pow(self, exponent: Self) -> Self {
        let (Some(binade), Some(_)) = (self.binade(), exponent.binade()) else {
            return Self::NAN;
        };
        // So large a power is not worth the work, since it overflows or underflows.
        let rough_log = match binade {
            -1 | 0 => (self.abs() - 1.0.into()).nearest(),
            _ => f64::from(binade) / 2.0,
        };
        if (rough_log * exponent.nearest()).abs() > MAX_EXPONENT as f64 {
            return Self::NAN;
        }
        self.compute_with(exponent, |x, y| {
            CONSTANTS.with_borrow_mut(|constants| CONTEXT.powf(x, y, Some(constants)))
        })
    }

    /// The reciprocal of `degree` is rounded, which costs up to 14 of the 120 bits.
    pub(crate) fn rootn(self, degree: Self) -> Self {
        let root = self.abs().pow(Self::from(1.0) / degree);
        // An exact root, such as that of 27, would otherwise be missed by those bits.
        let short = Self::from(root.nearest());
        let is_close = (root - short).abs() < root.scaled(-100);
        let root = if is_close { short } else { root };
        match self.is_sign_negative() {
            false => root,
            true if degree.fmod(2.0.into()).abs() == 1.0.into() => -root,
            true => Self::NAN,
        }
    }

    /// The result rounds to any floating type as the exact one does.
    pub(crate) fn fma(self, factor: Self, addend: Self) -> Self {
        let all = [self, factor, addend].map(|x| x.binade().and(x.big()));
        let [Some(x), Some(y), Some(z)] = all else {
            return self * factor + addend;
        };
        let exact = Context::<HalfEven>::new(0);
        let product = exact.mul(&x, &y);
        Self::from_computed(product.and_then(|product| exact.add(product.value().repr(), &z)))
    }

    pub(crate) fn fmod(self, divisor: Self) -> Self {
        self.divided(divisor, |x, y| {
            let rest = Context::<Zero>::new(BITS).rem(x, y)?;
            Ok(rest.map(|rest| rest.with_rounding()))
        })
    }

    pub(crate) fn remainder(self, divisor: Self) -> Self {
        self.divided(divisor, |x, y| CONTEXT.rem(x, y))
    }

    fn divided(self, divisor: Self, rest: impl FnOnce(&Big, &Big) -> Computed) -> Self {
        match (self.binade(), divisor.binade()) {
            (Some(_), Some(_)) => self.compute_with(divisor, rest),
            (Some(_), None) if divisor.stand_in().is_infinite() => self,
            _ => Self::NAN,
        }
    }
}
