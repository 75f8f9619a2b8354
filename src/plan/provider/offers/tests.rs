use super::augment::{Size, TrainingView};
use super::search::{Method, Split};
use super::trainer::FOLDS;
use super::{Curves, Offer, PastRun, RunHistory, Trainer};
use crate::engine::Seed;
use crate::learn::{Feature, Learner};

/// 30 runs of one project on three offers, of which the second is twice as slow as the first and the third four times.
fn history() -> RunHistory {
    let offer = |name: &str| Offer { provider: name.into(), machines: 1, price: Some(1.0), ..Offer::default() };
    let run = |index: usize| {
        let size = 10.0 + (index * 7 % 11) as f64;
        let runtime_s = size * f64::from(1 << (index % 3));
        PastRun { project: 0, offer: index % 3, runtime_s, known: vec![size], measured: vec![runtime_s * 0.9] }
    };
    RunHistory {
        offers: ["a", "b", "c"].map(offer).into(),
        projects: vec!["p".into()],
        known: vec![Feature::number("size")],
        measured: vec!["cpu_time_s".into()],
        runs: (0..30).map(run).collect(),
    }
}

#[test]
fn nothing_made_from_a_validation_run_is_trained_on() {
    let split = |history: &RunHistory, fold: usize| {
        let trainer = Trainer::new(history, (0..30).collect(), true, 1);
        let (lesson, held_out) = trainer.holding_out(Some(0), fold);
        let Split { learnt, held_out: asked } = lesson.second_split(&Method::grid(Learner::Ridge)[..1], &held_out);
        assert_eq!((learnt.len(), asked.len()), (20 * 3, 10));
        // As text, in which one missing value equals another.
        (format!("{learnt:?} {:?}", asked.rows), held_out)
    };
    for fold in 0..FOLDS {
        let (mut poisoned, (clean, held_out)) = (history(), split(&history(), fold));
        for (run, factor) in held_out.into_iter().zip(2..) {
            poisoned.runs[run].runtime_s *= f64::from(factor);
            poisoned.runs[run].measured[0] *= f64::from(factor);
        }
        assert_eq!(split(&poisoned, fold).0, clean);
        assert_ne!(split(&poisoned, (fold + 1) % FOLDS).0, split(&history(), (fold + 1) % FOLDS).0);
    }
}

#[test]
fn runs_are_carried_by_the_estimated_curve_and_jittered_by_up_to_a_twentieth() {
    let (history, runs) = (history(), Vec::from_iter(0..30));
    let view = TrainingView::new(&history, Some(&Curves::fit(&history, &runs)), Some(0), &runs);
    let stream = Seed { seed: 1, replication: 0 }.stream("test", "jitter");
    let examples = view.examples(&history, &runs, Size { rows: 1000, jittered: true }, &stream);
    assert_eq!(examples.len(), 990);
    for example in &examples {
        let expected = history.runs[example.run].known[0] * f64::from(1 << example.offer) * example.jitter;
        assert!((example.runtime_s(&history) / expected - 1.0).abs() < 0.01 && (example.jitter - 1.0).abs() <= 0.05);
    }
    assert!(examples.iter().any(|example| example.jitter > 1.04));
}
