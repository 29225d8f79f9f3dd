//! Stands in for `gtap-runtime`. It needs `std`, so it cannot be built for the GPU.
