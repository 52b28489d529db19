//! A progress bar for long work. indicatif draws it only if standard error is a terminal.

use std::ops::ControlFlow;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mrfopt::Control;

/// Work that ends sooner shows nothing.
const DELAY_SECONDS: f64 = 0.3;

/// A control that shows how many of at most `iterations` are done, until it is dropped.
pub(crate) fn control(unit: &'static str, iterations: u64) -> Control<'static> {
    let mut bar = None;
    Control::new().observer(move |progress| {
        if progress.seconds >= DELAY_SECONDS {
            let bar = bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template(
                    "{spinner} [{bar:30}] {pos}/{len} {prefix}, {msg}",
                );
                let style = style.expect("the template is valid").progress_chars("=> ");
                let bar = ProgressBar::new(iterations)
                    .with_style(style)
                    .with_prefix(unit);
                bar.with_finish(ProgressFinish::AndClear)
            });
            bar.set_message(format!("{:.1} s", progress.seconds));
            bar.set_position(progress.iterations.min(iterations));
        }
        ControlFlow::Continue(())
    })
}
