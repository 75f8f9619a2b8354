//! The reports of `train` and `predict`.

use std::path::Path;

use super::scores::Scores;
use super::training::{Trained, Training};
use crate::learn::{Dataset, Metric, Model, Task, Validation};
use crate::report::{Axis, Chart, Page, Series, Table, count, number, percent};
use crate::stats::{quantile, sorted};

const MOST_FEATURES_DRAWN: usize = 20;

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn of_training(training: &Training, trained: &Trained, model: &Model, best: &Validation<'_>) -> Page {
    let Training { options, data, folds, warnings, .. } = training;
    let Trained { scores, findings } = trained;
    let mut page = Page::new(format!("Learning {}", data.target));
    let (rows, features) = (count(data.len(), "row"), count(data.features.len(), "feature"));
    page.subtitle(format!(
        "{}: {rows}, {features}, {} folds, seed {}",
        file_name(&options.table),
        folds.count(),
        options.seed
    ));
    findings.iter().fold(&mut page, Page::finding);
    warnings.iter().fold(&mut page, Page::warning);

    let kept = scores.models.iter().position(|(name, _)| *name == model.learner).unwrap_or(0);
    page.section("Learners").paragraph(
        "Each fold is predicted by a model fitted to the others. Rows of one group, and rows with the same features, \
         stay in one fold. The table gives the mean and the standard deviation over the folds.",
    );
    page.table(&Table::new(scores.header(), scores.rows(), 1).marking(kept));
    for (index, &metric) in scores.metrics.iter().enumerate() {
        let of_metric = || scores.models.iter().map(|(_, scores)| scores[index]);
        let means =
            of_metric().enumerate().map(|(row, score)| (score.map_or(f64::NAN, |score| score.mean), row as f64));
        let points = Series::points("", means).with_intervals(of_metric().map(|score| score?.interval));
        let learners = Axis::category("", scores.models.iter().map(|(name, _)| name));
        let chart = Chart::new(format!("Cross-validated {}", metric.name()), axis(metric, ""), learners);
        page.chart(&chart.caption("Means over the folds, with 95% intervals.").with(points));
    }
    errors(page.section(format!("Where {} errs", model.learner)), data, &best.predictions);
    importance(page.section("Features"), training, best);
    let settings: Vec<String> = model.settings.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    page.code(
        if options.tune { "The settings that tuning chose" } else { "The model's settings" },
        settings.join("\n"),
    );
    page
}

pub(super) fn of_prediction(
    table: &Path,
    data: &Dataset,
    predictions: &[f64],
    scores: &Scores,
    warnings: &[String],
) -> Page {
    let mut page = Page::new(format!("Predicting {}", data.target));
    page.subtitle(format!("{}: {} with a true answer", file_name(table), count(data.len(), "row")));
    warnings.iter().fold(&mut page, Page::warning);
    page.section("Scores").table(&Table::new(scores.header(), scores.rows(), 1).marking(1));
    errors(page.section("Where the model errs"), data, predictions);
    page
}

fn axis(metric: Metric, prefix: &str) -> Axis {
    match metric {
        Metric::Accuracy => Axis::share(format!("{prefix}Accuracy")),
        Metric::Regret => Axis::linear(format!("{prefix}Mean regret")),
        Metric::Mape => Axis::linear(format!("{prefix}MAPE")).unit("%"),
        Metric::Rmse => Axis::linear(format!("{prefix}RMSE")),
    }
}

fn errors(page: &mut Page, data: &Dataset, predictions: &[f64]) {
    match data.task() {
        Task::Classify => confusion(page, data, predictions),
        Task::Regress => residuals(page, data, predictions),
    }
}

fn confusion(page: &mut Page, data: &Dataset, predictions: &[f64]) {
    let classes = &data.classes;
    let mut counts = vec![vec![0.0; classes.len()]; classes.len()];
    data.answers.iter().zip(predictions).for_each(|(&answer, &said)| counts[answer as usize][said as usize] += 1.0);
    let of_class = |(class, name): (usize, &String)| {
        let (actual, said) = (counts[class].iter().sum::<f64>(), counts.iter().map(|row| row[class]).sum::<f64>());
        vec![name.clone(), number(actual), percent(counts[class][class] / actual), percent(counts[class][class] / said)]
    };
    let table = Table::new(["class", "rows", "recall", "precision"], classes.iter().enumerate().map(of_class), 1);
    let right = (0..classes.len()).map(|class| counts[class][class]).sum();
    page.finding(format!("The model names the right class for {} of {}.", number(right), count(data.len(), "row")));
    let chart = Chart::new("Confusion matrix", Axis::category("Predicted", classes), Axis::category("Actual", classes));
    page.table(&table).chart(&chart.with(Series::heat("Rows", counts)));
}

fn residuals(page: &mut Page, data: &Dataset, predictions: &[f64]) {
    let pairs = || data.answers.iter().copied().zip(predictions.iter().copied());
    let relative = data.is_positive();
    let residuals: Vec<f64> =
        pairs().map(|(answer, said)| (said - answer) / if relative { answer } else { 1.0 }).collect();
    let sizes = sorted(residuals.iter().map(|residual| residual.abs()));
    let within = |share: f64| quantile(&sizes, share).map(if relative { percent } else { number }).unwrap_or_default();
    page.finding(format!(
        "Half of the predictions are within {} of the truth, and nine in ten within {}.",
        within(0.5),
        within(0.9)
    ));

    let answers = sorted(data.answers.iter().copied());
    let diagonal =
        (0..=50).filter_map(|step| quantile(&answers, f64::from(step) / 50.0)).map(|answer| (answer, answer));
    let scale = |which: &str| Axis::linear(format!("{which} {}", data.target)).log_if_needed();
    let chart = Chart::new("Predicted against actual", scale("Actual"), scale("Predicted"));
    page.chart(&chart.with(Series::line("exact", diagonal).muted()).with(Series::points("rows", pairs())));
    let title = "Predicted less actual";
    let chart =
        Chart::new("Residuals", if relative { Axis::share(title) } else { Axis::linear(title) }, Axis::linear("Rows"));
    page.chart(&chart.with(Series::histogram("", &residuals)).with(Series::threshold("exact", 0.0)));
}

fn importance(page: &mut Page, training: &Training, best: &Validation<'_>) {
    let (data, metric) = (&training.data, Metric::deciding(&training.data));
    let harm = best.importance(metric, training.options.seed);
    let mut order: Vec<usize> = (0..harm.len()).collect();
    order.sort_by(|&a, &b| harm[b].total_cmp(&harm[a]));
    let name = |&feature: &usize| data.features[feature].name.clone();
    let leading: Vec<String> = order.iter().filter(|&&feature| harm[feature] > 0.0).take(3).map(name).collect();
    if !leading.is_empty() {
        page.finding(format!("It leans most on {}.", leading.join(", then ")));
    }
    let drawn = &order[..order.len().min(MOST_FEATURES_DRAWN)];
    let names = || Axis::category("", drawn.iter().map(name));
    let chart = Chart::new("Importance", axis(metric, "Worsening: "), names())
        .caption("How much worse held-out rows score when one feature is scrambled.");
    page.chart(&chart.with(Series::bars("", drawn.iter().map(|&feature| harm[feature]))));
    if training.options.select {
        let times = best.times_selected();
        let chart =
            Chart::new("Selection", Axis::linear("Folds"), names()).caption("How many folds' CFS kept each feature.");
        page.chart(&chart.with(Series::bars("", drawn.iter().map(|&feature| times[feature] as f64))));
    }
}
