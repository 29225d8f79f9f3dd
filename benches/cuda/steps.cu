// The usual CUDA for each parallel step. Usage: steps axpy|sum|scan|histogram|partition COUNT
// The answer is the checksum of the result; for a partition, of the number of low values.

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <string>
#include <thrust/iterator/transform_iterator.h>
#include <vector>

#include "timing.cuh"

struct IsLow {
    __device__ bool operator()(unsigned value) const { return value >> 31 == 0; }
};

// CUB bins bytes with no division, which takes most of the time for wider samples.
struct TopByte {
    __host__ __device__ unsigned char operator()(unsigned value) const { return value >> 24; }
};

__global__ void axpy(const unsigned *x, unsigned *y, int count) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count) y[index] += 3 * x[index];
}

int main(int count_of_arguments, char **arguments) {
    if (count_of_arguments != 3) return 2;
    const std::string step = arguments[1];
    const int count = atoi(arguments[2]);
    const size_t bytes = count * sizeof(unsigned);

    std::vector<unsigned> host(count);
    unsigned state = 123456789;
    for (unsigned &value : host) value = (state = state * 1103515245 + 12345) ^ 0x80000000;
    unsigned *input = allocate<unsigned>(count), *array = allocate<unsigned>(count), *few = allocate<unsigned>(256);
    check(cudaMemcpy(input, host.data(), bytes, cudaMemcpyHostToDevice));

    const auto top_bytes = thrust::make_transform_iterator(input, TopByte());

    // With no scratch, CUB only says how much it needs.
    char *scratch = nullptr;
    size_t needed = 0;
    auto run = [&] {
        if (step == "axpy") axpy<<<(count + 255) / 256, 256>>>(input, array, count);
        if (step == "sum") check(cub::DeviceReduce::Sum(scratch, needed, input, few, count));
        if (step == "scan") check(cub::DeviceScan::InclusiveSum(scratch, needed, array, array, count));
        if (step == "histogram") check(cub::DeviceHistogram::HistogramEven(scratch, needed, top_bytes, few, 257, 0, 256, count));
        if (step == "partition") check(cub::DevicePartition::If(scratch, needed, input, array, few, count, IsLow()));
    };
    run();
    scratch = allocate<char>(needed + 1);
    print_times([&] { check(cudaMemcpy(array, input, bytes, cudaMemcpyDeviceToDevice)); }, run);

    const bool is_array = step == "axpy" || step == "scan";
    host.resize(is_array ? count : step == "histogram" ? 256 : 1);
    check(cudaMemcpy(host.data(), is_array ? array : few, host.size() * sizeof(unsigned), cudaMemcpyDeviceToHost));
    print_checksum(host);
}
