//! `predict`: a model's answer for each row of a table, and its score where the true answers are there.

use std::path::Path;

use serde_json::{Map, json};

use super::page;
use super::roles::Roles;
use super::scores::{BASELINE, Scores};
use crate::error::Result;
use crate::learn::{Dataset, Feature, Matrix, Metric, Model, TableColumn as Column, Task};
use crate::report::count;
use crate::stats::Summary;
use crate::store::{Claim, Folder, hash_bytes, hash_file};
use crate::table::{self, Cell, Format, Kind, Table, TableWriter, folded, hash_input};

const PREDICTED: &str = "predicted";

pub(crate) struct Prediction {
    model: Model,
    table: Table,
    claim: Claim,
    predictions: Vec<f64>,
    /// The rows that have a true answer, and what was predicted for each.
    answered: Option<(Dataset, Vec<f64>)>,
    pub(crate) warnings: Vec<String>,
}

impl Prediction {
    /// `target` names the true answers, where the model does not or the table calls them something else.
    pub(crate) fn make(model_path: &Path, table_path: &Path, target: Option<&str>) -> Result<Self> {
        let model = Model::load(model_path)?;
        let features = model.features().iter().map(|feature| &*feature.name);
        let used: Vec<String> = features.chain(target.or(model.target.as_deref())).map(folded).collect();
        let table = Table::read_using(table_path, |name| used.contains(&folded(name)))?;
        let inputs = json!({ "model_sha256": hash_file(model_path)?, "table_sha256": hash_input(table_path)?, "target": target });
        let details = Map::from_iter([("prediction".to_owned(), inputs.clone())]);
        let claim = Claim { command: "predict", fingerprint: hash_bytes(inputs.to_string()), details };
        let mut warnings = Vec::new();
        let predictions = predictions(&model, &table, &mut warnings)?;
        let target = target.or(model.target.as_deref().filter(|target| table.find(target).is_some())).map(String::from);
        let mut prediction = Self { model, table, claim, predictions, answered: None, warnings };
        if let Some(target) = target {
            prediction.compare_with(&target)?;
        }
        Ok(prediction)
    }

    fn compare_with(&mut self, target: &str) -> Result<()> {
        let (table, classes) = (&self.table, self.model.classes());
        let roles = Roles::assign(table, target, None, &[])?;
        let column = Column { table, index: roles.target };
        let mut rows = column.answered(if classes.is_empty() { Task::Regress } else { Task::Classify })?;
        rows.retain(|&row| !self.predictions[row].is_nan());
        let mut answer = Feature { name: target.to_owned(), categories: classes.to_vec() };
        let mut answers = column.values(&answer, &rows)?;
        let strangers = answers.iter().filter(|answer| answer.is_nan()).count();
        if strangers > 0 {
            let known = classes.join(", ");
            self.warnings
                .push(format!("`{target}` is none of the model's classes ({known}) in {}", count(strangers, "row")));
            answers.iter_mut().for_each(|answer| *answer = answer.min(classes.len() as f64));
            answer.categories.push("(another)".to_owned());
        }
        if strangers < rows.len() {
            let regrets = roles.regrets(table, &rows, &answer.categories, &answers)?;
            let data =
                Dataset { target: answer.name, classes: answer.categories, answers, regrets, ..Dataset::default() };
            self.answered = Some((data, rows.iter().map(|&row| self.predictions[row]).collect()));
        }
        Ok(())
    }

    pub(crate) fn rows(&self) -> usize {
        self.predictions.len()
    }

    /// Each prediction as it is written.
    pub(crate) fn cell(&self, row: usize) -> Cell<'_> {
        match self.predictions[row] {
            class if class >= 0.0 && !self.model.classes().is_empty() => {
                Cell::Text(&self.model.classes()[class as usize])
            }
            number => Cell::Number(number),
        }
    }

    /// Writes `predictions.csv`; with true answers, also `scores.csv` and `report.html`.
    pub(crate) fn write(&self, out: &Path, overwrite: bool) -> Result<Option<Scores>> {
        let folder = Folder::claim(out, &self.claim, overwrite)?;
        self.write_predictions(&folder)?;
        let Some((data, predictions)) = &self.answered else { return Ok(None) };
        let mut scores = Scores::new(Metric::for_data(data));
        let classes = self.model.classes().len() as f64;
        let guess =
            self.model.baseline.filter(|guess| classes == 0.0 || *guess < classes).unwrap_or_else(|| data.baseline());
        for (name, predictions) in [(BASELINE, &vec![guess; data.len()]), (&self.model.learner, predictions)] {
            scores.add(name, |metric| Summary::of(&[metric.score(data, predictions.iter().copied().enumerate())?]));
        }
        scores.write(&folder)?;
        page::of_prediction(self.table.path(), data, predictions, &scores, &self.warnings).write(&folder)?;
        Ok(Some(scores))
    }

    fn write_predictions(&self, folder: &Folder) -> Result<()> {
        let table = &self.table;
        let kept: Vec<usize> =
            (0..table.header().len()).filter(|&column| table.header()[column] != PREDICTED).collect();
        let names = kept.iter().map(|&column| table.header()[column].as_str()).chain([PREDICTED]);
        let columns: Vec<table::Column> = names.map(|name| table::Column::new(name, Kind::Text)).collect();
        let mut writer = TableWriter::new(folder.create("predictions.csv")?, Format::Csv, &columns)?;
        for row in 0..table.rows() {
            writer.row(kept.iter().map(|&index| Column { table, index }.copied(row)).chain([self.cell(row)]))?;
        }
        writer.commit()
    }
}

fn predictions(model: &Model, table: &Table, warnings: &mut Vec<String>) -> Result<Vec<f64>> {
    let mut names: Vec<&str> = table.header().iter().map(String::as_str).collect();
    for feature in model.features() {
        if table.find(&feature.name).is_some() {
            names[table.require(&feature.name)?] = &feature.name;
        }
    }
    let columns = model.positions(names).map_err(|error| error.in_file(table.path()))?;
    let rows: Vec<usize> = (0..table.rows()).collect();
    let mut values = Vec::new();
    for (feature, index) in model.features().iter().zip(columns) {
        let column = Column { table, index }.values(feature, &rows)?;
        if let Some(first) = column.iter().position(|value| value.is_nan()) {
            let fault = if feature.categories.is_empty() { "missing" } else { "missing or new to the model" };
            let rows = count(column.iter().filter(|value| value.is_nan()).count(), "row");
            warnings.push(format!("`{}` is {fault} in {rows}, first on line {}", feature.name, table.line(first)));
        }
        values.push(column);
    }
    let matrix = Matrix::from_fn(rows.len(), values.len(), |row, feature| values[feature][row]);
    let positions: Vec<usize> = (0..values.len()).collect();
    let predictions: Vec<f64> = rows.iter().map(|&row| model.predict(matrix.row(row), &positions)).collect();
    if let unanswered @ 1.. = predictions.iter().filter(|prediction| prediction.is_nan()).count() {
        warnings.push(format!(
            "no prediction for {}: this model has no rule for a missing value",
            count(unanswered, "row")
        ));
    }
    Ok(predictions)
}
