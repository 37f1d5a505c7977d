/* Stands between kernlit and the OpenCL loader, and spoils chosen calls of one function. Every other
 * call reaches the real driver. shim.rs builds it, and defines:
 *
 *   FUNCTION     the function's name, in quotes
 *   FIRST, LAST  the calls to spoil, counted from 1 over all processes
 *   COUNTER      a file that gains a byte with each call
 *   FAULT        a call of one of the functions below, such as refuse(CODE) or crash()
 *
 * To offer another function, add a wrapper like those at the end. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static inline int32_t refuse(int32_t code) { return code; }

static inline int32_t crash(void) { abort(); }

static inline int32_t fail_assertion(int blocks) {
    puts("the driver's last words");
    fflush(stdout);
    assert(blocks > 0);
    return 0;
}

int32_t clGetProgramInfo(void *program, uint32_t name, size_t room, void *value, size_t *size);
int32_t clGetKernelInfo(void *kernel, uint32_t name, size_t room, void *value, size_t *size);

static inline int32_t crash_if_source_has(void *program, const char *words) {
    const uint32_t program_source = 0x1164;
    size_t size = 0;
    if (!program || clGetProgramInfo(program, program_source, 0, NULL, &size) != 0) return 0;
    char *source = calloc(size + 1, 1);
    clGetProgramInfo(program, program_source, size, source, NULL);
    if (strstr(source, words)) abort();
    free(source);
    return 0;
}

static inline int32_t crash_if_instrumented(void *program) {
    return crash_if_source_has(program, "Instrumented by kernlit");
}

/* Of the build that is under way. */
static _Thread_local int is_optimised, is_miscompiled;

static inline int32_t crash_if_optimised(void) { return is_optimised ? crash() : 0; }

static inline int32_t crash_if_optimising_continue(void *program) {
    return is_optimised ? crash_if_source_has(program, "continue;") : 0;
}

/* As PoCL does when its compiler fails an assertion. */
static inline int32_t litter_and_crash(void) {
    close(open("litter.dot", O_WRONLY | O_CREAT, 0600));
    abort();
}

static inline int32_t miscompile(void) {
    is_miscompiled = is_optimised;
    return 0;
}

/* What the source of the program that is being made is to have in place of what. */
static _Thread_local const char *misread_words, *misread_as;

static inline int32_t misread(const char *words, const char *as) {
    misread_words = words;
    misread_as = as;
    return 0;
}

/* A copy of the source. The sanitizer's programs are spared, since their checks must stay right. */
static char *as_misread(const char *source, size_t length) {
    char *whole = strndup(source, length), *copy = NULL, *rest = whole, *found;
    size_t size;
    FILE *stream = open_memstream(&copy, &size);
    if (!whole || !stream) abort();
    int is_spared = !misread_words || strstr(whole, "Instrumented by kernlit");
    while (!is_spared && (found = strstr(rest, misread_words))) {
        fprintf(stream, "%.*s%s", (int)(found - rest), rest, misread_as);
        rest = found + strlen(misread_words);
    }
    fputs(rest, stream);
    fclose(stream);
    free(whole);
    return copy;
}

static inline int32_t babble(void) {
    for (;;) puts("the driver babbles");
    return 0;
}

/* Appending is atomic, so processes that call at the same moment get different numbers. */
static off_t count_call(void) {
    int file = open(COUNTER, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0 || write(file, ".", 1) != 1) abort();
    off_t number = lseek(file, 0, SEEK_CUR);
    close(file);
    return number;
}

/* The error code with which this call is to fail, or 0 if it is to reach the driver. `program` is
 * NULL unless the call is about one. */
static int32_t spoil(const char *function, void *program) {
    if (strcmp(function, FUNCTION) != 0) return 0;
    off_t number = count_call();
    return FIRST <= number && number <= LAST ? FAULT : 0;
}

void *clCreateContext(const void *properties, uint32_t count, const void *devices, void *notify,
                      void *data, int32_t *error) {
    int32_t code = spoil(__func__, NULL);
    if (code == 0) return REAL(clCreateContext)(properties, count, devices, notify, data, error);
    if (error) *error = code;
    return NULL;
}

int32_t clEnqueueNDRangeKernel(void *queue, void *kernel, uint32_t dimensions, const size_t *offset,
                               const size_t *global, const size_t *local, uint32_t count,
                               const void *awaited, void *event) {
    const uint32_t kernel_program = 0x1194;
    void *program = NULL;
    clGetKernelInfo(kernel, kernel_program, sizeof program, &program, NULL);
    int32_t code = spoil(__func__, program);
    if (code != 0) return code;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, count,
                                        awaited, event);
}

int32_t clBuildProgram(void *program, uint32_t count, const void *devices, const char *options,
                       void *notify, void *data) {
    is_optimised = options && !strstr(options, "-cl-opt-disable");
    is_miscompiled = 0;
    int32_t code = spoil(__func__, program);
    if (code != 0) return code;
    char *spoilt = NULL;
    if (is_miscompiled && asprintf(&spoilt, "%s -Dcontinue=break", options) < 0) abort();
    code = REAL(clBuildProgram)(program, count, devices, spoilt ? spoilt : options, notify, data);
    free(spoilt);
    return code;
}

void *clCreateKernel(void *program, const char *name, int32_t *error) {
    int32_t code = spoil(__func__, program);
    if (code == 0) return REAL(clCreateKernel)(program, name, error);
    if (error) *error = code;
    return NULL;
}

/* Also keeps each source, with a NUL after it, in a file beside COUNTER. kernlit passes one string. */
void *clCreateProgramWithSource(void *context, uint32_t count, const char **strings,
                                const size_t *lengths, int32_t *error) {
    FILE *kept = fopen(COUNTER ".sources", "a");
    if (!kept) abort();
    size_t length = lengths ? lengths[0] : strlen(strings[0]);
    fwrite(strings[0], 1, length, kept);
    fputc(0, kept);
    fclose(kept);
    misread_words = NULL;
    spoil(__func__, NULL);
    char *source = as_misread(strings[0], length);
    void *program = REAL(clCreateProgramWithSource)(context, count, (const char **)&source, NULL, error);
    free(source);
    return program;
}

/* Only the calls that ask for the formats of `read_write` images count. */
int32_t clGetSupportedImageFormats(void *context, uint64_t flags, uint32_t type, uint32_t room,
                                   void *formats, uint32_t *count) {
    const uint64_t kernel_read_and_write = 1 << 12;
    int32_t code = flags == kernel_read_and_write ? spoil(__func__, NULL) : 0;
    if (code != 0) return code;
    return REAL(clGetSupportedImageFormats)(context, flags, type, room, formats, count);
}
