// Launches one kernel with CUDA, checks its output, and prints its time on the device.
// The macros SOURCE and KERNEL name the kernel's file and the kernel.
//
// Usage: host N GLOBAL_X GLOBAL_Y LOCAL_X LOCAL_Y INPUT_FILE... EXPECTED_FILE
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <vector>

#include "opencl.cuh"
#include SOURCE

using Bytes = std::vector<char>;

static void fail(const char *reason) {
    std::fprintf(stderr, "%s\n", reason);
    std::exit(1);
}

static void check(cudaError_t status) {
    if (status != cudaSuccess) fail(cudaGetErrorString(status));
}

static Bytes read_file(const char *path) {
    Bytes bytes(std::filesystem::file_size(path));
    if (!std::ifstream(path, std::ios::binary).read(bytes.data(), bytes.size())) fail(path);
    return bytes;
}

static void *allocate(size_t bytes) {
    void *buffer;
    check(cudaMalloc(&buffer, bytes));
    return buffer;
}

static float milliseconds_of_launch(dim3 groups, dim3 group, void **arguments) {
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    check(cudaEventRecord(start));
    check(cudaLaunchKernel((const void *)KERNEL, groups, group, arguments));
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    float milliseconds;
    check(cudaEventElapsedTime(&milliseconds, start, end));
    return milliseconds;
}

int main(int count, char **words) {
    const int first_file = 6;
    if (count <= first_file) fail("too few arguments");
    int n = std::atoi(words[1]);
    dim3 group(std::atoi(words[4]), std::atoi(words[5]));
    dim3 groups(std::atoi(words[2]) / group.x, std::atoi(words[3]) / group.y);

    std::vector<void *> buffers;
    for (int at = first_file; at < count - 1; at++) {
        Bytes input = read_file(words[at]);
        buffers.push_back(allocate(input.size()));
        check(cudaMemcpy(buffers.back(), input.data(), input.size(), cudaMemcpyHostToDevice));
    }
    Bytes expected = read_file(words[count - 1]), output(expected.size());
    buffers.push_back(allocate(output.size()));
    std::vector<void *> arguments = {&n};
    for (void *&buffer : buffers) arguments.push_back(&buffer);

    // The first launch loads the kernel, and compute-sanitizer then instruments it. That is no
    // time on the device, so a launch of one group takes it.
    milliseconds_of_launch(dim3(1), group, arguments.data());
    check(cudaMemset(buffers.back(), 0, output.size()));
    check(cudaDeviceSynchronize());
    float milliseconds = milliseconds_of_launch(groups, group, arguments.data());

    check(cudaMemcpy(output.data(), buffers.back(), output.size(), cudaMemcpyDeviceToHost));
    if (output != expected) fail("the output is wrong");
    std::printf("the kernel ran for %.6f s\n", milliseconds / 1000);
}
