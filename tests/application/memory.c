/* Scenes with images that are made from buffers, and with flags. `main.c` includes this file. */

static const char *const MEMORY_KERNELS =
    "kernel void fetch(read_only image1d_buffer_t in, global int *out) {\n"
    "    int i = get_global_id(0); out[i] = 3 * read_imagei(in, i).y; }\n"
    "kernel void column(read_only image2d_t in, global int *out) {\n"
    "    int y = get_global_id(0); out[y] = read_imagei(in, (int2)(1, y)).x; }\n"
    "kernel void stripe(write_only image2d_t out, global const int *in) {\n"
    "    int y = get_global_id(0); write_imagei(out, (int2)(1, y), (int4)(-in[y])); }\n"
    "kernel void move(global int *from, global int *to) {\n"
    "    int i = get_global_id(0); to[i] = from[i]; }\n"
    "kernel void drain(global int *from, global int *to) {\n"
    "    int i = get_global_id(0); to[i] = from[i]; from[i] = 0; }\n"
    "kernel void accumulate(global int *from, global int *to) {\n"
    "    int i = get_global_id(0); to[i] += from[i]; }\n";

static void on_two(const char *name, cl_mem first, cl_mem second, size_t global) {
    static cl_program own;
    if (!own) own = built(from_text(MEMORY_KERNELS));
    cl_kernel kernel = kernel_of(own, name);
    SET(kernel, 0, first);
    SET(kernel, 1, second);
    launch(queue, kernel, global);
    print_sum(queue, second, global);
}

/* An image of four integers in each pixel. With a height of 0, it is an `image1d_buffer_t`. */
static cl_mem image_of(cl_mem source, size_t width, size_t height, size_t pitch) {
    cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
    cl_image_desc shape = {.image_type = height ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE1D_BUFFER,
                           .image_width = width, .image_height = height, .image_row_pitch = 16 * pitch};
    shape.buffer = source;
    cl_int code;
    cl_mem made = clCreateImage(context, 0, &format, &shape, NULL, &code);
    OK(code);
    return made;
}

static cl_mem part_of(cl_mem whole, cl_mem_flags flags, size_t first, size_t count) {
    cl_buffer_region region = {first * sizeof(int), count * sizeof(int)};
    cl_int code;
    cl_mem made = clCreateSubBuffer(whole, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    OK(code);
    return made;
}

/* An image of a buffer that is set in part, and one beside a part of its own buffer. */
static void buffer_images(void) {
    on_two("fetch", image_of(half_set_buffer(), LENGTH / 4, 0, 0), unset_buffer(64), 16);
    cl_mem whole = buffer(0, LENGTH, numbers());
    on_two("fetch", image_of(whole, LENGTH / 4, 0, 0), part_of(whole, 0, 512, 8), 8);
}

/* Its bug: it reads the half of the image's buffer that is not set. */
static void past_set_image(void) {
    on_two("fetch", image_of(half_set_buffer(), LENGTH / 4, 0, 0), unset_buffer(LENGTH), LENGTH / 4);
}

/* A 2-D image with gaps between its rows: alone, and with a buffer that lies in a gap. */
static void pitched_images(void) {
    cl_mem whole = buffer(0, LENGTH, numbers()), image = image_of(whole, 2, 4, 64);
    on_two("column", image, unset_buffer(16), 2);
    on_two("column", image, part_of(whole, 0, 128, 4), 4);
    on_two("stripe", image, part_of(whole, 0, 128, 4), 4);
}

/* Parts of one buffer with flags of their own, and a part that inherits its flag. */
static void kept_flags(void) {
    cl_mem whole = buffer(0, LENGTH, numbers()), room = buffer(CL_MEM_WRITE_ONLY, LENGTH, numbers());
    on_two("move", part_of(whole, CL_MEM_READ_ONLY, 512, 8), part_of(whole, CL_MEM_WRITE_ONLY, 0, 8), 8);
    on_two("move", part_of(whole, CL_MEM_READ_ONLY, 256, 8), part_of(room, 0, 512, 8), 4);
}

/* Each kernel has a bug that does no harm on a CPU. */
static void broken_flags(void) {
    on_two("accumulate", buffer(0, 8, numbers()), buffer(CL_MEM_WRITE_ONLY, 8, numbers()), 4);
    on_two("drain", buffer(CL_MEM_READ_ONLY, 8, numbers()), unset_buffer(32), 4);
}

/* An image of a buffer that the host cannot read, and that it has released. */
static void hidden_image(void) {
    cl_mem hidden = buffer(CL_MEM_HOST_NO_ACCESS, LENGTH, numbers()), image = image_of(hidden, 4, 0, 0);
    OK(clReleaseMemObject(hidden));
    on_two("fetch", image, unset_buffer(16), 4);
}
