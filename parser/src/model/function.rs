//! The functions that an expression may call.

/// Declares each function once, with its name and the number of its arguments.
macro_rules! functions {
    ($($(#[$doc:meta])* $function:ident = $name:literal / $count:literal,)*) => {
        /// A function that an expression may call. Most mean what they do in C or in OpenCL C.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Function {
            $($(#[$doc])* $function,)*
        }

        impl Function {
            /// Every function, after the name that an expression calls it by.
            pub const NAMES: &[(&str, Function)] = &[$(($name, Function::$function),)*];

            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize].0
            }

            /// How many arguments it takes, which is from 1 to 3.
            pub fn argument_count(self) -> usize {
                [$($count,)*][self as usize]
            }
        }
    };
}

functions! {
    Min = "min" / 2,
    Max = "max" / 2,
    Abs = "abs" / 1,
    Floor = "floor" / 1,
    Ceil = "ceil" / 1,
    Sqrt = "sqrt" / 1,
    Exp = "exp" / 1,
    Log = "log" / 1,
    Sin = "sin" / 1,
    Cos = "cos" / 1,
    Pow = "pow" / 2,
    /// `round_up(x, m)` is the least multiple of `m` that is not below `x`.
    RoundUp = "round_up" / 2,
    /// `next_prime(x)` is the least prime above `x`.
    NextPrime = "next_prime" / 1,
    Tan = "tan" / 1,
    Asin = "asin" / 1,
    Acos = "acos" / 1,
    Atan = "atan" / 1,
    Sinh = "sinh" / 1,
    Cosh = "cosh" / 1,
    Tanh = "tanh" / 1,
    Asinh = "asinh" / 1,
    Acosh = "acosh" / 1,
    Atanh = "atanh" / 1,
    Exp2 = "exp2" / 1,
    Exp10 = "exp10" / 1,
    Expm1 = "expm1" / 1,
    Log2 = "log2" / 1,
    Log10 = "log10" / 1,
    Log1p = "log1p" / 1,
    Logb = "logb" / 1,
    Ilogb = "ilogb" / 1,
    Cbrt = "cbrt" / 1,
    Rsqrt = "rsqrt" / 1,
    Erf = "erf" / 1,
    Erfc = "erfc" / 1,
    Tgamma = "tgamma" / 1,
    Lgamma = "lgamma" / 1,
    Trunc = "trunc" / 1,
    Round = "round" / 1,
    Rint = "rint" / 1,
    Nearbyint = "nearbyint" / 1,
    Lround = "lround" / 1,
    Lrint = "lrint" / 1,
    Fabs = "fabs" / 1,
    Sign = "sign" / 1,
    Isnan = "isnan" / 1,
    Isinf = "isinf" / 1,
    Isfinite = "isfinite" / 1,
    Signbit = "signbit" / 1,
    Popcount = "popcount" / 1,
    Atan2 = "atan2" / 2,
    Hypot = "hypot" / 2,
    Fmod = "fmod" / 2,
    Remainder = "remainder" / 2,
    Copysign = "copysign" / 2,
    Fdim = "fdim" / 2,
    Fmin = "fmin" / 2,
    Fmax = "fmax" / 2,
    Nextafter = "nextafter" / 2,
    Ldexp = "ldexp" / 2,
    Scalbn = "scalbn" / 2,
    Fma = "fma" / 3,
    Clamp = "clamp" / 3,
    Mix = "mix" / 3,
}
