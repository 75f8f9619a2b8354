//! Which markets move together.

use super::markets::DailySeries;
use crate::report::{Axis, Chart, Series};
use crate::stats::correlation;

/// Over the days that both have. All series end on the same day.
fn between(a: &DailySeries, b: &DailySeries) -> Option<f64> {
    let days = a.candles.len().min(b.candles.len());
    let [a, b] = [a, b].map(|market| market.highs().skip(market.candles.len() - days).collect::<Vec<f64>>());
    correlation(&a, &b)
}

/// The order of the leaves of an average-linkage clustering, which puts like series side by side.
fn clustered(matrix: &[Vec<Option<f64>>]) -> Vec<usize> {
    let mut clusters: Vec<Vec<usize>> = (0..matrix.len()).map(|index| vec![index]).collect();
    let likeness = |a: &[usize], b: &[usize]| {
        a.iter().flat_map(|&i| b.iter().filter_map(move |&j| matrix[i][j])).sum::<f64>() / (a.len() * b.len()) as f64
    };
    loop {
        let pairs = (0..clusters.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let scored = pairs.map(|(a, b)| (likeness(&clusters[a], &clusters[b]), a, b));
        let Some((_, a, b)) = scored.max_by(|x, y| x.0.total_cmp(&y.0)) else { return clusters.concat() };
        let joined = clusters.remove(b);
        clusters[a].extend(joined);
    }
}

pub(super) fn chart(markets: &[&DailySeries]) -> Chart {
    let matrix: Vec<Vec<Option<f64>>> =
        markets.iter().map(|a| markets.iter().map(|b| between(a, b)).collect()).collect();
    let order = clustered(&matrix);
    let cells = order.iter().map(|&a| order.iter().map(|&b| matrix[a][b].unwrap_or(f64::NAN)).collect()).collect();
    let names = || Axis::category("", order.iter().map(|&index| &markets[index].name));
    let chart = Chart::new("Correlation of daily highs", names(), names()).with(Series::correlations(cells));
    let chart =
        chart.caption("Series that move alike stand together. Spreading a fleet over them spreads little risk.");
    if markets.len() > 5 { chart.wide() } else { chart }
}
