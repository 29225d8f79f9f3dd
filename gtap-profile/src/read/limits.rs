//! The sizes beyond which a profile is refused before any memory is spent on it.

pub(super) const METADATA_BYTES: u64 = 4 << 20;
pub(super) const LINE_BYTES: usize = 64 << 10;
pub(super) const WORKERS: u64 = 1 << 18;
pub(super) const ROWS: u64 = 200_000_000;
pub(super) const RUNS: u64 = 100_000;
pub(super) const NAMES: u64 = 1 << 16;
/// Any one cell: about 104 days of nanoseconds, and the last integer that a spreadsheet can hold.
pub(super) const NUMBER: i64 = 1 << 53;

pub(super) fn check(what: &str, count: u64, limit: u64) -> Result<(), String> {
    if count > limit {
        return Err(format!("{count} {what} is over the limit of {limit}"));
    }
    Ok(())
}
