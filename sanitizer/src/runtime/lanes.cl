// Takes apart a number whose type only the compiler knows. A scalar is a vector of one *lane*.

#if defined(cl_khr_fp16) || KERNLIT_USES_HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

// These functions are never called. Each gives the lanes of its argument as an array's type.
#define KERNLIT_DECLARE_LANES(whole, lane, count) \
    typedef lane kernlit_lanes_of_##whole[count]; \
    __attribute__((overloadable)) kernlit_lanes_of_##whole *kernlit_lanes(whole);
#define KERNLIT_DECLARE_VECTORS(lane) \
    KERNLIT_DECLARE_LANES(lane, lane, 1) KERNLIT_DECLARE_LANES(lane##2, lane, 2) \
    KERNLIT_DECLARE_LANES(lane##3, lane, 3) KERNLIT_DECLARE_LANES(lane##4, lane, 4) \
    KERNLIT_DECLARE_LANES(lane##8, lane, 8) KERNLIT_DECLARE_LANES(lane##16, lane, 16)

KERNLIT_DECLARE_VECTORS(char) KERNLIT_DECLARE_VECTORS(uchar)
KERNLIT_DECLARE_VECTORS(short) KERNLIT_DECLARE_VECTORS(ushort)
KERNLIT_DECLARE_VECTORS(int) KERNLIT_DECLARE_VECTORS(uint)
KERNLIT_DECLARE_VECTORS(long) KERNLIT_DECLARE_VECTORS(ulong)
KERNLIT_DECLARE_VECTORS(float)
#if defined(cl_khr_fp64)
KERNLIT_DECLARE_VECTORS(double)
#endif
#if defined(cl_khr_fp16) || KERNLIT_USES_HALF
KERNLIT_DECLARE_VECTORS(half)
#endif
#if KERNLIT_USES_LONG_LONG
typedef long long kernlit_long_long;
typedef unsigned long long kernlit_ulong_long;
KERNLIT_DECLARE_LANES(kernlit_long_long, kernlit_long_long, 1)
KERNLIT_DECLARE_LANES(kernlit_ulong_long, kernlit_ulong_long, 1)
#endif

// All of these are constants. The plus promotes a `bool` or an enum, as arithmetic would.
#define KERNLIT_LANE(value) KERNLIT_TYPE((*kernlit_lanes(+(value)))[0])
#define KERNLIT_WIDTH(value) (sizeof(*kernlit_lanes(+(value))) / sizeof(KERNLIT_LANE(value)))
#define KERNLIT_LANE_BITS(value) (8 * sizeof(KERNLIT_LANE(value)))
#define KERNLIT_IS_INTEGER(value) ((KERNLIT_LANE(value))0.5f == 0)
#define KERNLIT_IS_SIGNED(value) ((KERNLIT_LANE(value))-1 < 0)

// The type of a variable that has such a value both as `whole` and as `lanes`.
#define KERNLIT_IN_LANES(value) \
    union { KERNLIT_TYPE(+(value)) whole; KERNLIT_LANE(value) lanes[KERNLIT_WIDTH(value)]; }
#define KERNLIT_EACH_LANE(value) \
    for (uint kernlit_lane = 0; kernlit_lane < KERNLIT_WIDTH(value); kernlit_lane++)
