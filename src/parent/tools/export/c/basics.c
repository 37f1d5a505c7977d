static const struct test_case *test;
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static int has_verdict, has_gap;

static void end_with(int code)
{
    has_verdict = 1;
    exit(code);
}

/* A driver that ends the process must not seem to give a verdict. */
static void refuse_foreign_exit(void)
{
    if (has_verdict)
        return;
    printf("CANNOT RUN: the driver has ended the process\n");
    fflush(NULL);
    _Exit(EXIT_CANNOT_RUN);
}

/* Drivers leak memory, for which -fsanitize=address would change the exit code. */
int __lsan_is_turned_off(void)
{
    return 1;
}

static void cannot_run(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fprintf(stderr, "CANNOT RUN: ");
    vfprintf(stderr, format, values);
    fprintf(stderr, "\n");
    va_end(values);
    end_with(EXIT_CANNOT_RUN);
}

static void cannot_check(const char *what)
{
    static const char *last;
    if (what != last)
        printf("not checked: %s\n", what);
    last = what;
    has_gap = 1;
}

static void fail(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    printf("FAILED: ");
    vprintf(format, values);
    printf("\n");
    va_end(values);
    end_with(EXIT_WRONG);
}

static void require_success(cl_int error, const char *call)
{
    if (error != CL_SUCCESS)
        cannot_run("%s gives the error %d", call, (int)error);
}

/* The bytes are zero, and one more follows them. */
static void *zeros(size_t size)
{
    void *bytes = calloc(size + 1, 1);
    if (!bytes)
        cannot_run("there is no memory for %.0f bytes", (double)size);
    return bytes;
}

static char *read_stream(FILE *file, size_t *size)
{
    long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (length < 0)
        return NULL;
    char *bytes = zeros((size_t)length);
    rewind(file);
    *size = fread(bytes, 1, (size_t)length, file);
    return *size == (size_t)length ? bytes : NULL;
}

static char *read_file(const char *name, size_t *size)
{
    FILE *file = fopen(name, "rb");
    char *bytes = file ? read_stream(file, size) : NULL;
    if (!bytes)
        cannot_run("cannot read %s", name);
    fclose(file);
    return bytes;
}

/* Enters the folder of the file at `path`, if that holds the program. */
static int enter_folder_of(const char *path)
{
    size_t length = strlen(path);
    while (length > 0 && path[length - 1] != '/' && path[length - 1] != '\\')
        length--;
    char *name = zeros(length + strlen(test->programs[0].file) + 1);
    memcpy(name, path, length);
    strcpy(name + length, test->programs[0].file);
    FILE *file = fopen(name, "rb");
    strcpy(name + length, ".");
    int is_entered = file && fclose(file) == 0 && chdir(name) == 0;
    free(name);
    return is_entered;
}

/* The files lie beside the executable, or else beside main.c, or else in the working folder. */
static void enter_own_folder(const char *executable)
{
    char resolved[4096] = "";
#ifdef __linux__
    if (readlink("/proc/self/exe", resolved, sizeof resolved - 1) < 0)
        resolved[0] = '\0';
#endif
    if (!enter_folder_of(*resolved ? resolved : executable) && !enter_folder_of(__FILE__)
        && !enter_folder_of(""))
        cannot_run("cannot find %s; start this program in the folder of main.c",
                   test->programs[0].file);
}

