//! Failures, as text for whoever is building: the cause, then the fix.

use std::fmt::Display;

pub(crate) type Result<T> = std::result::Result<T, String>;

/// Puts what was being done in front of a lower-level error.
pub(crate) trait Context<T> {
    fn context(self, doing: impl FnOnce() -> String) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn context(self, doing: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|error| format!("{}: {error}", doing()))
    }
}
