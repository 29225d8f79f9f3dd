//! What a task is: the traits that the macros implement, and the port through which it hands over children.
//!
//! Nothing here knows where the scheduler keeps tasks.

pub mod block;
mod children;
mod data;
mod detached;
mod divisible;
mod function;
mod guarded;
mod helper;
#[cfg(feature = "profiling")]
mod lane_clock;
mod list;
mod plain;
mod port;
mod program;
mod sharing;
mod state;
mod storage;
mod summary;
mod value;
mod wait;
mod walk;
mod work;

pub use children::{Form, LoopBlock};
pub use data::{Data, Decoder, Encoder, Lasts, max_words};
#[cfg(feature = "profiling")]
pub use detached::origin::{Origin, Origins};
pub use detached::{Detached, DetachedTask};
pub use divisible::{Children, Undivided, ranged};
pub use function::{
    BlockMode, Call, Function, Mode, SameMode, Task, ThreadMode, Waits, call, entry_words, is_joint, task_of,
};
pub use guarded::Guarded;
pub use helper::{Helper, Tile};
pub use list::{Both, List, Place, Survey, Visitor};
pub use plain::Plain;
pub use port::{Cell, Landing, Lap, Port, Suspend};
pub use program::{Listing, Tasks, look_up_path, path_of, shape_of, tag_of};
pub use state::{MAX_CHILDREN, MAX_WIDTH, Pace, Request, State, Waiting};
pub use storage::Storage;
#[cfg(feature = "profiling")]
pub use storage::future_layout;
pub use value::{Value, words_of};
pub use wait::Wait;
pub use walk::{Entry, Unstarted, Visit, Walk, WalkVisitor, walk_words};
pub use work::{Batch, Pick, Portion, Stack};

pub(crate) mod sealed {
    pub trait Sealed {}
}
