//! The lock-free protocols by which workers share memory. `docs/protocols.md` argues each one.
//!
//! They are generic over [`Memory`](crate::sys::Memory), and know nothing of what they hand over.

pub mod best;
pub mod cancel;
pub mod deposit;
pub mod draw;
pub mod exchange;
pub mod free_list;
pub mod join;
pub mod turn;
#[cfg(test)]
mod under_loom;
