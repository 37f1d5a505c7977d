/* Scenes with memory that the application does not set whole. `main.c` includes this file. */

static const char *const UNSET_KERNELS =
    "typedef struct { char tag; long stamp; float value; } entry;\n"
    "kernel void ramp(global int *out) { out[get_global_id(0)] = get_global_id(0); }\n"
    "kernel void add_into(global int *sum) { sum[get_global_id(0)] += 1; }\n"
    "kernel void doubled(global const int *in, global int *out, global int *spare) {\n"
    "    out[get_global_id(0)] = 2 * in[get_global_id(0)]; }\n"
    "kernel void stamped(global const entry *in, global entry *out) {\n"
    "    size_t i = get_global_id(0);\n"
    "    out[i].tag = in[i].tag; out[i].stamp = in[i].stamp + 1; out[i].value = in[i].value; }\n"
    "kernel void paint(read_only image2d_t unused, write_only image2d_t out) {\n"
    "    write_imagef(out, (int2)(get_global_id(0), 0), (float4)(get_global_id(0) / 64.0f)); }\n";

static cl_kernel unset_kernel(const char *name) {
    static cl_program own;
    if (!own) own = built(from_text(UNSET_KERNELS));
    return kernel_of(own, name);
}

/* From now on, all memory from the heap is full of Zs, as if it had held the application's secrets.
 * A CPU's driver takes its buffers from there. */
static void litter(void) { mallopt(M_PERTURB, 'Z' ^ 0xff); }

static cl_mem unset_buffer(size_t bytes) {
    litter();
    cl_int code;
    cl_mem made = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    OK(code);
    cl_mem_flags flags;
    OK(clGetMemObjectInfo(made, CL_MEM_FLAGS, sizeof flags, &flags, NULL));
    printf("flags %d\n", (int)flags);
    return made;
}

/* A buffer of `LENGTH` integers, of which only the first half is set. */
static cl_mem half_set_buffer(void) {
    cl_mem made = unset_buffer(LENGTH * sizeof(int));
    OK(clEnqueueWriteBuffer(queue, made, CL_TRUE, 0, LENGTH / 2 * sizeof(int), numbers(), 0, NULL, NULL));
    return made;
}

static void on_one_buffer(const char *name, cl_mem memory, size_t global) {
    cl_kernel kernel = unset_kernel(name);
    SET(kernel, 0, memory);
    launch(queue, kernel, global);
    OK(clFinish(queue));
}

/* One kernel writes most of a new buffer, and the next adds to what it wrote. */
static void unset_output(void) {
    cl_mem out = unset_buffer(LENGTH * sizeof(int));
    on_one_buffer("ramp", out, 1000);
    on_one_buffer("add_into", out, 1000);
    print_sum(queue, out, 1000);
}

static void double_first(size_t count) {
    cl_kernel kernel = unset_kernel("doubled");
    cl_mem in = half_set_buffer(), out = unset_buffer(LENGTH * sizeof(int)), spare = unset_buffer(400);
    SET(kernel, 0, in);
    SET(kernel, 1, out);
    SET(kernel, 2, spare);
    launch(queue, kernel, count);
    print_sum(queue, out, LENGTH / 2);
}

static void half_set(void) { double_first(LENGTH / 2); }

/* Its bug: it reads the half that is not set. */
static void past_set_half(void) { double_first(LENGTH); }

/* The zeros that it copies look like those that the recorder has put into the new buffer. */
static void copies_zeros(void) {
    cl_kernel kernel = kernel_of(built(from_text(
        "kernel void copy(global float *in, global float *out) { out[get_global_id(0)] = *in; }")), "copy");
    cl_mem in = buffer(0, LENGTH, calloc(LENGTH, sizeof(float))), out = unset_buffer(LENGTH * sizeof(float));
    SET(kernel, 0, in);
    SET(kernel, 1, out);
    launch(queue, kernel, LENGTH / 2);
    OK(clFinish(queue));
}

/* Its bug: it adds into a buffer that is not set. */
static void adds_into_unset(void) { on_one_buffer("add_into", unset_buffer(LENGTH * sizeof(int)), LENGTH); }

/* The twins of that scene, each of which sets the buffer in another way. */
static void adds_into_set(void) {
    size_t bytes = LENGTH * sizeof(int), origin[3] = {0}, region[3] = {bytes, 1, 1};
    cl_mem zeros = buffer(0, LENGTH, calloc(1, bytes)), sum[5];
    for (int i = 0; i < 5; i++) sum[i] = unset_buffer(bytes);
    int zero = 0;
    OK(clEnqueueFillBuffer(queue, sum[0], &zero, sizeof zero, 0, bytes, 0, NULL, NULL));
    OK(clEnqueueCopyBuffer(queue, zeros, sum[1], 0, 0, bytes, 0, NULL, NULL));
    OK(clEnqueueCopyBufferRect(queue, zeros, sum[2], origin, origin, region, 0, 0, 0, 0, 0, NULL, NULL));
    OK(clEnqueueWriteBufferRect(queue, sum[3], CL_TRUE, origin, origin, region, 0, 0, 0, 0, calloc(1, bytes), 0, NULL, NULL));
    void *view = clEnqueueMapBuffer(queue, sum[4], CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes, 0, NULL, NULL, NULL);
    memset(view, 0, bytes);
    OK(clEnqueueUnmapMemObject(queue, sum[4], view, 0, NULL, NULL));
    for (int i = 0; i < 5; i++) on_one_buffer("add_into", sum[i], LENGTH - i);
}

/* A small part of a buffer so large that a GPU clears it with a fill. A CPU still gets a copy. */
static void pooled(void) {
    cl_buffer_region region = {4096, LENGTH * sizeof(int)};
    cl_mem part = clCreateSubBuffer(unset_buffer(65 << 20), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    on_one_buffer("ramp", part, 900);
    print_sum(queue, part, 900);
}

struct entry { cl_char tag; cl_long stamp; cl_float value; };

/* Structs whose padding holds other text of the host's than the heap does. */
static void padded(void) {
    struct entry entries[40];
    memset(entries, 'P', sizeof entries);
    for (int i = 0; i < 40; i++) entries[i].tag = i, entries[i].stamp = (1LL << 60) + i, entries[i].value = i / 3.0f;
    cl_mem in = buffer(0, sizeof entries / (sizeof(int)), entries), out = unset_buffer(sizeof entries);
    cl_kernel kernel = unset_kernel("stamped");
    SET(kernel, 0, in);
    SET(kernel, 1, out);
    launch(queue, kernel, 30);
    OK(clFinish(queue));
}

static void unset_images(void) {
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 64, .image_height = 8};
    cl_kernel kernel = unset_kernel("paint");
    litter();
    for (int i = 0; i < 2; i++) {
        cl_mem image = clCreateImage(context, 0, &format, &shape, NULL, NULL);
        SET(kernel, i, image);
    }
    launch(queue, kernel, 64);
    OK(clFinish(queue));
}

/* Host memory that is only lent for an output, and structs in a buffer that ends within one. */
static void lent_and_ragged(void) {
    litter();
    on_one_buffer("ramp", buffer(CL_MEM_USE_HOST_PTR | CL_MEM_WRITE_ONLY, LENGTH, aligned_alloc(4096, 4096)), 800);
    struct entry *entries = malloc(1024);
    for (int i = 0; i < 42; i++) entries[i].tag = i, entries[i].stamp = i, entries[i].value = i;
    entries[42].tag = 0, entries[42].stamp = 0;
    cl_mem in = buffer(0, 256, entries), out = unset_buffer(30 * sizeof *entries);
    cl_kernel kernel = unset_kernel("stamped");
    SET(kernel, 0, in);
    SET(kernel, 1, out);
    launch(queue, kernel, 29);
    OK(clFinish(queue));
}

/* Right kernels that use their memory as another type than they declare. */
static void recast(void) {
    cl_program own = built(from_text(
        "kernel void packed(global const float3 *in, global float *out) {\n"
        "    out[get_global_id(0)] = vload3(get_global_id(0), (global const float *)in).x; }\n"
        "kernel void bytewise(global int *out) { ((global uchar *)out)[get_global_id(0)] = 7; }"));
    float values[12] = {1.5f, 2.5f, 3.5f, 4.5f, 5.5f, 6.5f, 7.5f, 8.5f, 9.5f, 10.5f, 11.5f, 12.5f};
    cl_mem in = buffer(0, 12, values), out = unset_buffer(16), bytes = unset_buffer(64);
    cl_kernel packed = kernel_of(own, "packed"), bytewise = kernel_of(own, "bytewise");
    SET(packed, 0, in);
    SET(packed, 1, out);
    launch(queue, packed, 4);
    SET(bytewise, 0, bytes);
    launch(queue, bytewise, 30);
    OK(clFinish(queue));
}
