//! ARIMA(p, d, q), with its orders chosen as Hyndman and Khandakar (2008) do: d by KPSS tests, then p, q and the
//! constant by a stepwise search on AICc.

use std::fmt;
use std::str::FromStr;

use super::arma::{Arma, Filtered, MOST_TERMS};
use crate::stats::mean;

const MOST_DIFFERENCES: usize = 2;
/// With fewer values, nothing better than a random walk can be told from noise.
const FEWEST_VALUES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ArimaOrder {
    p: usize,
    d: usize,
    q: usize,
    /// A mean if `d` is 0, and a drift if it is 1.
    constant: bool,
}

impl ArimaOrder {
    pub(super) const RANDOM_WALK: Self = Self { p: 0, d: 1, q: 0, constant: false };
}

impl fmt::Display for ArimaOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({},{},{}){}", self.p, self.d, self.q, if self.constant && self.d > 0 { " with drift" } else { "" })
    }
}

/// `p,d,q`. As in statsmodels, there is a constant only if `d` is 0.
impl FromStr for ArimaOrder {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Option<Vec<usize>> =
            text.trim_matches(['(', ')']).split(',').map(|n| n.trim().parse().ok()).collect();
        match numbers.as_deref() {
            Some(&[p @ ..=MOST_TERMS, d @ ..=MOST_DIFFERENCES, q @ ..=MOST_TERMS]) => {
                Ok(Self { p, d, q, constant: d == 0 })
            }
            _ => Err(format!(
                "write p,d,q, such as 1,1,0, with p and q up to {MOST_TERMS} and d up to {MOST_DIFFERENCES}"
            )),
        }
    }
}

/// A series differenced, and brought to unit size.
struct Differenced {
    values: Vec<f64>,
    centre: f64,
    scale: f64,
    /// The last value at each level of differencing, from none on.
    ends: Vec<f64>,
}

impl Differenced {
    /// Differences while `again` says so of the values and their level.
    fn new(series: &[f64], again: impl Fn(&[f64], usize) -> bool) -> Self {
        let (mut values, mut ends) = (series.to_vec(), Vec::new());
        while again(&values, ends.len()) {
            ends.extend(values.last());
            values = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
        }
        let centre = if ends.is_empty() { mean(&values).unwrap_or(0.0) } else { 0.0 };
        let scale = values.iter().map(|value| (value - centre).abs()).fold(0.0, f64::max);
        values.iter_mut().for_each(|value| *value = if scale > 0.0 { (*value - centre) / scale } else { 0.0 });
        Self { values, centre, scale, ends }
    }

    fn fit(&self, order: ArimaOrder) -> Candidate {
        let arma = Arma::fit(&self.values, order.p, order.q, order.constant);
        let filtered = arma.filter(&self.values, |_| ());
        let (n, k) = (self.values.len() as f64, (order.p + order.q + usize::from(order.constant) + 1) as f64);
        // The floor keeps rounding errors from choosing among models that all fit exactly.
        let aicc = n * libm::log((filtered.squares * filtered.inflation / n).max(1e-20)) + 2.0 * k * n / (n - k - 1.0);
        let usable = n > k + 1.0 && arma.is_stable() && filtered.squares.is_finite();
        Candidate { order, arma, filtered, aicc: if usable { aicc } else { f64::INFINITY } }
    }

    fn search(&self) -> Candidate {
        let d = self.ends.len();
        let order = |p, q, constant| ArimaOrder { p, d, q, constant };
        let mut best = self.fit(order(0, 0, d == 0));
        let mut tried = vec![best.order];
        let mut improves = |best: &mut Candidate, order: ArimaOrder| {
            let allowed =
                order.p + order.q <= MOST_TERMS.min(self.values.len() / 5) && (d == 1 || order.constant == (d == 0));
            if !allowed || tried.contains(&order) {
                return false;
            }
            tried.push(order);
            Some(self.fit(order)).filter(|candidate| candidate.aicc < best.aicc).map(|better| *best = better).is_some()
        };
        for (p, q) in [(2, 2), (0, 0), (1, 0), (0, 1)] {
            improves(&mut best, order(p, q, d < 2));
        }
        loop {
            let ArimaOrder { p, q, constant, .. } = best.order;
            let steps = [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)];
            let near = steps
                .into_iter()
                .filter_map(|(dp, dq)| Some(order(p.checked_add_signed(dp)?, q.checked_add_signed(dq)?, constant)));
            if !near.chain([order(p, q, !constant)]).any(|order| improves(&mut best, order)) {
                return best;
            }
        }
    }
}

struct Candidate {
    order: ArimaOrder,
    arma: Arma,
    filtered: Filtered,
    aicc: f64,
}

pub(super) struct Arima {
    series: Differenced,
    fitted: Candidate,
}

impl Arima {
    /// `series` has a value at least. One too short for a model is taken for a random walk.
    pub(super) fn fit(series: &[f64], order: Option<ArimaOrder>) -> Self {
        let needed = FEWEST_VALUES.max(order.map_or(0, |order| order.p + order.d + order.q + 3));
        let order = if series.len() < needed { Some(ArimaOrder::RANDOM_WALK) } else { order };
        let series = Differenced::new(series, |values, d| match order {
            Some(order) => d < order.d,
            None => d < MOST_DIFFERENCES && wanders(values),
        });
        let fitted = match order {
            _ if series.scale == 0.0 => series.fit(ArimaOrder { p: 0, d: series.ends.len(), q: 0, constant: false }),
            Some(order) => series.fit(order),
            None => series.search(),
        };
        Self { series, fitted }
    }

    pub(super) fn order(&self) -> ArimaOrder {
        self.fitted.order
    }

    /// For each step to come, the expected value and the standard deviation of its error.
    pub(super) fn ahead(&self) -> impl Iterator<Item = (f64, f64)> {
        let (Differenced { values, centre, scale, ends }, Candidate { arma, filtered, .. }) =
            (&self.series, &self.fitted);
        let shock = scale * (filtered.squares / values.len().max(1) as f64).sqrt();
        let (mut levels, mut echoes, mut variance) = (ends.clone(), vec![0.0; ends.len()], 0.0);
        let integrate = |sums: &mut [f64], step: f64| {
            sums.iter_mut().rev().fold(step, |step, sum| {
                *sum += step;
                *sum
            })
        };
        arma.ahead(filtered).map(move |(prediction, echo)| {
            let echo = integrate(&mut echoes, echo);
            variance += echo * echo;
            (integrate(&mut levels, centre + scale * prediction), shock * f64::sqrt(variance))
        })
    }
}

/// Whether the KPSS test rejects a steady level at 5%.
fn wanders(values: &[f64]) -> bool {
    const CRITICAL: f64 = 0.463;
    let (n, centre) = (values.len() as f64, mean(values).unwrap_or(0.0));
    let errors: Vec<f64> = values.iter().map(|value| value - centre).collect();
    let (_, drift) =
        errors.iter().fold((0.0, 0.0), |(sum, squares), error| (sum + error, squares + (sum + error) * (sum + error)));
    let lags = (3.0 * n.sqrt() / 13.0) as usize;
    let product = |lag: usize| errors.iter().zip(&errors[lag..]).map(|(a, b)| a * b).sum::<f64>();
    let long_run =
        product(0) + (1..=lags).map(|lag| 2.0 * (1.0 - lag as f64 / (lags + 1) as f64) * product(lag)).sum::<f64>();
    drift > CRITICAL * n * long_run && long_run > 1e-20 * n * centre * centre
}
