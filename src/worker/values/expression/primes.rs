//! Primes below 2^64.

/// With these bases the Miller-Rabin test makes no mistake below 2^64.
const BASES: [u64; 12] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37];

pub fn is_prime(n: u64) -> bool {
    if n < 2 || BASES.iter().any(|&base| n.is_multiple_of(base)) {
        return BASES.contains(&n);
    }
    let times = |a: u64, b: u64| (u128::from(a) * u128::from(b) % u128::from(n)) as u64;
    let twos = (n - 1).trailing_zeros();
    let odd = (n - 1) >> twos;
    BASES.iter().all(|&base| {
        let power = (0..=odd.ilog2()).rev().fold(1, |it, bit| {
            times(times(it, it), if odd >> bit & 1 == 1 { base } else { 1 })
        });
        power == 1
            || std::iter::successors(Some(power), |&it| Some(times(it, it)))
                .take(twos as usize)
                .any(|it| it == n - 1)
    })
}

/// The least prime above `n`.
pub(super) fn next_prime(n: i128) -> Option<i128> {
    (u64::try_from(n.max(1)).ok()?.checked_add(1)?..=u64::MAX)
        .find(|&it| is_prime(it))
        .map(i128::from)
}
