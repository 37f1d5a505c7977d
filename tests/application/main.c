/* An application for `kernlit record` to watch. Each argument names a scene, and each scene uses one
 * part of OpenCL and prints a sum of its results. Run it in this folder.
 *
 *   cc -pthread main.c -l:libOpenCL.so.1
 *
 * It releases almost nothing, since it ends at once. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "settings.h"

#define OPTIONS "-I include -DBIAS=0.25f"
#define LENGTH 1024
#define OK(call) require((call), #call)
#define SET(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof(value), &(value)))

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;

static void require(cl_int code, const char *what) {
    if (code == CL_SUCCESS) return;
    fprintf(stderr, "%s gave %d\n", what, code);
    exit(9);
}

static char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    char *bytes = calloc(1 << 24, 1);
    *size = fread(bytes, 1, (1 << 24) - 1, file);
    fclose(file);
    return bytes;
}

static cl_program from_text(const char *text) {
    return clCreateProgramWithSource(context, 1, &text, NULL, NULL);
}

static cl_program built(cl_program made) {
    OK(clBuildProgram(made, 1, &device, OPTIONS, NULL, NULL));
    return made;
}

static cl_program from_source(void) {
    size_t size;
    return built(from_text(read_file("kernels.clc", &size)));
}

static cl_kernel kernel_of(cl_program own, const char *name) {
    cl_int code;
    cl_kernel kernel = clCreateKernel(own, name, &code);
    OK(code);
    return kernel;
}

static int *numbers(void) {
    int *values = aligned_alloc(4096, LENGTH * sizeof(int));
    for (int i = 0; i < LENGTH; i++) values[i] = 3 * i + 1;
    return values;
}

static cl_mem buffer(cl_mem_flags flags, size_t length, void *values) {
    if (!(flags & CL_MEM_USE_HOST_PTR)) flags |= CL_MEM_COPY_HOST_PTR;
    cl_int code;
    cl_mem made = clCreateBuffer(context, flags, length * sizeof(int), values, &code);
    OK(code);
    return made;
}

static void launch(cl_command_queue on, cl_kernel kernel, size_t global) {
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &global, NULL, 0, NULL, NULL));
}

static void print_sum(cl_command_queue on, cl_mem memory, size_t length) {
    unsigned values[LENGTH], sum = 0;
    OK(clEnqueueReadBuffer(on, memory, CL_TRUE, 0, length * sizeof(int), values, 0, NULL, NULL));
    for (size_t i = 0; i < length; i++) sum = 31 * sum + values[i];
    printf("%u\n", sum);
}

static void add(cl_mem a, cl_mem b, cl_mem sum, size_t length) {
    cl_kernel kernel = kernel_of(program, "add");
    SET(kernel, 0, a);
    SET(kernel, 1, b);
    SET(kernel, 2, sum);
    launch(queue, kernel, length);
}

/* A kernel that adds 1 to each element of a new buffer. */
static cl_kernel counter(cl_program own, cl_mem *values) {
    cl_kernel kernel = kernel_of(own, "count_up");
    *values = buffer(0, 8, numbers());
    SET(kernel, 0, *values);
    return kernel;
}

static void count_once(cl_program own) {
    cl_mem values;
    launch(queue, counter(own, &values), 8);
    print_sum(queue, values, 8);
}

/* A struct by value, and an output whose end stays untouched. */
static void floats(void) {
    float in[LENGTH], out[LENGTH];
    for (int i = 0; i < LENGTH; i++) in[i] = i / 7.0f, out[i] = 5;
    settings how = {1000, 1.5f};
    cl_mem from = buffer(CL_MEM_READ_ONLY, LENGTH, in), to = buffer(0, LENGTH, out);
    cl_kernel kernel = kernel_of(program, "amplify");
    SET(kernel, 0, how);
    SET(kernel, 1, from);
    SET(kernel, 2, to);
    launch(queue, kernel, LENGTH);
    print_sum(queue, to, LENGTH);
}

/* One buffer twice, overlapping parts of one, and a null pointer. */
static void aliases(void) {
    cl_mem whole = buffer(0, LENGTH, numbers()), small = buffer(0, 4, numbers());
    cl_buffer_region region = {512 * sizeof(int), 8 * sizeof(int)};
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    add(small, small, small, 4);
    add(whole, small, part, 3);
    add(part, NULL, small, 2);
    print_sum(queue, whole, LENGTH);
    print_sum(queue, small, 4);
}

/* Memory of the host's, memory that is written through a map, and memory that the host cannot read. */
static void host_memory(void) {
    cl_mem own = buffer(CL_MEM_USE_HOST_PTR, LENGTH, numbers());
    cl_mem mapped = buffer(CL_MEM_ALLOC_HOST_PTR, 16, numbers());
    cl_mem hidden = buffer(CL_MEM_HOST_NO_ACCESS, 16, numbers());
    int *view = clEnqueueMapBuffer(queue, mapped, CL_TRUE, CL_MAP_WRITE, 0, 64, 0, NULL, NULL, NULL);
    view[2] = 777;
    OK(clEnqueueUnmapMemObject(queue, mapped, view, 0, NULL, NULL));
    add(mapped, own, hidden, 16);
    add(hidden, mapped, own, 8);
    print_sum(queue, own, LENGTH);
}

static void groups(void) {
    cl_mem in = buffer(0, 64, numbers()), sums = buffer(0, 3, numbers());
    cl_kernel kernel = kernel_of(program, "group_sums");
    SET(kernel, 0, in);
    OK(clSetKernelArg(kernel, 1, 16 * sizeof(int), NULL));
    SET(kernel, 2, sums);
    size_t offset = 16, global = 48, local = 16;
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &local, 0, NULL, NULL));
    print_sum(queue, sums, 3);
}

static void images(void) {
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 6};
    cl_mem in = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, numbers(), NULL);
    cl_mem out = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, numbers(), NULL);
    cl_sampler how = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    cl_kernel kernel = kernel_of(program, "shift");
    SET(kernel, 0, in);
    SET(kernel, 1, how);
    SET(kernel, 2, out);
    size_t origin[3] = {0}, global[3] = {8, 5, 1};
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, NULL, 0, NULL, NULL));
    unsigned pixels[40];
    OK(clEnqueueReadImage(queue, out, CL_TRUE, origin, global, 0, 0, pixels, 0, NULL, NULL));
    printf("%u\n", pixels[39]);
}

/* A launch waits for an event that this thread sets only afterwards, and then one waits for none. */
static void gated_on(cl_command_queue on, cl_int status) {
    cl_mem values;
    cl_kernel kernel = counter(program, &values);
    cl_event gate = clCreateUserEvent(context, NULL), done;
    size_t global = 4;
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &global, NULL, 1, &gate, &done));
    OK(clSetUserEventStatus(gate, status));
    printf("%d\n", clWaitForEvents(1, &done));
    if (status != CL_COMPLETE) return;
    launch(on, kernel, global);
    OK(clFinish(on));
    print_sum(on, values, 8);
}

static void user_event(void) { gated_on(queue, CL_COMPLETE); }

static void cancelled(void) { gated_on(clCreateCommandQueue(context, device, 0, NULL), -1); }

/* A user event that nothing waits for, which is never set. */
static void idle_event(void) { clCreateUserEvent(context, NULL); }

/* A launch that waits for a user event only because it is queued behind another. */
static void queued_behind(void) {
    cl_mem values;
    cl_kernel kernel = counter(program, &values);
    cl_event gate = clCreateUserEvent(context, NULL);
    OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    launch(queue, kernel, 8);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    print_sum(queue, values, 8);
}

/* It tries local sizes until the driver takes one, as a tuner does. */
static void tuned(void) {
    cl_mem values;
    cl_kernel kernel = counter(program, &values);
    size_t global = 8, local = 1 << 20;
    while (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL)) local /= 32;
    print_sum(queue, values, 8);
}

/* A small step on large values, in a buffer that the kernel takes as bytes. */
static void stepped(void) {
    const char *text = "#define AT(i) *(global REAL *)(bytes + 4 * (i))\n"
                       "kernel void step_on(global uchar *bytes) { AT(get_global_id(0)) += 0.05f; }";
    cl_program own = from_text(text);
    OK(clBuildProgram(own, 1, &device, "-DREAL=float", NULL, NULL));
    float start[2] = {1000, 1001};
    cl_mem values = buffer(0, 2, start);
    cl_kernel kernel = kernel_of(own, "step_on");
    SET(kernel, 0, values);
    launch(queue, kernel, 2);
    print_sum(queue, values, 2);
}

static void out_of_order(void) {
    cl_command_queue_properties mode = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    cl_command_queue loose = clCreateCommandQueue(context, device, mode, NULL);
    cl_mem values;
    cl_kernel kernel = counter(program, &values);
    cl_event first, second;
    size_t global = 8;
    OK(clEnqueueNDRangeKernel(loose, kernel, 1, NULL, &global, NULL, 0, NULL, &first));
    OK(clEnqueueNDRangeKernel(loose, kernel, 1, NULL, &global, NULL, 1, &first, &second));
    OK(clWaitForEvents(1, &second));
    print_sum(loose, values, 8);
    gated_on(loose, CL_COMPLETE);
}

static void *count_often(void *values) {
    cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = counter(program, values);
    for (int i = 0; i < 50; i++) launch(own, kernel, 8);
    OK(clFinish(own));
    return NULL;
}

static void threads(void) {
    pthread_t all[4];
    cl_mem values[4];
    for (int i = 0; i < 4; i++) pthread_create(&all[i], NULL, count_often, &values[i]);
    for (int i = 0; i < 4; i++) pthread_join(all[i], NULL);
    for (int i = 0; i < 4; i++) print_sum(queue, values[i], 8);
}

/* Two sources that share a header without a guard, which is given as a program. */
static void linked(void) {
    cl_program header = from_text("typedef struct { int by; } amount; int raised(int v, amount a);");
    cl_program parts[2] = {
        from_text("#include \"own/amount.h\"\nint raised(int v, amount a) { return v + a.by; }"),
        from_text("#include \"own/amount.h\"\nkernel void count_up(global int *v) {\n"
                  "    amount a = {STEP}; v[get_global_id(0)] = raised(v[get_global_id(0)], a); }"),
    };
    const char *name = "own/amount.h";
    for (int i = 0; i < 2; i++)
        OK(clCompileProgram(parts[i], 1, &device, "-DSTEP=5", 1, &header, &name, NULL, NULL));
    count_once(clLinkProgram(context, 1, &device, NULL, 2, parts, NULL, NULL, NULL));
}

/* It builds from `cache.bin` if the driver takes that, and otherwise writes the file. */
static void cached(void) {
    size_t size;
    const unsigned char *binary = (unsigned char *)read_file("cache.bin", &size);
    cl_program own = binary ? clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL) : NULL;
    if (own) {
        count_once(built(own));
        return;
    }
    own = from_source();
    OK(clGetProgramInfo(own, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *bytes = malloc(size);
    OK(clGetProgramInfo(own, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
    FILE *file = fopen("cache.bin", "wb");
    fwrite(bytes, 1, size, file);
    fclose(file);
}

/* The kernel in `program.spv` must take one buffer of 32-bit integers. */
static void spirv(void) {
    size_t size;
    const char *code = read_file("program.spv", &size);
    cl_program own = clCreateProgramWithIL(context, code, size, NULL);
    OK(clBuildProgram(own, 1, &device, NULL, NULL, NULL));
    cl_kernel kernel;
    OK(clCreateKernelsInProgram(own, 1, &kernel, NULL));
    cl_mem values = buffer(0, 8, numbers());
    SET(kernel, 0, values);
    OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    print_sum(queue, values, 8);
}

static void shared_memory(void) {
    cl_kernel kernel = kernel_of(program, "count_up");
    OK(clSetKernelArgSVMPointer(kernel, 0, clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0)));
    launch(queue, kernel, 8);
    OK(clFinish(queue));
}

static void on_two_buffers(cl_kernel kernel, size_t global) {
    cl_mem first = buffer(0, 8, numbers()), second = buffer(0, 8, numbers());
    SET(kernel, 0, first);
    SET(kernel, 1, second);
    launch(queue, kernel, global);
    OK(clFinish(queue));
}

/* Only compilers for a CPU have this clock. */
static void varying(void) {
    const char *text = "kernel void timed(global const int *in, global int *out) {\n"
                       "    out[0] = in[1]; out[2] = -1; out[1] = __builtin_readcyclecounter(); }\n"
                       "kernel void turned(global const int *in, global int *out) {\n"
                       "    uint turn = (uint)__builtin_readcyclecounter() % 1009;\n"
                       "    for (int i = 0; i < 1009; i++) out[(i + turn) % 1009] = -in[i]; }";
    cl_program own = built(from_text(text));
    on_two_buffers(kernel_of(own, "timed"), 1);
    /* With so many orders, no few runs have the same one. */
    cl_kernel kernel = kernel_of(own, "turned");
    cl_mem in = buffer(0, LENGTH, numbers()), out = clCreateBuffer(context, 0, LENGTH * sizeof(int), NULL, NULL);
    SET(kernel, 0, in);
    SET(kernel, 1, out);
    launch(queue, kernel, 1);
    OK(clFinish(queue));
}

/* A header that is named by its absolute path changes after the build, so no replay can agree. */
static void edited(void) {
    char folder[4096], text[8192];
    snprintf(text, sizeof text, "#include \"%s/level.h\"\n%s", getcwd(folder, sizeof folder),
             "kernel void level(global const int *in, global int *out) { *out = LEVEL; }");
    require(system("echo '#define LEVEL 2' > level.h"), "writing level.h");
    on_two_buffers(kernel_of(built(from_text(text)), "level"), 1);
    require(system("echo '#define LEVEL 3' > level.h"), "writing level.h");
}

static void buggy(void) { on_two_buffers(kernel_of(program, "differences"), 8); }

/* Only the last of ten launches crashes. Never run this on a GPU. */
static void crash(void) {
    cl_mem out = buffer(0, 16, numbers());
    cl_kernel kernel = kernel_of(program, "store_at");
    SET(kernel, 0, out);
    for (cl_long i = 1; i <= 10; i++) {
        cl_long at = i < 10 ? i : 1LL << 44;
        SET(kernel, 1, at);
        launch(queue, kernel, 1);
        OK(clFinish(queue));
    }
}

/* Twenty launches, of which only the last has another size. */
static void many(void) {
    cl_mem values;
    cl_kernel kernel = counter(program, &values);
    for (int i = 1; i <= 20; i++) launch(queue, kernel, i < 20 ? 8 : 4);
    print_sum(queue, values, 8);
}

/* Prints the microseconds that a tiny launch takes, once the first ones are over. */
static void timed(void) {
    cl_mem values;
    cl_kernel kernel = counter(program, &values);
    struct timespec start, end;
    for (int batch = -10; batch < 500; batch++) {
        if (batch == 0) clock_gettime(CLOCK_MONOTONIC, &start);
        for (int i = 0; i < 100; i++) {
            SET(kernel, 0, values);
            launch(queue, kernel, 8);
        }
        OK(clFinish(queue));
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n", ((end.tv_sec - start.tv_sec) * 1e6 + (end.tv_nsec - start.tv_nsec) / 1e3) / 50000);
}

static void fail(void) { exit(5); }

/* Makes the file `waiting`, and waits for a signal as an application with a window would. */
static void wait(void) {
    fclose(fopen("waiting", "w"));
    pause();
}

#include "awkward.c"
#include "unset.c"
#include "memory.c"

#define SCENE(name) {#name, name}
static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    SCENE(floats),  SCENE(aliases),      SCENE(host_memory), SCENE(groups),        SCENE(images),
    SCENE(threads), SCENE(out_of_order), SCENE(user_event),  SCENE(linked),        SCENE(cached),
    SCENE(spirv),   SCENE(varying),      SCENE(buggy),       SCENE(shared_memory), SCENE(crash),
    SCENE(many),    SCENE(timed),        SCENE(edited),      SCENE(fail),          SCENE(wait),
    SCENE(tuned),   SCENE(cancelled),    SCENE(stepped),     SCENE(queued_behind), SCENE(idle_event),
    SCENE(link_callback), SCENE(refused_build),   SCENE(task),          SCENE(awkward_text),
    SCENE(close_values),  SCENE(doubles),         SCENE(unset_output),  SCENE(half_set),
    SCENE(past_set_half), SCENE(adds_into_unset), SCENE(adds_into_set), SCENE(pooled),
    SCENE(padded),        SCENE(unset_images),    SCENE(recast),        SCENE(lent_and_ragged),
    SCENE(nested_headers), SCENE(implied_headers), SCENE(copies_zeros),
    SCENE(buffer_images), SCENE(past_set_image), SCENE(pitched_images), SCENE(kept_flags),
    SCENE(broken_flags),  SCENE(hidden_image),
};

int main(int count, char **words) {
    cl_platform_id platform;
    cl_uint platforms;
    OK(clGetPlatformIDs(1, &platform, &platforms));
    printf("%u platforms\n", platforms);
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    program = from_source();
    for (int word = 1; word < count; word++) {
        size_t at = 0, known = sizeof scenes / sizeof *scenes;
        while (at < known && strcmp(scenes[at].name, words[word]) != 0) at++;
        require(at < known ? CL_SUCCESS : CL_INVALID_VALUE, words[word]);
        scenes[at].play();
    }
    return 0;
}
