//+ launches
static cl_command_queue queue;

/* A buffer is a sub-buffer between two guards, whose bytes show an access out of bounds. */
struct allocation {
    const struct memory *memory;
    size_t size, guard;
    cl_mem with_guards, object;
    /* What it holds with its guards, as last written or read. */
    unsigned char *bytes;
    /* What it held when the current stage began. */
    unsigned char *before_stage;
};

//+ named
/* One for each of the case's buffers. */
static struct allocation *named;

//-
static size_t size_with_guards(const struct allocation *allocation)
{
    return allocation->size + 2 * allocation->guard;
}

static void transfer_buffer(cl_mem buffer, void *bytes, size_t size, int is_write)
{
    if (is_write)
        require_success(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL),
                        "clEnqueueWriteBuffer");
    else
        require_success(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL),
                        "clEnqueueReadBuffer");
}

static cl_mem make_buffer(size_t size)
{
    cl_int error;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &error);
    require_success(error, "clCreateBuffer");
    return buffer;
}

static cl_mem make_sub_buffer(cl_mem buffer, size_t start, size_t size)
{
    cl_int error;
    cl_buffer_region region = {start, size};
    cl_mem part = clCreateSubBuffer(buffer, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                                    &region, &error);
    require_success(error, "clCreateSubBuffer");
    return part;
}

//+ images
static void transfer_image(cl_mem image, const size_t *extent, void *bytes, int is_write)
{
    const size_t origin[3] = {0, 0, 0};
    if (is_write)
        require_success(
            clEnqueueWriteImage(queue, image, CL_TRUE, origin, extent, 0, 0, bytes, 0, NULL, NULL),
            "clEnqueueWriteImage");
    else
        require_success(
            clEnqueueReadImage(queue, image, CL_TRUE, origin, extent, 0, 0, bytes, 0, NULL, NULL),
            "clEnqueueReadImage");
}

/* It is made from `buffer`, unless that is NULL. */
static cl_mem make_image(const struct image *image, cl_mem buffer, size_t row_bytes)
{
    cl_int error;
    cl_image_desc description;
    memset(&description, 0, sizeof description);
    description.image_type = image->type;
    description.image_width = image->extent[0];
    if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        description.image_array_size = image->extent[1];
    else if (image->type != CL_MEM_OBJECT_IMAGE1D && image->type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        description.image_height = image->extent[1];
    if (image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        description.image_array_size = image->extent[2];
    if (image->type == CL_MEM_OBJECT_IMAGE3D)
        description.image_depth = image->extent[2];
    description.image_row_pitch = row_bytes;
    description.buffer = buffer;
    cl_mem made = clCreateImage(context, image->flags, &image->format, &description, NULL, &error);
    require_success(error, "clCreateImage");
    return made;
}

//-
/* Writes or reads all of it, with its guards. */
static void transfer(const struct allocation *allocation, void *bytes, int is_write)
{
//+ images
    if (allocation->memory->image) {
        transfer_image(allocation->object, allocation->memory->image->extent, bytes, is_write);
        return;
    }
//-
    transfer_buffer(allocation->with_guards, bytes, size_with_guards(allocation), is_write);
}

/* Gives whole elements this round's fill. */
static void put_fill(const struct type *type, unsigned char *bytes, size_t length)
{
    for (size_t at = 0; at < length * type->width; at++) {
        uint64_t bits = fill_at(scalar_at(type, at), at);
        memcpy(bytes + offset_of(type, at), &bits, size_of(scalar_at(type, at)));
    }
}

/* The guards go on with the buffer's row of elements. In the first round they differ from place to
 * place and from one `seed` to the next, so that a copy from one guard into another shows. */
static void put_guards(const struct allocation *allocation, size_t seed)
{
    const struct type *type = allocation->memory->type;
    size_t guard = allocation->guard, length = (guard + type->size - 1) / type->size;
    unsigned char *row = scratch(length * type->size);
    for (size_t at = 0; at < length * type->size; at++)
        row[at] = (unsigned char)(0x8b + ((scrambled(at / 8 + 1) >> at % 8 * 8) + seed) % 32);
    if (this_round > 0)
        put_fill(type, row, length);
    for (size_t at = 0; this_round == 0 && at < length * type->width; at++) {
        enum scalar scalar = scalar_at(type, at);
        size_t top = size_of(scalar) - 1;
        if (is_float(scalar))
            row[offset_of(type, at) + top] = (unsigned char)(fill_at(scalar, at) >> 8 * top);
    }
    memcpy(allocation->bytes, row + length * type->size - guard, guard);
    memcpy(allocation->bytes + guard + allocation->size, row, guard);
}

static struct allocation allocate(const struct memory *memory, size_t seed)
{
    struct allocation made = {.memory = memory, .size = memory->length * memory->type->size};
    size_t alignment = (size_t)device_number(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
//+ images
    if (memory->image)
        made.object = make_image(memory->image, NULL, 0);
//-
    if (!made.object) {
        made.guard = GUARD_BYTES > 0 && alignment > GUARD_BYTES ? alignment : GUARD_BYTES;
        made.object = made.with_guards = make_buffer(size_with_guards(&made));
    }
    made.bytes = zeros(size_with_guards(&made));
    if (made.guard) {
        made.object = make_sub_buffer(made.with_guards, made.guard, made.size);
        put_guards(&made, seed);
    }
    if (memory->contents.size)
        memcpy(made.bytes + made.guard, expanded(&memory->contents, made.size), made.size);
    else
        put_fill(memory->type, made.bytes + made.guard, memory->length);
    transfer(&made, made.bytes, 1);
    return made;
}

static void release(struct allocation *allocation)
{
    clReleaseMemObject(allocation->object);
    if (allocation->guard)
        clReleaseMemObject(allocation->with_guards);
    free(allocation->bytes);
    free(allocation->before_stage);
}

//-
