//! Where a worker keeps its work: the newest in its private [`Tier`], and older packets in its [`Backlog`].
//!
//! Each list is a type that owns its words and says what it keeps true. None checks for room at run time,
//! which the policy has seen to, so whatever adds or removes entries is `unsafe`. A debug build on the CPU
//! does check. The whole warp calls each method, unless it takes a lane or a single entry.

mod backlog;
mod completions;
pub mod cut;
mod frames;
mod gather;
mod lengths;
mod link;
pub mod packet;
mod pinned;
mod ranges;
mod stacks;
mod tier;
#[cfg(feature = "profiling")]
mod trails;
pub mod walk;

pub use backlog::{Backlog, End};
pub use completions::Completions;
pub use frames::{Frame, Frames, forget_reclaimed};
pub use link::{Link, Parent, Slot};
pub use ranges::Range;
pub use stacks::{NewTask, Stacks, each_child};
pub use tier::{Publish, Tier};
#[cfg(feature = "profiling")]
pub use trails::{Trail, Trails};
