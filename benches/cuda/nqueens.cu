// N queens by CUDA dynamic parallelism. Usage: nqueens N, with N from 8 to 16.
//
// A launch costs microseconds, so only the first three rows launch a grid for each placement. Such a
// grid's blocks place two more rows, their threads list the next three, and the rest is serial.

#include "timing.cuh"

constexpr int LAUNCHED_ROWS = 3, THREADS = 64;
// With five queens placed, at most this many ways remain to place three more.
constexpr int MOST_BOARDS = 11 * 10 * 9;

// The squares of the next row that queens attack, along columns and both diagonals.
struct Board {
    unsigned columns, left, right;

    __device__ unsigned open(unsigned row) const { return row & ~(columns | left | right); }
    __device__ Board with(unsigned queen) const { return {columns | queen, (left | queen) << 1, (right | queen) >> 1}; }

    // Places a queen in each of `rows` rows, at the digits of `code` in base `n`, unless one is attacked.
    __device__ bool place(int code, int rows, int n) {
        for (; rows > 0; rows--, code /= n) {
            const unsigned queen = 1u << code % n;
            if (!open(queen)) return false;
            *this = with(queen);
        }
        return true;
    }
};

__device__ unsigned long long solutions;

__device__ unsigned count_serially(Board board, unsigned row) {
    if (board.columns == row) return 1;
    uint4 stack[8];
    unsigned count = 0, depth = 0;
    for (unsigned open = board.open(row); open || depth;) {
        if (!open) {
            const uint4 top = stack[--depth];
            board = {top.x, top.y, top.z}, open = top.w;
        }
        const unsigned queen = open & -open;
        if (open ^= queen) stack[depth++] = {board.columns, board.left, board.right, open};
        board = board.with(queen);
        open = board.open(row);
        count += board.columns == row;
    }
    return count;
}

__global__ void finish(Board board, int n) {
    __shared__ Board boards[MOST_BOARDS];
    __shared__ int listed;
    const unsigned row = (1u << n) - 1;
    if (!board.place(blockIdx.x, 2, n)) return;
    if (threadIdx.x == 0) listed = 0;
    __syncthreads();
    for (int code = threadIdx.x; code < n * n; code += THREADS) {
        Board next = board;
        if (!next.place(code, 2, n)) continue;
        for (unsigned open = next.open(row); open; open &= open - 1) {
            boards[atomicAdd(&listed, 1)] = next.with(open & -open);
        }
    }
    __syncthreads();
    unsigned long long count = 0;
    for (int index = threadIdx.x; index < listed; index += THREADS) count += count_serially(boards[index], row);
    atomicAdd(&solutions, count);
}

__global__ void branch(Board board, int n) {
    if (!board.place(threadIdx.x, 1, n)) return;
    if (__popc(board.columns) < LAUNCHED_ROWS) {
        branch<<<1, n, 0, cudaStreamFireAndForget>>>(board, n);
    } else {
        finish<<<n * n, THREADS, 0, cudaStreamFireAndForget>>>(board, n);
    }
}

int main(int count_of_arguments, char **arguments) {
    const int n = count_of_arguments == 2 ? atoi(arguments[1]) : 0;
    if (n < 8 || n > 16) return 2;
    check(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 4096));
    unsigned long long count = 0;
    print_times([&] { check(cudaMemcpyToSymbol(solutions, &count, sizeof count)); }, [&] { branch<<<1, n>>>({}, n); });
    check(cudaMemcpyFromSymbol(&count, solutions, sizeof count));
    printf("%llu\n", count);
}
