#include "prelude.h"

#define JOIN(a, b) a##b
#define JOINED(a, b) JOIN(a, b)
#define QUOTE(text) #text
#define QUOTED(text) QUOTE(text)
#define SUM(first, ...) (first __VA_OPT__(+ __VA_ARGS__))

KERNEL(inferred_pointer) {
    __auto_type half_way = in + 8;
    // finds inferred_pointer: reads out of bounds: in[16], but
    out[ID] = half_way[ID + BUG];
}

KERNEL(chosen_read) {
    // finds chosen_read: reads out of bounds: in[16], but
    out[ID] = _Generic(in[99] + 1u, int: in[99], uint: in[ID + 8 + BUG], default: in[-1]);
}

KERNEL(chosen_target) {
    // finds chosen_target: writes out of bounds: out[8], but
    _Generic((short)n * 2.0f, float: out[ID + BUG], default: n) = 1;
}

// Only the compiler knows the type of `min`.
KERNEL(read_that_the_compiler_chooses) {
    // finds read_that_the_compiler_chooses: reads out of bounds: in[16], but
    out[ID] = _Generic(min(n, 1), float: in[99], int: in[ID + 8 + BUG]);
}

KERNEL(pointer_that_the_compiler_chooses) {
    // finds pointer_that_the_compiler_chooses: writes out of bounds: out[8], but
    _Generic(min(n, 1), int: out + BUG, default: (global int *)in)[ID] = 1;
}

int first(global const int *all) { return *all; }
// finds chosen_call: reads out of bounds: in[16], but
int element(global const int *all, int at) { return all[at]; }

KERNEL(chosen_call) {
    out[ID] = _Generic(first(in), float: first(in + 99), int: element(in, ID + 8 + BUG));
}

KERNEL(digraphs) <%
%:if BUG
    n++;
%:endif
    // finds digraphs: reads out of bounds: in[16], but
    out<:ID:> = in<:ID + n:>;
%>

KERNEL(optional_argument) {
    // finds optional_argument: reads out of bounds: in[16], but
    out[ID] = SUM(in[0]) + SUM(in[1], in[ID + 8 + BUG]);
}

#define OFFSET_8 8
#define OFFSET_CHAR_BIT 0

KERNEL(pasted_macro_of_the_driver) {
    // finds pasted_macro_of_the_driver: reads out of bounds: in[16], but
    out[ID] = in[ID + JOINED(OFFSET_, CHAR_BIT) + BUG];
}

KERNEL(quoted_macro_of_the_driver) {
    // finds quoted_macro_of_the_driver: reads out of bounds: in[16], but
    out[ID] = in[ID + 6 + sizeof QUOTED(CHAR_BIT) + BUG];
}

// On PoCL, the name of this function is a macro.
KERNEL(pasted_built_in) {
    // finds pasted_built_in: reads out of bounds
    out[ID] = JOINED(vload_half, 4)(ID + BUG, (global const half *)in).y;
}

KERNEL(renumbered_lines) {
#line 7
    // finds renumbered_lines: reads out of bounds: in[16], but
    out[ID] = in[ID + __LINE__ + BUG];
}
