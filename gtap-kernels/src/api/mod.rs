//! What task code imports: waits, parallel algorithms, views of memory, what searches share, a block's collectives, and
//! maths.

pub mod block;
mod debug;
pub mod math;
pub mod memory;
pub mod par;
pub mod search;
pub mod stop;
pub mod wait;
