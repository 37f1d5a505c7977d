//+ launches
/* One argument during and after one launch. */
struct passed {
    /* It is NULL unless the argument is a buffer or an image. */
    struct allocation *allocation;
    struct view before, after;
    /* What the kernel gets, if that was made only for this argument. */
    cl_mem temporary;
//+ overlays
    cl_mem under_overlay;
//-
//+ samplers
    cl_sampler sampler;
//-
};

static cl_kernel make_kernel(cl_program program, const char *name)
{
    cl_int error;
    cl_kernel kernel = clCreateKernel(program, name, &error);
    /* PoCL renames a kernel that has the name of a built-in function. */
    if (error == CL_INVALID_KERNEL_NAME && is_pocl()) {
        char *renamed = strcpy(scratch(strlen(name) + 4), "_cl_");
        kernel = clCreateKernel(program, strcat(renamed, name), &error);
    }
    require_success(error, "clCreateKernel");
    return kernel;
}

static cl_ulong local_memory_of(cl_kernel kernel)
{
    cl_ulong bytes = 0;
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    return bytes;
}

//+ local_memory
/* Drivers do not clear local memory between kernels. So a kernel that runs just before the tested
 * one leaves a fill there, and a read of what was never set changes the results. */
static void fill_local_memory(cl_ulong needed, uint64_t fill)
{
    static cl_kernel filler;
    static cl_ulong overhead;
    if (!filler) {
        cl_program program = program_of_source(local_filler);
        require_success(clBuildProgram(program, 1, &device, "", NULL, NULL), "the filler's build");
        filler = make_kernel(program, "kernlit_fill");
        overhead = (local_memory_of(filler) + 15) / 16 * 16;
    }
    cl_uint units = (cl_uint)device_number(CL_DEVICE_MAX_COMPUTE_UNITS), none_yet = 0;
    int is_cpu = device_number(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    cl_ulong bytes = device_number(CL_DEVICE_LOCAL_MEM_SIZE) - overhead;
    if (is_cpu && bytes > needed + 8192)
        bytes = needed + 8192;
    /* On a CPU, the first groups wait a while for each other, so that each thread gets one. */
    cl_uint threads = is_cpu ? units : 0, tries = is_pocl() ? 1 << 26 : 1 << 22;
    cl_uint even = (cl_uint)fill, odd = (cl_uint)(fill >> 32);
    cl_uint values[] = {(cl_uint)(bytes / 4), even, odd, none_yet, threads, tries};
    cl_mem arrived = make_buffer(sizeof none_yet);
    transfer_buffer(arrived, &none_yet, sizeof none_yet, 1);
    clSetKernelArg(filler, 0, (size_t)bytes / 4 * 4, NULL);
    clSetKernelArg(filler, 1, sizeof arrived, &arrived);
    for (cl_uint at = 0; at < COUNT(values); at++)
        clSetKernelArg(filler, 2 + at, sizeof values[at], &values[at]);
    size_t local = 1;
    clGetKernelWorkGroupInfo(filler, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof local, &local, NULL);
    local = local > 64 ? 64 : local;
    size_t global = local * units * 8;
    require_success(clEnqueueNDRangeKernel(queue, filler, 1, NULL, &global, &local, 0, NULL, NULL),
                    "the filler's launch");
    clReleaseMemObject(arrived);
}

//-
//+ overlays
/* The bytes from an argument's start to the end of its buffer's guard. */
static size_t size_from_start(const struct passed *passed)
{
    return passed->allocation->size + passed->allocation->guard - passed->before.start;
}

/* Not every driver makes an image from a sub-buffer, so the image gets a copy of the bytes. */
static void make_overlay(struct image image, struct passed *passed)
{
    unsigned char *bytes = passed->allocation->bytes + passed->allocation->guard;
    bytes += passed->before.start;
    /* PoCL before version 7 cannot write such an image, but takes a plain one in its place. */
    if (image.flags != CL_MEM_READ_ONLY && is_pocl() && device_version(CL_DRIVER_VERSION) < 70) {
        image.type = CL_MEM_OBJECT_IMAGE1D;
        passed->temporary = make_image(&image, NULL, 0);
        transfer_image(passed->temporary, image.extent, bytes, 1);
        return;
    }
    passed->under_overlay = make_buffer(size_from_start(passed));
    transfer_buffer(passed->under_overlay, bytes, size_from_start(passed), 1);
    passed->temporary = make_image(&image, passed->under_overlay, image.row_bytes);
}

/* Gives the buffer the bytes that the kernel has changed in the image. */
static void finish_overlay(const struct image *image, const struct passed *passed)
{
    const struct allocation *allocation = passed->allocation;
    size_t start = allocation->guard + passed->before.start, size = size_from_start(passed);
    unsigned char *copy = scratch_copy(allocation->bytes + start, size);
    unsigned char *merged = scratch(size_with_guards(allocation));
    if (passed->under_overlay) {
        transfer_buffer(passed->under_overlay, copy, size, 0);
        clReleaseMemObject(passed->under_overlay);
    } else {
        transfer_image(passed->temporary, image->extent, copy, 0);
    }
    transfer(allocation, merged, 0);
    for (size_t at = 0; at < size; at++)
        if (copy[at] != allocation->bytes[start + at])
            merged[start + at] = copy[at];
    transfer(allocation, merged, 1);
}

//-
static struct view view_of(const struct argument *argument, const struct allocation *allocation)
{
    size_t size = argument->size ? argument->size : allocation->size;
    const unsigned char *first = allocation->bytes + allocation->guard + argument->start;
    return (struct view){scratch_copy(first, size), size, argument->start};
}

static struct allocation *allocation_for(const struct argument *argument, size_t index)
{
//+ named
    if (argument->kind == NAMED_MEMORY) {
        struct allocation *buffer = &named[argument->buffer];
        size_t size = argument->size ? argument->size : buffer->size;
        if (argument->value.size) {
            unsigned char *first = buffer->bytes + buffer->guard + argument->start;
            memcpy(first, expanded(&argument->value, size), size);
            transfer(buffer, buffer->bytes, 1);
        }
        return buffer;
    }
//-
    if (argument->kind != OWN_MEMORY)
        return NULL;
    struct allocation *own = scratch(sizeof *own);
    *own = allocate(&argument->memory, index);
    return own;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, const struct argument *argument,
                           struct passed *passed)
{
    const struct allocation *allocation = passed->allocation;
    cl_mem object = NULL;
    if (argument->kind == VALUE)
        return clSetKernelArg(kernel, index, argument->size,
                              expanded(&argument->value, argument->size));
    if (argument->kind == LOCAL || argument->kind == LOCAL_OR_NULL) {
        cl_int error = clSetKernelArg(kernel, index, argument->size, NULL);
        if (argument->kind == LOCAL || error == CL_SUCCESS)
            return error;
    }
//+ samplers
    if (argument->kind == SAMPLER) {
        cl_int error;
        passed->sampler = clCreateSampler(context, argument->normalized_coords,
                                          argument->addressing_mode, argument->filter_mode, &error);
        require_success(error, "clCreateSampler");
        return clSetKernelArg(kernel, index, sizeof passed->sampler, &passed->sampler);
    }
//-
    if (allocation) {
        passed->before = view_of(argument, allocation);
//+ overlays
        if (argument->overlay)
            make_overlay(*argument->overlay, passed);
//-
        if (argument->size && !passed->temporary)
            passed->temporary = make_sub_buffer(
                allocation->with_guards, allocation->guard + argument->start, argument->size);
        object = passed->temporary ? passed->temporary : allocation->object;
    }
    return clSetKernelArg(kernel, index, sizeof object, &object);
}

/* Whether an argument lets the kernel change the byte at this offset of `allocation`. */
static int may_change(const struct launch *launch, const struct passed *all,
                      const struct allocation *allocation, size_t offset)
{
    for (size_t at = 0; at < launch->argument_count; at++)
        if (all[at].allocation == allocation && launch->arguments[at].access != READ_ONLY
            && offset - all[at].before.start < all[at].before.size)
            return 1;
    return 0;
}

/* Reads one argument's memory, and fails if a byte has changed that must not. */
static void read_back(const struct launch *launch, const char *kernel, struct passed *all,
                      size_t index)
{
    const struct argument *argument = &launch->arguments[index];
    struct allocation *allocation = all[index].allocation;
    unsigned char *now = zeros(size_with_guards(allocation));
    transfer(allocation, now, 0);
    for (size_t at = 0; at < size_with_guards(allocation); at++) {
        if (now[at] == allocation->bytes[at])
            continue;
        if (argument->access == MAY_BE_READ_ONLY)
            cannot_check("an input has changed, and its parameter may be `const`");
        if (may_change(launch, all, allocation, at - allocation->guard))
            continue;
        double offset = (double)at - (double)(allocation->guard + argument->start);
        int is_within = offset >= 0 && offset < (double)all[index].before.size;
        fail("`%s` writes %s[%.0f], which is %s (round %d)", kernel, argument->name,
             floor(offset / (double)allocation->memory->type->size),
             is_within ? "read-only" : "out of bounds", this_round + 1);
    }
    free(allocation->bytes);
    allocation->bytes = now;
    all[index].after = view_of(argument, allocation);
}

static void run_to_end(const struct launch *launch, cl_kernel kernel)
{
    cl_event event;
    cl_int status = CL_COMPLETE;
    cl_ulong local_bytes = local_memory_of(kernel);
    /* Some drivers abort where they should refuse this. */
    if (local_bytes > device_number(CL_DEVICE_LOCAL_MEM_SIZE) + 64)
        cannot_run("the device has less local memory than %.0f bytes", (double)local_bytes);
//+ local_memory
    if (local_bytes)
        fill_local_memory(local_bytes, launch->local_fills[this_round % 4]);
//-
    require_success(clEnqueueNDRangeKernel(queue, kernel, launch->dimensions,
                                           launch->has_offset ? launch->offset : NULL,
                                           launch->global, launch->local[0] ? launch->local : NULL,
                                           0, NULL, &event),
                    "clEnqueueNDRangeKernel");
    require_success(clWaitForEvents(1, &event), "clWaitForEvents");
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    require_success(status, "the kernel");
    require_success(clFinish(queue), "clFinish");
    clReleaseEvent(event);
}

/* Launches the kernel `name` with the arguments of `launch`, and checks the guards. */
static struct passed *execute(const struct launch *launch, const char *name)
{
    size_t count = launch->argument_count;
    struct passed *all = scratch(count * sizeof *all);
    cl_kernel kernel = make_kernel(launch->program->built, name);
    for (size_t at = 0; at < count; at++)
        all[at].allocation = allocation_for(&launch->arguments[at], at);
    for (size_t at = 0; at < count; at++) {
        cl_int error = set_argument(kernel, (cl_uint)at, &launch->arguments[at], &all[at]);
        if (error)
            cannot_run("clSetKernelArg gives the error %d for `%s`", (int)error,
                       launch->arguments[at].name);
    }
//+ printing
    divert_stdout(this_round == 0 && name == launch->kernel);
//-
    run_to_end(launch, kernel);
//+ printing
    restore_stdout();
//-
    for (size_t at = 0; at < count; at++) {
//+ overlays
        if (launch->arguments[at].overlay)
            finish_overlay(launch->arguments[at].overlay, &all[at]);
//-
//+ samplers
        if (all[at].sampler)
            clReleaseSampler(all[at].sampler);
//-
        if (all[at].temporary)
            clReleaseMemObject(all[at].temporary);
    }
    for (size_t at = 0; at < count; at++) {
        if (all[at].allocation)
            read_back(launch, name, all, at);
        if (launch->arguments[at].kind == OWN_MEMORY)
            release(all[at].allocation);
    }
    clReleaseKernel(kernel);
    return all;
}

//-
