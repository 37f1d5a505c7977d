/* The code that runs the case of main.c. kernlit has left out what that case does not need. */
#define _POSIX_C_SOURCE 200809L
#define _DARWIN_C_SOURCE
#define _CRT_SECURE_NO_WARNINGS
#define CL_TARGET_OPENCL_VERSION 120
#define CL_SILENCE_DEPRECATION
#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif
#ifdef _WIN32
#include <direct.h>
#include <io.h>
#else
#include <unistd.h>
#endif
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_RIGHT, EXIT_WRONG, EXIT_CANNOT_RUN, EXIT_NOT_ALL_CHECKED };

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
/* Sets a pointer, and the count that follows it. */
#define ALL(array) array, COUNT(array)

struct program {
    const char *file, *options;
    enum { SOURCE, BINARY, SPIRV } form;
    /* The versions of OpenCL C that it may be built as, such as 12. With 0, the options say. */
    int least_language, most_language;
    /* Whether it needs more than OpenCL C 1.2 has, so that it gets the latest version. */
    int needs_later_language;
    cl_program built;
};

//+ launches
/* Bytes that stand here or in a file. If there are too few, they are repeated. */
struct data {
    const void *bytes;
    const char *file;
    size_t size;
};
#define VALUES(type, ...) {(const type[]){__VA_ARGS__}, NULL, sizeof((const type[]){__VA_ARGS__})}
#define IN_FILE(name, size) {NULL, name, size}

enum scalar { CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG, HALF, FLOAT, DOUBLE };

/* The type of an element. Each number in it is a component. */
struct type {
    size_t size;
    const struct component {
        size_t offset;
        enum scalar scalar;
        const char *name;
    } *components;
    size_t width;
    int is_struct;
};

//+ images
struct image {
    cl_mem_object_type type;
    cl_mem_flags flags;
    cl_image_format format;
    size_t extent[3];
//+ overlays
    size_t row_bytes;
//-
};

//-
/* A buffer or an image. Without contents it starts with a fill, which differs in each round. */
struct memory {
//+ named
    const char *name;
//-
    const struct type *type;
    size_t length;
    struct data contents;
//+ images
    const struct image *image;
//-
};

//+ tolerances
struct tolerance {
    enum { EXACT, ABSOLUTE, RELATIVE, ULP, SPEC_ULP } kind;
    double bound;
};

//-
/* The components of some memory that have held their fill after every round so far. */
struct history {
    unsigned char *is_fill;
    int rounds;
};

enum { ANY = 1, UNWRITTEN = 2, OR_NAN = 4, OR_FLUSHED = 8 };

/* What an argument must hold after the launch. */
struct output {
    size_t argument;
    const struct type *type;
    struct data expected;
    /* The lowest and the highest right value of each component, if there is a tolerance. */
    struct data lowest, highest;
    /* One byte for each component, with ANY, UNWRITTEN, OR_NAN and OR_FLUSHED. */
    struct data marks;
//+ ignored_bits
    struct data ignored_bits;
//-
//+ unchanged
    /* In place of `expected`: what it held before the launch, or before the launch's loop. */
    int is_unchanged;
//-
//+ references
    /* In place of `expected`: the kernel whose results it must match. */
    const char *reference;
    unsigned char *first_reference;
//-
//+ tolerances
    /* They are for expected values that only the run gives. Any one of them is enough. */
    const struct tolerance *tolerances;
    size_t tolerance_count;
//-
//+ flushing
    /* Where a zero may stand for a denormal. */
    enum { NOWHERE, IF_DEVICE_MAY, ON_ANY_DEVICE } flushing;
//-
//+ nmse
    /* The most that the normalised mean squared error may be. */
    double nmse;
//-
//+ unordered
    int is_unordered;
//-
    struct history history;
};

struct argument {
    const char *name;
    enum { VALUE, OWN_MEMORY, NAMED_MEMORY, LOCAL, NULL_POINTER, LOCAL_OR_NULL, SAMPLER } kind;
    /* The value, or what a named buffer is set to before the launch. */
    struct data value;
    struct memory memory;
    /* The bytes of local memory, or those of a sub-buffer from `start` on. */
    size_t size, start;
    enum { MAY_CHANGE, READ_ONLY, MAY_BE_READ_ONLY } access;
//+ named
    size_t buffer;
//-
//+ samplers
    cl_bool normalized_coords;
    cl_addressing_mode addressing_mode;
    cl_filter_mode filter_mode;
//-
//+ overlays
    /* The kernel gets this image, which is made from the buffer. */
    const struct image *overlay;
//-
};

//+ conditions
#ifdef __SIZEOF_INT128__
__extension__ typedef __int128 whole;
#else
typedef int64_t whole;
#endif

/* An array that a condition reads. */
struct condition_input {
    const struct type *type;
    enum { GIVEN, FINAL_ARGUMENT, FINAL_NAMED } kind;
    /* The size of the data, or else the index of the argument or of the named buffer. */
    size_t number;
    struct data data;
    struct history history;
};

struct condition {
    const char *text;
    whole (*holds)(void);
    struct condition_input *inputs;
    size_t input_count;
    const char *const *counters;
    size_t counter_count;
};

//-
//+ premises
/* What a named buffer held when the values of a launch were worked out from it. */
struct premise {
    size_t buffer;
    struct data contents, marks;
};

//-
struct launch {
    const char *kernel;
    struct program *program;
    cl_uint dimensions;
    /* A local size of 0 leaves it to the driver. */
    size_t global[3], local[3], offset[3];
    int has_offset;
    const struct argument *arguments;
    size_t argument_count;
    struct output *outputs;
    size_t output_count;
//+ conditions
    const struct condition *const *checks;
    size_t check_count;
//-
//+ premises
    const struct premise *premises;
    size_t premise_count;
//-
//+ local_memory
    /* What local memory is filled with in each round. */
    uint64_t local_fills[4];
//-
};

/* Launches that run in turn, so many times. The outputs count only in a stage's last iteration. */
struct iteration {
    uint64_t repeats;
    const struct launch *const *launches;
    size_t launch_count;
//+ until
    const struct condition *until;
    int lacks_outputs;
//-
};

/* A loop, or a launch that is in none. */
struct stage {
    uint64_t most_iterations;
    const struct iteration *iterations;
    size_t iteration_count;
//+ swaps
    /* The named buffers that change places between iterations. */
    const size_t (*swaps)[2];
    size_t swap_count;
//-
};

//-
struct test_case {
    const char *name;
    /* The device that it was exported with, if any. */
    const char *device, *platform, *driver;
    struct program *programs;
    size_t program_count;
//+ named
    const struct memory *buffers;
    size_t buffer_count;
//-
//+ launches
    const struct stage *stages;
    size_t stage_count;
//-
//+ printing
    const char *const *expected_lines;
    size_t expected_line_count;
//-
//+ expected_log
    /* The build's log must have one of these. */
    const char *const *expected_log;
    size_t expected_log_count;
//-
//+ device_extensions
    const char *const *device_extensions;
    size_t device_extension_count;
//-
//+ platform_extensions
    const char *const *platform_extensions;
    size_t platform_extension_count;
//-
//+ features
    const char *const *features;
    size_t feature_count;
//-
//+ omissions
    /* What the test checks, and this program cannot. */
    const char *const *omissions;
    size_t omission_count;
//-
};

