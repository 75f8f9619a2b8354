//! The plotting area, and the ticks and titles around it.

use super::axis::{Axis, Extent, Scale};
use super::svg::{Anchor, Canvas, FAINT, GRID, INK, MUTED, Path, Point};
use super::text::{shortened, width, wrapped};

const LINE_HEIGHT: f64 = 14.0;
const WIDEST_LABEL: f64 = 190.0;
/// The share of a drawing that the names of its rows may take, if that is more.
const FOR_ROW_NAMES: f64 = 0.45;
/// Of a title or of a category's name.
const MOST_LINES: usize = 3;
const SLANT_DEGREES: u32 = 45;
const SLANT: f64 = std::f64::consts::FRAC_1_SQRT_2;

pub(super) struct Frame<'a> {
    pub(super) axes: [&'a Axis; 2],
    x: Scale,
    y: Scale,
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) top: f64,
    pub(super) bottom: f64,
    /// Of the whole drawing.
    pub(super) height: f64,
    slanted: bool,
    /// How wide a category's name may be, if all of them can be broken into lines so that they stand upright.
    wraps_at: Option<f64>,
    y_title: Vec<String>,
    /// Where the y axis has its title, if it has one.
    y_title_at: Option<f64>,
}

/// The space that a frame is to fill.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub(super) width: f64,
    /// What is taken at the top, as by a legend.
    pub(super) above: f64,
    /// Where the plot must begin, if it is to line up with others.
    pub(super) left: Option<f64>,
}

impl<'a> Frame<'a> {
    pub(super) fn fit(axes: [&'a Axis; 2], extents: &[Extent; 2], room: Room) -> Self {
        let plot_height = match (axes[0].categories(), axes[1].categories()) {
            (_, None) => 240.0,
            (None, Some(rows)) => (rows.len() as f64 * 26.0).clamp(90.0, 560.0),
            (Some(_), Some(rows)) => (rows.len() as f64 * 26.0).clamp(220.0, 560.0),
        };
        let (mut x, mut y) = (axes[0].fit(&extents[0], room.width / 75.0), axes[1].fit(&extents[1], 7.0));
        let widest = |scale: &Scale| scale.ticks.iter().map(|(_, label)| width(label)).fold(0.0, f64::max);
        let title_room = |scale: &Scale| if scale.title.is_empty() { 0.0 } else { 22.0 };
        // It may reach a little beyond the plot, but not into the legend. Stacked charts have no room for a second line.
        let (y_room, y_lines) = (plot_height + 16.0, if room.left.is_some() { 1 } else { MOST_LINES });
        let y_title = wrapped(&y.title, y_room, y_lines).unwrap_or_else(|| vec![shortened(&y.title, y_room)]);
        let beside_labels = title_room(&y) + (y_title.len() - 1) as f64 * LINE_HEIGHT + 12.0;
        let for_rows = room.left.map_or(WIDEST_LABEL.max(FOR_ROW_NAMES * room.width), |left| left - beside_labels);
        y.ticks.iter_mut().for_each(|(_, label)| *label = shortened(label, for_rows));
        // Some systems' fonts are wider than the estimate, which a long name adds up.
        let slack = if axes[1].categories().is_some() && room.left.is_none() { 1.12 } else { 1.0 };
        let needed = beside_labels + (slack * widest(&y)).max(14.0);
        let (mut left, right) = (room.left.unwrap_or(needed), room.width - 20.0);
        let y_title_at = Some(10.0 + left - needed);
        let pitch = (right - left) / x.ticks.len().max(1) as f64;
        let is_crowded = axes[0].categories().is_some() && widest(&x) + 8.0 > pitch && widest(&x) > 36.0;
        let line_width = (pitch - 8.0) / 1.12;
        let lines = x
            .ticks
            .iter()
            .try_fold(1, |most, (_, label)| Some(wrapped(label, line_width, MOST_LINES)?.len().max(most)));
        let lines = lines.filter(|_| is_crowded || widest(&x) > WIDEST_LABEL);
        let (slanted, wraps_at) = (is_crowded && lines.is_none(), lines.map(|_| line_width));
        if wraps_at.is_none() {
            x.ticks.iter_mut().for_each(|(_, label)| *label = shortened(label, WIDEST_LABEL));
        }
        if slanted {
            left = left.max(x.ticks.first().map_or(0.0, |(_, label)| width(label)) * SLANT + 8.0 - pitch / 3.0);
        }
        let labels = if slanted { widest(&x) * SLANT + 20.0 } else { 12.0 + lines.unwrap_or(1) as f64 * LINE_HEIGHT };
        let top = room.above + 10.0;
        let (bottom, height) = (top + plot_height, top + plot_height + labels + title_room(&x));
        Self { axes, x, y, left, right, top, bottom, height, slanted, wraps_at, y_title, y_title_at }
    }

    /// For a panel that stands beside one with the same scale.
    pub(super) fn without_y_title(self) -> Self {
        Self { y_title_at: None, ..self }
    }

    /// Whether the categories are on the y axis, so that bars and intervals run along x.
    pub(super) fn lies_down(&self) -> bool {
        self.axes[1].categories().is_some()
    }

    pub(super) fn x(&self, value: f64) -> f64 {
        self.left + self.x.share(value) * (self.right - self.left)
    }

    pub(super) fn y(&self, value: f64) -> f64 {
        let along = self.y.share(value) * (self.bottom - self.top);
        if self.lies_down() { self.top + along } else { self.bottom - along }
    }

    pub(super) fn place(&self, (x, y): Point) -> Point {
        (self.x(x), self.y(y))
    }

    pub(super) fn horizontal(&self, path: Path, y: f64) -> Path {
        path.through([(self.left, y), (self.right, y)])
    }

    pub(super) fn vertical(&self, path: Path, x: f64) -> Path {
        path.through([(x, self.top), (x, self.bottom)])
    }

    pub(super) fn draw(&self, canvas: &mut Canvas) {
        let (mut grid, mut baseline) = (Path::default(), self.horizontal(Path::default(), self.bottom));
        let room = |label: &str| {
            if self.slanted { LINE_HEIGHT / SLANT } else { self.wraps_at.unwrap_or_else(|| width(label)) + 8.0 }
        };
        for (x, label) in spaced(&self.x, self.axes[0], |value| self.x(value), room) {
            if self.axes[0].categories().is_none() {
                grid = self.vertical(grid, x);
            }
            baseline = baseline.through([(x, self.bottom), (x, self.bottom + 4.0)]);
            if self.slanted {
                canvas.text((x + 2.0, self.bottom + 10.0), Anchor::End, SLANT_DEGREES, FAINT, label);
                continue;
            }
            let lines = self.wraps_at.and_then(|room| wrapped(label, room, MOST_LINES));
            for (row, line) in (1..).zip(lines.unwrap_or_else(|| vec![label.to_owned()])) {
                canvas.text((x, self.bottom + f64::from(row) * LINE_HEIGHT), Anchor::Middle, 0, FAINT, &line);
            }
        }
        for (y, label) in spaced(&self.y, self.axes[1], |value| self.y(value), |_| LINE_HEIGHT) {
            if !self.lies_down() {
                grid = self.horizontal(grid, y);
            }
            canvas.text((self.left - 8.0, y), Anchor::End, 0, FAINT, label);
        }
        canvas.stroke(&grid, GRID, 1.0, "none");
        canvas.stroke(&baseline, MUTED, 1.0, "none");
        let (middle, centre) = (f64::midpoint(self.left, self.right), f64::midpoint(self.top, self.bottom));
        let x_room = 2.0 * (self.right + 20.0 - middle);
        canvas.text((middle, self.height - 12.0), Anchor::Middle, 0, INK, &shortened(&self.x.title, x_room));
        if let Some(x) = self.y_title_at {
            for (row, line) in (0..).zip(&self.y_title) {
                canvas.text((x + f64::from(row) * LINE_HEIGHT, centre), Anchor::Middle, 90, INK, line);
            }
        }
    }
}

/// The ticks whose labels do not touch, with their places. Categories are skipped at an even stride.
fn spaced<'a>(
    scale: &'a Scale,
    axis: &Axis,
    place: impl Fn(f64) -> f64,
    room: impl Fn(&str) -> f64,
) -> Vec<(f64, &'a str)> {
    let ticks = scale.ticks.iter().map(|(value, label)| (place(*value), label.as_str()));
    if axis.categories().is_some() && scale.ticks.len() > 1 {
        let needed = ticks.clone().map(|(_, label)| room(label)).fold(1.0, f64::max);
        return ticks.step_by((needed / (place(1.0) - place(0.0))).ceil() as usize).collect();
    }
    let mut kept: Vec<_> = ticks.collect();
    kept.dedup_by(|next, last| (next.0 - last.0).abs() < f64::midpoint(room(next.1), room(last.1)));
    kept
}
