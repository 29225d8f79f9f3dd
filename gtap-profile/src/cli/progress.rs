//! A bar on the terminal while a large profile is read.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::read::Progress;

/// Fewer bytes than this are read before a bar could be seen.
const WORTH_A_BAR: u64 = 16 << 20;

/// Draws on stderr only if that is a terminal, and clears itself when dropped.
pub(super) struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("reading {wide_bar} {bytes} of {total_bytes}");
        let bar = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden());
        Self(bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())))
    }
}

impl Progress for Bar {
    fn expect(&self, bytes: u64) {
        self.0.inc_length(bytes);
        if self.0.length() >= Some(WORTH_A_BAR) && self.0.is_hidden() {
            self.0.set_draw_target(ProgressDrawTarget::stderr());
        }
    }

    fn advance(&self, bytes: u64) {
        self.0.inc(bytes);
    }
}
