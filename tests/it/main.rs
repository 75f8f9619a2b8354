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
mod simulation;
mod support;
mod switching;
