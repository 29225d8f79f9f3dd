// CUB's sorts of the examples' keys. Usage: sort merge|radix COUNT
// The answer is the checksum of the sorted keys.

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <string>
#include <vector>

#include "timing.cuh"

struct Less {
    __device__ bool operator()(int a, int b) const { return a < b; }
};

int main(int count_of_arguments, char **arguments) {
    if (count_of_arguments != 3) return 2;
    const bool radix = std::string(arguments[1]) == "radix";
    const int count = atoi(arguments[2]);
    const size_t bytes = count * sizeof(int);

    std::vector<int> host(count);
    unsigned state = 123456789;
    for (int &key : host) key = (state = state * 1103515245 + 12345) ^ 0x80000000;
    int *input = allocate<int>(count), *keys = allocate<int>(count);
    check(cudaMemcpy(input, host.data(), bytes, cudaMemcpyHostToDevice));

    // With no scratch, CUB only says how much it needs.
    char *scratch = nullptr;
    size_t scratch_bytes = 0;
    auto sort = [&] {
        check(radix ? cub::DeviceRadixSort::SortKeys(scratch, scratch_bytes, input, keys, count)
                    : cub::DeviceMergeSort::SortKeys(scratch, scratch_bytes, keys, count, Less()));
    };
    sort();
    scratch = allocate<char>(scratch_bytes);
    print_times([&] { check(cudaMemcpy(keys, input, bytes, cudaMemcpyDeviceToDevice)); }, sort);

    check(cudaMemcpy(host.data(), keys, bytes, cudaMemcpyDeviceToHost));
    print_checksum(host);
}
