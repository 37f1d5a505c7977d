//! Tests and finds primes below 2^64. The answers are certain, not just probable.

pub use primal_check::miller_rabin as is_prime;

/// The least prime above `n`, if there is one below 2^64.
pub fn next_prime(n: i128) -> Option<i128> {
    let first = u64::try_from(n.max(1)).ok()?.checked_add(1)?;
    let prime = (first..=u64::MAX).find(|&candidate| is_prime(candidate))?;
    Some(prime.into())
}
