/* The device's usual version of OpenCL C, moved as far as the program needs. */
static int language_for(const struct program *program)
{
    int language = device_version(CL_DEVICE_OPENCL_C_VERSION);
    if (program->needs_later_language && device_version(CL_DEVICE_VERSION) >= 30)
        language = program->most_language >= 30 ? 30 : language;
    if (language > program->most_language)
        language = program->most_language;
    return language < program->least_language ? program->least_language : language;
}

static char *options_for(const struct program *program, int language)
{
    char *options = zeros(strlen(program->options) + 64);
    if (language > 10)
        sprintf(options, "-cl-std=CL%d.%d ", language / 10 % 10, language % 10);
    /* Without this, PoCL 7 has no image functions before OpenCL C 3.0. */
    if (language > 10 && language < 30 && is_pocl() && device_number(CL_DEVICE_IMAGE_SUPPORT))
        strcat(options, "-D__opencl_c_images=1 ");
    return strcat(options, program->options);
}

static cl_program program_of_source(const char *source)
{
    cl_int error;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    require_success(error, "clCreateProgramWithSource");
    return program;
}

//+ spirv
/* It is a part of OpenCL 2.1, and an extension before that. */
static cl_program program_of_spirv(const void *bytes, size_t size, cl_int *error)
{
    cl_program (CL_API_CALL *create)(cl_context, const void *, size_t, cl_int *);
    void *address = clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
    const cl_device_info il_version = 0x105B;
    if (!address || !strstr(device_text(il_version), "SPIR-V"))
        cannot_run("the device takes no SPIR-V");
    memcpy(&create, &address, sizeof create);
    return create(context, bytes, size, error);
}

//-
static cl_int try_build(struct program *program, const char *options)
{
    size_t size = 0;
    char *code = read_file(program->file, &size);
    cl_int error = CL_SUCCESS;
    if (program->built)
        clReleaseProgram(program->built);
    if (program->form == SOURCE)
        program->built = program_of_source(size ? code : "\n");
//+ binary
    const unsigned char *binary = (const unsigned char *)code;
    program->built = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &error);
//-
//+ spirv
    program->built = program_of_spirv(code, size, &error);
//-
    free(code);
    return error ? error : clBuildProgram(program->built, 1, &device, options, NULL, NULL);
}

static char *build_log(const struct program *program)
{
    size_t size = 0;
    if (!program->built)
        return zeros(0);
    clGetProgramBuildInfo(program->built, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = zeros(size);
    clGetProgramBuildInfo(program->built, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return log;
}

//+ expected_log
static int is_expected_log(const char *log)
{
    for (size_t at = 0; at < test->expected_log_count; at++)
        if (strstr(log, test->expected_log[at]))
            return 1;
    return 0;
}

//-
//+ failing_build
/* Only the code can meet the test. A missing file or a refused option would fail any program. */
static void require_refusal(const struct program *program, cl_int error, const char *options)
{
    if (error == CL_SUCCESS)
        fail("the program builds, but it must not");
    printf("%s\n", build_log(program));
    if (error != CL_BUILD_PROGRAM_FAILURE && error != CL_INVALID_BINARY)
        require_success(error, "the build");
    cl_program flawless = program_of_source("kernel void flawless(global int *p) { *p = 0; }\n");
    if (clBuildProgram(flawless, 1, &device, options, NULL, NULL) != CL_SUCCESS)
        cannot_run("no program builds with these options");
    if (strstr(build_log(program), "file not found"))
        cannot_run("an included file is missing");
}

//-
static void build(struct program *program)
{
    int language = language_for(program), is_first = !program->built;
    char *options = options_for(program, language);
    cl_int error = try_build(program, options);
    /* A later version has more keywords, and the test did not ask for one. */
    if (error && language >= 20 && program->least_language < 20 && !program->needs_later_language)
        error = try_build(program, options = options_for(program, 0));
    if (is_first)
        printf("program: %s, with the options `%s`\n", program->file, options);
//+ failing_build
    require_refusal(program, error, options);
//-
//+ !failing_build
    if (error)
        fprintf(stderr, "%s\n", build_log(program));
    require_success(error, "the build");
//-
//+ expected_log
    if (!is_expected_log(build_log(program)))
        fail("the build's log lacks `%s`", test->expected_log[0]);
//-
}

