//! Tasks.

#![no_std]

use gtap_kernels as _;
