// Every kernel here runs as two groups of four items. `in` holds 1 to 16, `out` has 8 zeros,
// `scratch` has 4 elements, and `n` is 8. BUG is 1 for the planted bugs, and 0 for their corrected
// twins.
//
// A comment that starts with `finds` names a kernel, and gives words of its finding at the next
// line.

#define KERNEL(name) \
    kernel void name(global const int *in, global int *out, local int *scratch, int n)
#define ID ((int)get_global_id(0))
#define LOCAL_ID ((int)get_local_id(0))
#define LOCAL_BARRIER barrier(CLK_LOCAL_MEM_FENCE)
