/* Scenes with unusual calls and unusual text. `main.c` includes this file. */

static const char *const ADD_STEP = "kernel void count_up(global int *v) { v[get_global_id(0)] += STEP; }";

static void CL_CALLBACK make_kernel(cl_program linked_program, void *place) {
    __atomic_store_n((cl_kernel *)place, kernel_of(linked_program, "count_up"), __ATOMIC_SEQ_CST);
}

static void count_with(cl_kernel kernel) {
    cl_mem values = buffer(0, 8, numbers());
    SET(kernel, 0, values);
    launch(queue, kernel, 8);
    print_sum(queue, values, 8);
}

static void link_callback(void) {
    static cl_kernel kernel;
    cl_program part = from_text(ADD_STEP);
    OK(clCompileProgram(part, 1, &device, "-DSTEP=2", 0, NULL, NULL, NULL, NULL));
    clLinkProgram(context, 1, &device, NULL, 1, &part, make_kernel, &kernel, NULL);
    while (!__atomic_load_n(&kernel, __ATOMIC_SEQ_CST)) usleep(1000);
    count_with(kernel);
}

/* A program that has a kernel cannot be built again. */
static void refused_build(void) {
    cl_program own = from_text(ADD_STEP);
    OK(clBuildProgram(own, 1, &device, "-DSTEP=3", NULL, NULL));
    kernel_of(own, "count_up");
    printf("%d\n", clBuildProgram(own, 1, &device, "-DSTEP=4", NULL, NULL));
    count_with(kernel_of(own, "count_up"));
}

static void task(void) {
    cl_mem values;
    cl_event event;
    cl_command_type type;
    OK(clEnqueueTask(queue, counter(program, &values), 0, NULL, &event));
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    printf("%x\n", type);
    print_sum(queue, values, 8);
}

/* Each name means something else in a header, or is no name there. */
static void awkward_text(void) {
    cl_program own = from_text(
        "kernel void null(global T *größe, global float *unwritten, int i, int $step) {\n"
        "    größe[get_global_id(0)] += i; unwritten[get_global_id(0)] = $step; }");
    OK(clBuildProgram(own, 1, &device, "-DT=unsigned/**/int -DUNUSED=${x}", NULL, NULL));
    cl_kernel kernel = kernel_of(own, "null");
    cl_mem first = buffer(0, 8, numbers()), second = buffer(0, 8, numbers());
    int step = 3;
    SET(kernel, 0, first);
    SET(kernel, 1, second);
    SET(kernel, 2, step);
    SET(kernel, 3, step);
    launch(queue, kernel, 5);
    print_sum(queue, first, 8);
}

/* Whoever starts the application writes the headers. */
static void nested_headers(void) {
    const char *texts[] = {"#include <first.h>\n", ADD_STEP};
    cl_program own = clCreateProgramWithSource(context, 2, texts, NULL, NULL);
    OK(clBuildProgram(own, 1, &device, "-I headers -I other", NULL, NULL));
    count_with(kernel_of(own, "count_up"));
}

/* No directive includes either header, and the step is another one without the second. */
static void implied_headers(void) {
    const char *texts[] = {"#if __has_include(<wide.h>)\n#define STEP WIDE\n#else\n#define STEP 1\n#endif\n", ADD_STEP};
    cl_program own = clCreateProgramWithSource(context, 2, texts, NULL, NULL);
    OK(clBuildProgram(own, 1, &device, "-I headers -include forced.h", NULL, NULL));
    count_with(kernel_of(own, "count_up"));
}

/* Values that lie close together, and whole numbers. */
static void close_values(void) {
    cl_program own = built(from_text(
        "kernel void warm(global float *kelvin, global float *place) {\n"
        "    int i = get_global_id(0); kelvin[i] = 293.15f + 0.002f * i; place[i] = 20000 + 500 * i; }"));
    on_two_buffers(kernel_of(own, "warm"), 8);
}

static void doubles(void) {
    const char *text = "kernel void count_up(global int *v) { v[get_global_id(0)] = v[get_global_id(0)] * (double)1.5; }\n"
                       "#ifndef cl_khr_fp64\n#error\n#endif";
    count_once(built(from_text(text)));
}
