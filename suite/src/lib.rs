//! The tasks of the test suite. The tests, in `tests/suite`, run them on both back ends.

#![no_std]
#![allow(missing_docs)]

/// Declares some tasks in a module `thread` and again in a module `block`, each with its `PROGRAM`.
///
/// It takes the two kernels' names, and a name for the variable that is true on one thread of a task.
macro_rules! in_both_modes {
    ($thread:ident, $block:ident, $lead:ident; $(
        $(#[doc = $doc:literal])*
        $(#[queues($queues:expr)])?
        #[task($($option:tt)*)]
        pub async fn $name:ident($($parameter:tt)*) $(-> $output:ty)? { $($body:tt)* }
    )*) => {
        pub mod thread {
            use super::*;

            pub const IS_BLOCK_MODE: bool = false;
            $(
                $(#[doc = $doc])*
                #[gtap_kernels::task($(queues = $queues,)? $($option)*)]
                pub async fn $name($($parameter)*) $(-> $output)? {
                    #[allow(unused_variables)]
                    let $lead = true;
                    $($body)*
                }
            )*
            gtap_kernels::program!(pub $thread: $($name),*);
            #[cfg(not(target_os = "cuda"))]
            pub use $thread as PROGRAM;
        }

        pub mod block {
            use super::*;

            pub const IS_BLOCK_MODE: bool = true;
            $(
                $(#[doc = $doc])*
                #[gtap_kernels::task(block, $($option)*)]
                pub async fn $name(block: gtap_kernels::Block, $($parameter)*) $(-> $output)? {
                    #[allow(unused_variables)]
                    let $lead = block.thread() == 0;
                    $($body)*
                }
            )*
            gtap_kernels::program!(pub $block: $($name),*);
            #[cfg(not(target_os = "cuda"))]
            pub use $block as PROGRAM;
        }
    };
}

pub mod arithmetic;
mod clock;
pub mod collectives;
pub mod data;
pub mod fib;
pub mod loops;
pub mod macros;
pub mod memory;
pub mod names;
pub mod par;
pub mod parting;
pub mod pool;
pub mod recursion;
pub mod searches;
pub mod sharing;
pub mod tree;
pub mod trouble;
pub mod waits;
pub mod walks;
pub mod warps;

/// Combines two numbers so that their order, and every bit of each, shows in the result.
pub fn mix(a: u32, b: u32) -> u32 {
    let bits = (a.rotate_left(7) ^ b).wrapping_add(0x7f4a_7c15).wrapping_mul(0x9e37_79b1);
    bits ^ bits >> 15
}

/// A small seeded generator.
#[derive(Clone, Copy)]
pub struct Random(pub u32);

impl Random {
    /// A number below `bound`, which is not zero.
    pub fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_add(0x632b_e5ab);
        ((u64::from(mix(mix(self.0, 1), 2)) * u64::from(bound)) >> 32) as u32
    }
}
