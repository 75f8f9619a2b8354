//! What a predictor gives for a row.

use smallvec::SmallVec;

/// One for a number; one for two classes, where above 0 means the second; else one for each class.
pub(super) type Scores = SmallVec<[f64; 8]>;
