/* An application whose source and kernels a test chooses: pipeline OPTIONS KERNEL... < SOURCE
 *
 * Each kernel takes the last one's output and a new buffer, and then any number of floats. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

enum { LENGTH = 256 };

int main(int count, char **words) {
    static char text[1 << 16];
    const char *source = text;
    if (count < 2 || !fread(text, 1, sizeof text - 1, stdin)) return 2;
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, words[1], NULL, NULL)) return 1;

    float values[LENGTH];
    for (int i = 0; i < LENGTH; i++) values[i] = 1 + i * 0.37f;
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    for (int at = 2; at < count; at++) {
        cl_kernel kernel = clCreateKernel(program, words[at], NULL);
        cl_uint parameters = 0;
        if (clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, NULL)) return 1;
        cl_mem out = clCreateBuffer(context, 0, sizeof values, NULL, NULL);
        clSetKernelArg(kernel, 0, sizeof in, &in);
        clSetKernelArg(kernel, 1, sizeof out, &out);
        for (cl_uint index = 2; index < parameters; index++)
            clSetKernelArg(kernel, index, sizeof(float), &(float){2});
        if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){LENGTH}, NULL, 0, NULL, NULL)) return 1;
        in = out;
    }
    return clFinish(queue) != CL_SUCCESS;
}
