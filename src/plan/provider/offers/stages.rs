//! The two fitted stages of one project.

use serde::{Deserialize, Serialize};

use super::search::predict;
use crate::learn::Model;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Stages {
    /// Each offer's features; `None` where nothing can be predicted.
    pub(super) offers: Vec<Option<Vec<Option<f64>>>>,
    /// For each measured column; `None` where no run had a value.
    pub(super) first: Vec<Option<Model>>,
    pub(super) second: Model,
    /// Nine run times in ten are within this factor of their prediction.
    pub(super) spread: Option<f64>,
}

/// Appends what the first stage expects for a row.
pub(super) fn add_measured(row: &mut Vec<f64>, first: &[Option<Model>]) {
    let measured = first.iter().map(|model| model.as_ref().map_or(f64::NAN, |model| predict(model, row)));
    row.extend(Vec::from_iter(measured));
}

impl Stages {
    /// The run time and the measured columns.
    pub(super) fn predict(&self, known: &[f64], offer: usize) -> Option<(f64, Vec<f64>)> {
        let description = self.offers[offer].as_ref()?.iter().map(|value| value.unwrap_or(f64::NAN));
        let mut row = Vec::from_iter(known.iter().copied().chain(description));
        let inputs = row.len();
        add_measured(&mut row, &self.first);
        let runtime_s = Some(predict(&self.second, &row)).filter(|runtime| *runtime > 0.0)?;
        Some((runtime_s, row.split_off(inputs)))
    }

    /// Whether what was read from a file fits a predictor with so many offers and columns.
    pub(super) fn fits(&self, offers: usize, known: usize, measured: usize) -> bool {
        let takes = |model: &Model, width: usize| model.is_sound() && model.features().len() == width;
        let fits_offer = |description: &Vec<Option<f64>>| {
            let width = known + description.len();
            takes(&self.second, width + measured) && self.first.iter().flatten().all(|model| takes(model, width))
        };
        let mut described = self.offers.iter().flatten();
        let alike =
            described.next().is_none_or(|first| fits_offer(first) && described.all(|next| next.len() == first.len()));
        self.offers.len() == offers && self.first.len() == measured && alike
    }
}
