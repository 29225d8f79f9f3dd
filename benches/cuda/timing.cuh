// What the CUDA baselines share. Each prints the milliseconds of its runs, and then its answer.

#include <cstdio>
#include <cstdlib>

inline void check(cudaError_t status) {
    if (status != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(status));
        exit(1);
    }
}

template <class T> T *allocate(size_t count) {
    T *memory;
    check(cudaMalloc(&memory, count * sizeof(T)));
    return memory;
}

// Times `run` after a warm-up. `reset` comes before each run, and is not timed.
template <class Reset, class Run> void print_times(Reset reset, Run run) {
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    for (int repeat = 0; repeat <= 5; repeat++) {
        reset();
        check(cudaEventRecord(start));
        run();
        check(cudaGetLastError());
        check(cudaEventRecord(end));
        check(cudaEventSynchronize(end));
        float milliseconds;
        check(cudaEventElapsedTime(&milliseconds, start, end));
        if (repeat > 0) printf("%f ", milliseconds);
    }
}

// Prints the wrapping sum of each word's bits times its place, from 1.
template <class Words> void print_checksum(const Words &words) {
    unsigned long long sum = 0, place = 0;
    for (unsigned word : words) sum += ++place * word;
    printf("%llu\n", sum);
}
