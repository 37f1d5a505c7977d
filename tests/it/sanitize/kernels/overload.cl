// rusticl does not build this, with or without the sanitizer.

#include "prelude.h"

// The built-in has no overload for floats.
__attribute__((overloadable)) void atomic_add(volatile global float *sum, float more) {
    volatile global int *bits = (volatile global int *)sum;
    for (float seen = *sum;; seen = *sum) {
        if (atomic_cmpxchg(bits, as_int(seen), as_int(seen + more)) == as_int(seen)) return;
    }
}

KERNEL(own_overload_of_a_built_in) {
    atomic_add(out, 1);
    atomic_add((global float *)out + 1, 1.0f);
}
