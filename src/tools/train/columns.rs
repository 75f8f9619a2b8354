//! From a table's cells to a data set's numbers, with a warning for each rule that was applied.

use super::roles::Roles;
use crate::error::{Error, Result};
use crate::learn::{Dataset, Feature, Grouping, Matrix, TableColumn as Column, Task};
use crate::report::count;
use crate::table::{Table, look_alikes};

const MOST_CLASSES: usize = 100;
/// Of numbers and categories together. The linear learners' memory grows with its square.
const MOST_INPUTS: usize = 2000;
impl Column<'_> {
    /// The rows that have an answer.
    pub(super) fn answered(self, task: Task) -> Result<Vec<usize>> {
        let rows = 0..self.table.rows();
        Ok(match task {
            Task::Classify => rows.filter(|&row| self.label(row).is_some()).collect(),
            Task::Regress => self.numbers().map(|numbers| rows.filter(|&row| !numbers[row].is_nan()).collect())?,
        })
    }

    fn classes(self, rows: &[usize]) -> Result<Vec<String>> {
        let mut classes = self.labels(rows);
        classes.sort();
        match classes.as_slice() {
            [only] => Err(self
                .error(&format!("has only one class, `{only}`"))
                .with_help("a classifier needs rows of two classes or more")),
            _ if classes.len() > MOST_CLASSES => Err(self
                .error(&format!("has {} classes, and the most is {MOST_CLASSES}", classes.len()))
                .with_help("choose another --target, or --task regress if it holds numbers")),
            _ => Ok(classes),
        }
    }

    fn groups(self, rows: &[usize]) -> Vec<usize> {
        let mut seen = indexmap::IndexSet::new();
        rows.iter().map(|&row| seen.insert_full(self.label(row)).0).collect()
    }
}

fn slip(feature: &Feature) -> Option<String> {
    let (first, second) = look_alikes(feature.categories.iter().map(String::as_str))?;
    Some(format!("`{}` has both `{first}` and `{second}`, which count as different", feature.name))
}

pub(super) fn dataset(table: &Table, roles: &Roles, task: Option<Task>, warnings: &mut Vec<String>) -> Result<Dataset> {
    let target = Column { table, index: roles.target };
    let task = task.unwrap_or(if target.is_numeric() { Task::Regress } else { Task::Classify });
    let rows = target.answered(task)?;
    if rows.is_empty() {
        return Err(target.error("is empty").with_help("choose another --target"));
    }
    if rows.len() < table.rows() {
        warnings.push(format!("left out {} with no `{}`", count(table.rows() - rows.len(), "row"), target.name()));
    }
    let categories = if task == Task::Classify { target.classes(&rows)? } else { Vec::new() };
    let answer = Feature { name: target.name().to_owned(), categories };
    let answers = target.values(&answer, &rows)?;

    let (mut features, mut values, mut inputs) = (Vec::new(), Vec::new(), 0);
    for column in roles.candidates.iter().map(|&index| Column { table, index }) {
        let Some(feature) = column.feature(&rows, warnings)? else { continue };
        inputs += feature.categories.len().max(1);
        if inputs > MOST_INPUTS {
            let error =
                Error::input(format!("it has more than {MOST_INPUTS} numeric features and categories together"));
            return Err(error.in_file(table.path()).with_help("leave some columns out with --ignore"));
        }
        values.push(column.values(&feature, &rows)?);
        features.push(feature);
    }
    if features.is_empty() {
        let error = Error::input("no column is left to learn from").in_file(table.path());
        return Err(error.with_help("a feature is a column of numbers or categories other than the target"));
    }
    warnings.extend(features.iter().chain([&answer]).filter_map(slip));
    let matrix = Matrix::from_fn(rows.len(), features.len(), |row, feature| values[feature][row]);
    let grouping = Grouping::new(&matrix, roles.group.map(|index| Column { table, index }.groups(&rows)));
    if grouping.twins_parted {
        warnings
            .push("most groups have a row like one of another group, so folds keep only the groups whole".to_owned());
    }
    Ok(Dataset {
        features,
        rows: matrix,
        groups: grouping.groups,
        weights: roles.weights(table, &rows)?,
        regrets: roles.regrets(table, &rows, &answer.categories, &answers)?,
        target: answer.name,
        classes: answer.categories,
        answers,
    })
}
