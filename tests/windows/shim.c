/* Stands between kernlit and Wine's opencl.dll, to do what a driver for Windows would and PoCL on
 * Linux cannot. The variable SHIM says what happens at each launch. All other calls are forwarded. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

typedef int Launch(void *, void *, unsigned, void *, void *, void *, unsigned, void *, void *);

/* Starts a process that never ends by itself, as a compiler that hangs would. */
static void start_tool(void) {
    char command[] = "cmd.exe /c rem kernlit-tool";
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION process;
    if (!CreateProcessA(NULL, command, NULL, NULL, FALSE, CREATE_SUSPENDED, NULL, NULL, &startup, &process)) abort();
}

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned dimensions, void *offset, void *global,
                           void *local, unsigned wait_count, void *waits, void *event) {
    const char *action = getenv("SHIM");
    if (strcmp(action, "print") == 0) printf("launched\n");
    if (strcmp(action, "print-with-another-runtime") == 0)
        ((int (*)(const char *))(void *)GetProcAddress(LoadLibraryA("ucrtbase.dll"), "puts"))("launched");
    if (strcmp(action, "crash") == 0) *(volatile int *)NULL = 0;
    if (strcmp(action, "tool") == 0) {
        start_tool();
        Sleep(INFINITE);
    }
    Launch *real = (Launch *)(void *)GetProcAddress(LoadLibraryA("opencl.dll"), "clEnqueueNDRangeKernel");
    return real(queue, kernel, dimensions, offset, global, local, wait_count, waits, event);
}
