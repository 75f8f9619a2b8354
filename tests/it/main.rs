//! Behaviour, tested through the real binary and the public library.

mod circles;
mod experiments;
mod floors;
mod learning;
#[cfg(target_os = "linux")]
mod limits;
mod logs;
mod manual;
mod planning;
mod reproducing;
mod samples;
mod schedulers;
mod simulation;
mod support;
mod switching;

// A source file of the library is also compiled here as a user's, and finds the public names at the crate's root.
use stratosim::*;
