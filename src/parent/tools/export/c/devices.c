/* Some drivers put spaces around a name. */
static char *trimmed(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

static char *platform_text(cl_platform_info name)
{
    size_t size = 0;
    clGetPlatformInfo(platform, name, 0, NULL, &size);
    char *text = zeros(size);
    clGetPlatformInfo(platform, name, size, text, NULL);
    return trimmed(text);
}

static char *device_text(cl_device_info name)
{
    size_t size = 0;
    clGetDeviceInfo(device, name, 0, NULL, &size);
    char *text = zeros(size);
    clGetDeviceInfo(device, name, size, text, NULL);
    return trimmed(text);
}

/* It is 0 if the device does not tell. */
static cl_ulong device_number(cl_device_info name)
{
    cl_ulong number = 0;
    size_t size = 0;
    if (clGetDeviceInfo(device, name, 0, NULL, &size) == CL_SUCCESS && size <= sizeof number)
        clGetDeviceInfo(device, name, size, &number, NULL);
    return number;
}

/* Such as 12 for `OpenCL C 1.2`. */
static int device_version(cl_device_info name)
{
    int major = 1, minor = 0;
    const char *text = device_text(name);
    sscanf(text + strcspn(text, "0123456789"), "%d.%d", &major, &minor);
    return major * 10 + minor;
}

static int is_pocl(void)
{
    return strcmp(platform_text(CL_PLATFORM_NAME), "Portable Computing Language") == 0;
}

static int starts_with_any_case(const char *text, const char *start)
{
    while (*start && tolower((unsigned char)*text) == tolower((unsigned char)*start))
        text++, start++;
    return !*start;
}

static int contains_any_case(const char *text, const char *part)
{
    while (*text && !starts_with_any_case(text, part))
        text++;
    return *text != '\0';
}

/* Makes the device with this number the current one, and says whether there is one. */
static int select_device(cl_uint number)
{
    cl_platform_id platforms[64];
    cl_device_id devices[256];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(COUNT(platforms), platforms, &platform_count) != CL_SUCCESS)
        return 0;
    for (cl_uint at = 0; at < platform_count && at < COUNT(platforms); at++) {
        cl_uint count = 0;
        platform = platforms[at];
        if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, COUNT(devices), devices, &count))
            continue;
        if (number < count && number < COUNT(devices)) {
            device = devices[number];
            return 1;
        }
        number -= count;
    }
    return 0;
}

static void print_device(void)
{
    printf("%s (%s, driver %s)\n", device_text(CL_DEVICE_NAME), platform_text(CL_PLATFORM_NAME),
           device_text(CL_DRIVER_VERSION));
}

/* `wanted` is a number from the list, or a part of the name of a device or of its platform. */
static int find_device(const char *wanted)
{
    if (*wanted && strlen(wanted) <= 2 && !wanted[strspn(wanted, "0123456789")])
        return select_device((cl_uint)atoi(wanted));
    for (cl_uint number = 0; select_device(number); number++)
        if (contains_any_case(device_text(CL_DEVICE_NAME), wanted)
            || contains_any_case(platform_text(CL_PLATFORM_NAME), wanted))
            return 1;
    return 0;
}

/* Only whole names count, since one driver's name for a device may be a part of another's. */
static int find_original_device(int with_same_driver)
{
    for (cl_uint number = 0; select_device(number); number++)
        if (strcmp(device_text(CL_DEVICE_NAME), test->device) == 0
            && strcmp(platform_text(CL_PLATFORM_NAME), test->platform) == 0
            && (!with_same_driver || strcmp(device_text(CL_DRIVER_VERSION), test->driver) == 0))
            return 1;
    return 0;
}

static void choose_device(int argc, char **argv)
{
    int lists = argc == 2 && strcmp(argv[1], "--list") == 0;
    int names = argc == 3 && strcmp(argv[1], "--device") == 0;
    if (argc > 1 && !lists && !names)
        cannot_run("the options are --list, and --device with a number or a part of a name");
    if (!select_device(0))
        cannot_run("there is no OpenCL device");
    if (lists) {
        for (cl_uint number = 0; select_device(number); number++) {
            printf("%u: ", (unsigned)number);
            print_device();
        }
        end_with(EXIT_SUCCESS);
    }
    if (names && !find_device(argv[2]))
        cannot_run("no device matches `%s`; --list shows them all", argv[2]);
    if (!names && test->device && !find_original_device(1) && !find_original_device(0)) {
        printf("the case was exported with %s (%s), which is not here\n", test->device,
               test->platform);
        select_device(0);
    }
    printf("device: ");
    print_device();
}

static void require_extension(const char *offered, const char *name)
{
    for (const char *at = offered; *at; at++) {
        int starts = (at == offered || at[-1] == ' ') && starts_with_any_case(at, name);
        if (starts && (at[strlen(name)] == ' ' || !at[strlen(name)]))
            return;
    }
    cannot_run("the device lacks the extension %s", name);
}

/* Before OpenCL 3.0 a device lists no features, and the build tells. */
static void require_feature(const char *name)
{
    const cl_device_info opencl_c_features = 0x106F;
    struct { cl_uint version; char name[64]; } features[512];
    size_t size = 0;
    if (device_version(CL_DEVICE_VERSION) < 30)
        return;
    clGetDeviceInfo(device, opencl_c_features, sizeof features, features, &size);
    for (size_t at = 0; at < size / sizeof features[0] && at < COUNT(features); at++)
        if (strcmp(features[at].name, name) == 0)
            return;
    cannot_run("the device lacks the feature %s", name);
}

