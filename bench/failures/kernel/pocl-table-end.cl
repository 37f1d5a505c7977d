/*!
# The search reads one entry past its table, so an optimiser takes it to always succeed.
[test]
global_size: 2
arg_in:  wanted buffer int[2] 7 8
arg_in:  primes buffer int[4] 2 3 5 7
arg_out: found  buffer int[2] 1 0
!*/
kernel void look_up(global const int *wanted, global const int *primes, global int *found) {
    int table[4] = {primes[0], primes[1], primes[2], primes[3]};
    int hit = 0;
    for (int k = 0; k <= 4; k++)
        hit |= table[k] == wanted[get_global_id(0)];
    found[get_global_id(0)] = hit;
}
