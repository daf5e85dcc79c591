//! The one progress bar of the process. It counts bytes of input, and shows only when standard error is a terminal.

use std::sync::LazyLock;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::input::Input;

static BAR: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::hidden);

/// Shows the bar until it is dropped.
pub struct Progress;

impl Progress {
    pub fn start(inputs: &[Input]) -> Self {
        let total: Option<u64> = inputs.iter().map(Input::size).sum();
        let template = match total {
            Some(_) => "{wide_bar} {bytes}/{total_bytes}  {bytes_per_sec}  {eta} left",
            None => "{spinner} {bytes}  {bytes_per_sec}",
        };
        ProgressStyle::with_template(template).into_iter().for_each(|style| BAR.set_style(style));
        BAR.reset();
        BAR.set_length(total.unwrap_or(0));
        BAR.set_draw_target(ProgressDrawTarget::stderr());
        Self
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        clear();
    }
}

pub fn advance(bytes: u64) {
    BAR.inc(bytes);
}

pub fn clear() {
    BAR.finish_and_clear();
}

/// Keeps the bar off the screen while `print` runs.
pub fn suspended<T>(print: impl FnOnce() -> T) -> T {
    BAR.suspend(print)
}
