/* Takes the library in OPENCL_LAYERS as Khronos's loader does, through `clInitLayerWithProperties`
 * and `clDeinitLayer`, and puts it over the first driver of the real loader. It launches one kernel.
 *
 *   cc loader.c -l:libOpenCL.so.1 -ldl */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdlib.h>

int main(void) {
    void *library = dlopen(getenv("OPENCL_LAYERS"), RTLD_NOW);
    /* The real loader must not find it. */
    unsetenv("OPENCL_LAYERS");
    unsetenv("OCL_ICD_FILENAMES");
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;

    cl_int (*init)(cl_uint, const cl_icd_dispatch *, cl_uint *, const cl_icd_dispatch **, const cl_ulong *) =
        dlsym(library, "clInitLayerWithProperties");
    cl_int (*deinit)(void) = dlsym(library, "clDeinitLayer");
    const cl_icd_dispatch *driver = *(cl_icd_dispatch **)platform, *layer;
    cl_uint entries = sizeof *driver / sizeof(void *);
    if (!init || !deinit || init(entries, driver, &entries, &layer, NULL)) return 2;

    const char *text = "kernel void seven(global int *out) { *out = 7; }";
    cl_context context = layer->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = layer->clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = layer->clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    layer->clBuildProgram(program, 1, &device, NULL, NULL, NULL);
    cl_kernel kernel = layer->clCreateKernel(program, "seven", NULL);
    cl_mem out = layer->clCreateBuffer(context, 0, sizeof(int), NULL, NULL);
    layer->clSetKernelArg(kernel, 0, sizeof out, &out);
    return layer->clEnqueueTask(queue, kernel, 0, NULL, NULL) || layer->clFinish(queue) || deinit();
}
