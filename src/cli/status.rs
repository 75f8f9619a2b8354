//! How a command came out.

/// How a command that did its work came out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Done,
    GoalMissed,
}
