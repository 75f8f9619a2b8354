//! Rows to learn from.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Task {
    Classify,
    Regress,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub(crate) struct Feature {
    pub(crate) name: String,
    /// Empty for a number.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) categories: Vec<String>,
}

impl Feature {
    pub(crate) fn number(name: impl Into<String>) -> Self {
        Self { name: name.into(), categories: Vec::new() }
    }

    /// What stands for a category in a row: NaN for one that is not known.
    pub(crate) fn code(&self, category: &str) -> f64 {
        self.categories.iter().position(|known| known == category).map_or(f64::NAN, |index| index as f64)
    }
}

/// Rows of one width, one after another in memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Matrix {
    width: usize,
    len: usize,
    values: Vec<f64>,
}

impl Matrix {
    pub(crate) fn from_fn(len: usize, width: usize, mut value: impl FnMut(usize, usize) -> f64) -> Self {
        let mut values = Vec::with_capacity(len * width);
        (0..len).for_each(|row| values.extend((0..width).map(|column| value(row, column))));
        Self { width, len, values }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = &[f64]> + Clone {
        (0..self.len).map(|row| self.row(row))
    }

    pub(super) fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.values.iter().skip(column).step_by(self.width).copied()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Dataset {
    pub(crate) features: Vec<Feature>,
    pub(crate) rows: Matrix,
    pub(crate) target: String,
    /// Empty where the target is a number.
    pub(crate) classes: Vec<String>,
    /// Each row's finite number, or the position of its class.
    pub(crate) answers: Vec<f64>,
    /// Rows of one group are never split between folds. See [`Grouping`](super::Grouping).
    pub(crate) groups: Vec<usize>,
    /// How much each row matters, from 0; `None` if all matter alike.
    pub(crate) weights: Option<Vec<f64>>,
    /// What choosing each class would cost on each row, beyond the best choice.
    pub(crate) regrets: Option<Matrix>,
}

impl Dataset {
    pub(crate) fn len(&self) -> usize {
        self.answers.len()
    }

    pub(crate) fn task(&self) -> Task {
        if self.classes.is_empty() { Task::Regress } else { Task::Classify }
    }

    /// Whether the target is a positive number, whose errors are then taken as relative.
    pub(crate) fn is_positive(&self) -> bool {
        self.task() == Task::Regress && self.answers.iter().all(|answer| *answer > 0.0)
    }

    /// The commonest class or the mean: the best guess without looking at the features.
    pub(crate) fn baseline(&self) -> f64 {
        let mut counts = vec![0.0; self.classes.len()];
        match self.task() {
            Task::Regress => crate::stats::mean(&self.answers).unwrap_or(0.0),
            Task::Classify => {
                self.answers.iter().for_each(|&class| counts[class as usize] += 1.0);
                position_of_greatest(&counts) as f64
            }
        }
    }

    pub(crate) fn subset(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| values[row]).collect()
        }
        let pick_rows = |all: &Matrix| Matrix::from_fn(rows.len(), all.width, |row, column| all.row(rows[row])[column]);
        Self {
            features: self.features.clone(),
            rows: pick_rows(&self.rows),
            target: self.target.clone(),
            classes: self.classes.clone(),
            answers: pick(&self.answers, rows),
            groups: pick(&self.groups, rows),
            weights: self.weights.as_ref().map(|weights| pick(weights, rows)),
            regrets: self.regrets.as_ref().map(pick_rows),
        }
    }
}

/// The first, on a tie.
pub(super) fn position_of_greatest(values: &[f64]) -> usize {
    (0..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}

/// What a learner sees: finite numbers only, and positive weights whose mean is 1.
pub(super) struct Examples {
    pub(super) inputs: Matrix,
    pub(super) answers: Vec<f64>,
    pub(super) weights: Vec<f64>,
    /// 0 for a regression.
    pub(super) classes: usize,
}

impl Examples {
    pub(super) fn len(&self) -> usize {
        self.answers.len()
    }

    /// The weighted mean of a value of each row.
    pub(super) fn mean(&self, value: impl Fn(f64) -> f64) -> f64 {
        self.answers.iter().zip(&self.weights).map(|(&answer, weight)| weight * value(answer)).sum::<f64>()
            / self.len() as f64
    }

    /// The classes that need a score of their own. Of two, the second's sign is enough.
    pub(super) fn scored_classes(&self) -> std::ops::Range<usize> {
        usize::from(self.classes == 2)..self.classes
    }
}
