//! Tests and finds primes below 2^64. The answers are certain, not just probable.

/// With these bases the Miller-Rabin test makes no mistake below 2^64.
const BASES: [u64; 12] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37];

pub fn is_prime(n: u64) -> bool {
    if n < 2 {
        return false;
    }
    for base in BASES {
        if n.is_multiple_of(base) {
            return n == base;
        }
    }
    BASES.iter().all(|&base| passes_miller_rabin(n, base))
}

/// One round of the Miller-Rabin test for an odd `n`. A prime passes it with every base.
fn passes_miller_rabin(n: u64, base: u64) -> bool {
    let twos = (n - 1).trailing_zeros();
    let odd_part = (n - 1) >> twos;
    let mut power = power_modulo(base, odd_part, n);
    if power == 1 {
        return true;
    }
    for _ in 0..twos {
        if power == n - 1 {
            return true;
        }
        power = multiply_modulo(power, power, n);
    }
    false
}

fn power_modulo(base: u64, exponent: u64, modulus: u64) -> u64 {
    let mut power = 1;
    for bit in (0..=exponent.ilog2()).rev() {
        power = multiply_modulo(power, power, modulus);
        if (exponent >> bit) & 1 == 1 {
            power = multiply_modulo(power, base, modulus);
        }
    }
    power
}

fn multiply_modulo(a: u64, b: u64, modulus: u64) -> u64 {
    (u128::from(a) * u128::from(b) % u128::from(modulus)) as u64
}

/// The least prime above `n`, if there is one below 2^64.
pub fn next_prime(n: i128) -> Option<i128> {
    let first = u64::try_from(n.max(1)).ok()?.checked_add(1)?;
    let prime = (first..=u64::MAX).find(|&candidate| is_prime(candidate))?;
    Some(prime.into())
}
