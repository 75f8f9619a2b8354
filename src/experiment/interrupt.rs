//! Stopping long work from outside, as at Ctrl-C.

use std::cell::RefCell;
use std::sync::Arc;

use crate::error::{Error, Result};

type ShouldStop = Arc<dyn Fn() -> bool + Send + Sync>;

thread_local! {
    static WATCH: RefCell<Option<ShouldStop>> = const { RefCell::new(None) };
}

/// Does `work`, whose simulations fail soon after `should_stop` turns true, on whichever threads they run.
///
/// It is asked every few thousand jobs. A results folder can be resumed afterwards, and a
/// [`Simulation`](crate::Simulation) can go on.
///
/// ```
/// use stratosim::{Experiment, Scenario, interruptible};
///
/// let scenario = Scenario::load("scenarios/quickstart.toml")?;
/// assert!(interruptible(|| true, || Experiment::new(&scenario).run()).is_err());
/// # Ok::<(), stratosim::Error>(())
/// ```
pub fn interruptible<T>(should_stop: impl Fn() -> bool + Send + Sync + 'static, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<ShouldStop>);
    impl Drop for Restore {
        fn drop(&mut self) {
            WATCH.set(self.0.take());
        }
    }
    let _outer = Restore(WATCH.replace(Some(Arc::new(should_stop))));
    work()
}

/// Fails if the [`interruptible`] work that this thread is part of should stop. It is for long waits of your own.
#[doc(hidden)]
pub fn check_interrupt() -> Result<()> {
    match WATCH.with_borrow(Clone::clone) {
        Some(should_stop) if should_stop() => Err(Error::system("interrupted")),
        _ => Ok(()),
    }
}

/// What a new thread must call to be stopped with this one.
pub(super) fn inheritance() -> impl Fn(usize) + Send + Sync + 'static {
    let watch = WATCH.with_borrow(Clone::clone);
    move |_| WATCH.set(watch.clone())
}
