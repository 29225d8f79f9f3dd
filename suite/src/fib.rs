//! Fibonacci alone, which takes the scheduler's paths for a program of one function.

use gtap_kernels::join;

in_both_modes! {
    THREAD_FIB, BLOCK_FIB, lead;

    #[task()]
    pub async fn fib(n: u32) -> u64 {
        if n < 2 {
            return n.into();
        }
        let (a, b) = join(fib(n - 1), fib(n - 2)).await;
        a + b
    }
}
