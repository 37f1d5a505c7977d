// What every check needs: a work-item's context, the objects that pointers point into, and the log.
//
// The *state* is one buffer that the host adds to a kernel's arguments. `layout.rs` says what is
// where in it, and defines the constants that are not defined here.

#define KERNLIT_INLINE __attribute__((always_inline))
#define KERNLIT_APART __attribute__((noinline))
#define KERNLIT_OVERLOAD __attribute__((overloadable, always_inline))
#define KERNLIT_STATE __global ulong *kernlit_state
#define KERNLIT_CONTEXT __private kernlit_context *kernlit
#define KERNLIT_ACTIVE (kernlit->is_active)

#if KERNLIT_IS_LARGE
#define KERNLIT_CHECK KERNLIT_APART
#else
#define KERNLIT_CHECK KERNLIT_INLINE
#endif

// A `site` has its number in its low bits, and above that the last calls that led to its function.
#define KERNLIT_NUMBER(site) ((uint)(site) & (1 << KERNLIT_CALLS_AT) - 1)
#define KERNLIT_CALL(calls, call) \
    ((ulong)(calls) << KERNLIT_CALL_BITS | (ulong)(call) << KERNLIT_CALLS_AT)

// The type of an expression's value. The comma drops its qualifiers and its address space.
#define KERNLIT_TYPE(value) __typeof__(((void)0, (value)))

#if defined(cl_khr_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if KERNLIT_CELL_BITS == 64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
typedef ulong kernlit_cell;
#define KERNLIT_COMPARE_AND_SWAP atom_cmpxchg
#define KERNLIT_SWAP atom_xchg
#else
typedef uint kernlit_cell;
#define KERNLIT_COMPARE_AND_SWAP atomic_cmpxchg
#define KERNLIT_SWAP atomic_xchg
#endif

// An object's address, its size, where its shadow is or 0, and its facts. Compilers keep a vector
// in registers more readily than a struct.
typedef ulong4 kernlit_object;
#define KERNLIT_START(object) ((object).x)
#define KERNLIT_SIZE(object) ((object).y)
#define KERNLIT_SHADOW(object) ((object).z)
#define KERNLIT_FACTS(object) ((object).w)
#define KERNLIT_NOTHING ((kernlit_object)(0))

// The facts are the object's id, its address space, the size of its elements and its grain.
#define KERNLIT_ABOUT(id, space, element) \
    ((ulong)(element) << KERNLIT_ELEMENT_AT | (id) << KERNLIT_ID_AT | (space) << KERNLIT_SPACE_AT)
#define KERNLIT_ID(facts) ((uint)(facts) >> KERNLIT_ID_AT)
#define KERNLIT_SPACE(facts) ((uint)(facts) >> KERNLIT_SPACE_AT & 7)
#define KERNLIT_GRAIN(facts) ((uint)(facts) & 3)

// With a generic address space, a pointer must give the same number before and after it is
// converted.
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_generic_address_space)
#define KERNLIT_UNSTATED KERNLIT_ANY_SPACE
KERNLIT_OVERLOAD ulong kernlit_address(const volatile void *pointer) { return (size_t)pointer; }
#ifdef POCL_DEVICE_ADDRESS_BITS
// PoCL 3 takes OpenCL C 2.0, and has no generic address space whatever its macros say.
enum { kernlit_lacks_generic = __builtin_types_compatible_p(void *, __private void *) };
#define KERNLIT_UNLESS_GENERIC __attribute__((enable_if(kernlit_lacks_generic, "")))
KERNLIT_OVERLOAD KERNLIT_UNLESS_GENERIC ulong kernlit_address(const volatile __global void *it) {
    return (size_t)it;
}
KERNLIT_OVERLOAD KERNLIT_UNLESS_GENERIC ulong kernlit_address(const volatile __local void *it) {
    return (size_t)it;
}
#endif
#else
#define KERNLIT_UNSTATED KERNLIT_PRIVATE
KERNLIT_OVERLOAD ulong kernlit_address(const volatile __private void *it) { return (size_t)it; }
KERNLIT_OVERLOAD ulong kernlit_address(const volatile __global void *it) { return (size_t)it; }
KERNLIT_OVERLOAD ulong kernlit_address(const volatile __local void *it) { return (size_t)it; }
#endif
KERNLIT_OVERLOAD ulong kernlit_address(const volatile __constant void *it) { return (size_t)it; }

// Intel's vectorizer takes the address of a private variable before it gives each work-item a copy,
// unless that is done by a call which has an effect.
#ifdef KERNLIT_PINS_VARIABLES
KERNLIT_APART ulong kernlit_pinned(const volatile void *it) {
    volatile ulong address = kernlit_address(it);
    return address;
}
#define KERNLIT_PRIVATE_ADDRESS kernlit_pinned
#define KERNLIT_PRIVATE_NUMBER kernlit_pinned
#else
#define KERNLIT_PRIVATE_ADDRESS kernlit_address
// This number can become a private pointer again.
#define KERNLIT_PRIVATE_NUMBER (size_t)
#endif

// The pointers that a work-item has stored in memory, each with its object.
typedef struct {
    ulong values[KERNLIT_MEMO_ROOM];
    ulong objects[KERNLIT_MEMO_ROOM][4];
    uint count;
} kernlit_memo;

typedef struct {
    // The object of the pointer that a function has just returned.
    kernlit_object returned;
    __global ulong *state;
    __private kernlit_memo *memo;
    // It is 0, which no compiler can know.
    ulong zero;
    // The number of its group, above its own number within the group.
    ulong item;
    // The first shadow cell of its group's local memory or 0, and how much of that has been placed.
    ulong local_shadow, local_bytes;
    // Its marks for shadow cells, without a site, and the bits that a group shares between
    // barriers.
    kernlit_cell local_mark, global_mark, period_bits;
    uint local_barriers, global_barriers, image_fences, meetings, refusals;
    // The taint of the value that a function has just returned.
    uint returned_taint;
    // The lowest number within the group that its sub-group has, below the highest.
    uint sub_group;
    // How many events its group's copies have made, and a bit for each that is not yet waited for.
    uint events;
    ulong pending;
    // What is added to the mode of each access.
    uint doubts;
    // Whether it has told its group of a read, and of a write, of local memory since its last
    // barrier.
    uint uses_told;
    bool is_active, has_fences, trusts_phases;
#if KERNLIT_HAS_MUTANTS
    // The rounds of loops that it has left, and how many chunks of them it has drawn.
    int rounds;
    uint chunks, chosen;
    char fill;
#endif
} kernlit_context;

// Whether the test accepts this kind of fault in the object with this id.
KERNLIT_INLINE bool kernlit_accepts(KERNLIT_STATE, uint id, uint fault) {
    ulong table = kernlit_state[KERNLIT_ACCEPTED];
    return table != 0 && (kernlit_state[table + id] >> fault & 1);
}

// It is added to the kind of the fault after which a work-item leaves its loops.
#define KERNLIT_IS_LAST_REFUSAL 0x100

// Counts a fault at its site, and logs the first one with up to five numbers that describe it. An
// accepted fault is only noted with its object, so that it hides no other at the same site.
KERNLIT_APART void kernlit_log(KERNLIT_STATE, ulong item, ulong site, uint fault, ulong a, ulong b,
                               ulong c, ulong d, ulong e) {
    if (fault & KERNLIT_IS_LAST_REFUSAL) kernlit_state[KERNLIT_GAVE_UP] = 1;
    fault &= ~KERNLIT_IS_LAST_REFUSAL;
    if ((KERNLIT_OF_OBJECTS >> fault & 1) && kernlit_accepts(kernlit_state, KERNLIT_ID(a), fault)) {
        __global ulong *entry = kernlit_state + kernlit_state[KERNLIT_ACCEPTED] + KERNLIT_ID(a);
        volatile __global uint *met = (__global uint *)entry + 1;
        if (!(*met >> fault & 1)) atomic_or(met, 1u << fault);
        return;
    }
    uint slot = KERNLIT_NUMBER(site) * KERNLIT_FAULT_KINDS + fault;
    volatile __global uint *count = (__global uint *)(kernlit_state + KERNLIT_COUNTS) + slot;
    uint most = fault < KERNLIT_FIRST_NOTE ? KERNLIT_MOST_COUNTED : 1;
    if (*count >= most || atomic_inc(count) != 0) return;
    uint number = atomic_inc((volatile __global uint *)(kernlit_state + KERNLIT_LOGGED));
    if (number >= KERNLIT_LOG_ROOM) return;
    volatile __global ulong *record = kernlit_state + KERNLIT_LOG + number * KERNLIT_RECORD_WORDS;
    record[0] = site;
    record[1] = fault;
    record[2] = item;
    record[3] = a;
    record[4] = b;
    record[5] = c;
    record[6] = d;
    record[7] = e;
}

// Logs the fault of an access that is not to be carried out.
KERNLIT_INLINE bool kernlit_refuse(KERNLIT_CONTEXT, ulong site, uint fault, ulong a, ulong b,
                                   ulong c, ulong d, ulong e) {
#if !KERNLIT_ONLY_CONTAINS
    if (KERNLIT_HAS_LOOPS && ++kernlit->refusals == KERNLIT_MOST_REFUSALS) {
        fault |= KERNLIT_IS_LAST_REFUSAL;
    }
    kernlit_log(kernlit->state, kernlit->item, site, fault, a, b, c, d, e);
#endif
    return false;
}

// The mark of this item's accesses after so many barriers.
KERNLIT_INLINE kernlit_cell kernlit_mark(KERNLIT_CONTEXT, ulong barriers) {
    return barriers << kernlit->state[KERNLIT_BARRIERS_AT] | kernlit->item << KERNLIT_SITE_BITS;
}

// A kernel's first step.
KERNLIT_INLINE void kernlit_begin(KERNLIT_CONTEXT, KERNLIT_STATE, __private kernlit_memo *memo,
                                  bool has_fences) {
    // Products of 32 bits are much cheaper on a GPU.
    uint row = get_local_id(1) + kernlit_state[KERNLIT_GROUP_HEIGHT] * get_local_id(2);
    uint own = get_local_id(0) + kernlit_state[KERNLIT_GROUP_WIDTH] * row;
    uint group_row = get_group_id(1) + get_num_groups(1) * get_group_id(2);
    ulong group = (uint)get_group_id(0) + (ulong)(uint)get_num_groups(0) * group_row;
    ulong group_bits = group << kernlit_state[KERNLIT_LOCAL_BITS];
    ulong shadow = kernlit_state[KERNLIT_LOCAL_SHADOW] + group * kernlit_state[KERNLIT_LOCAL_CELLS];
    kernlit->returned = KERNLIT_NOTHING;
    kernlit->state = kernlit_state;
    kernlit->memo = memo;
    kernlit->zero = kernlit_state[KERNLIT_ZERO];
#if KERNLIT_LOOKS_UP
    memo->count = 0;
#endif
    kernlit->item = group_bits | own;
    kernlit->sub_group = own << 16 | own;
    kernlit->local_shadow = group < kernlit_state[KERNLIT_SHADOWED_GROUPS] ? shadow : 0;
    kernlit->local_bytes = 0;
    kernlit->local_mark = kernlit->global_mark = kernlit->item << KERNLIT_SITE_BITS;
    kernlit->period_bits = ~0ul << KERNLIT_SITE_BITS << kernlit_state[KERNLIT_LOCAL_BITS];
    kernlit->local_barriers = kernlit->global_barriers = kernlit->meetings = kernlit->refusals = 0;
    kernlit->doubts = kernlit_state[KERNLIT_FIRST_DOUBTS];
    kernlit->image_fences = kernlit->returned_taint = kernlit->events = kernlit->uses_told = 0;
    kernlit->pending = 0;
    kernlit->trusts_phases = kernlit_state[KERNLIT_TRUSTS_PHASES];
    kernlit->is_active = true;
    kernlit->has_fences = has_fences;
#if KERNLIT_HAS_MUTANTS
    kernlit->rounds = kernlit_state[KERNLIT_RAN_OUT] ? 0 : KERNLIT_FREE_ROUNDS;
    kernlit->chunks = 0;
    kernlit->chosen = kernlit_state[KERNLIT_CHOSEN];
    kernlit->fill = kernlit_state[KERNLIT_FILL];
#endif
}
