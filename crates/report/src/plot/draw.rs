//! Draws one panel.

use itertools::Itertools;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::palette::{GRID, INK, MUTED, Shade};
use super::scale::Scale;
use super::{Bar, Body, Panel, Pen, Series};
use crate::text::{number, plain};

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Scale, Scale>>;

/// A panel is as wide as a phone, so that its text is never scaled down much.
pub(super) const WIDTH: u32 = 340;
const CURVES_HEIGHT: u32 = 290;
const ROW_HEIGHT: u32 = 19;
const TITLE_HEIGHT: u32 = 36;
const X_AXIS_HEIGHT: u32 = 42;
/// An upper estimate: SVG text is not measured.
pub(super) const CHARACTER_WIDTH: f64 = 6.4;
const LONGEST_NAME: usize = 22;

pub(super) fn font(pixels: f64, shade: Shade, align: HPos) -> TextStyle<'static> {
    // The SVG backend divides sizes by this.
    const POINTS: f64 = 1.24;
    let font = ("sans-serif", pixels * POINTS).into_font();
    font.color(&shade.colour()).pos(Pos::new(align, VPos::Center))
}

pub(super) fn marker(area: &Area, pen: Pen, (x, y): (i32, i32)) -> Drawn {
    let fill = pen.shade.colour().filled();
    match pen.corners() {
        [] => area.draw(&Circle::new((x, y), 4, fill)),
        corners => {
            let corners = corners.iter().map(|(right, down)| (x + right, y + down)).collect_vec();
            area.draw(&Polygon::new(corners, fill))
        }
    }
}

impl Panel {
    pub(super) fn height(&self) -> u32 {
        match &self.body {
            Body::Curves { .. } => CURVES_HEIGHT,
            Body::Bars(bars) => TITLE_HEIGHT + X_AXIS_HEIGHT + ROW_HEIGHT * bars.len() as u32 + 6,
        }
    }

    /// Draws on `area`, which is part of `root`.
    pub(super) fn draw(&self, root: &Area, area: &Area) -> Drawn {
        let title = font(13.0, INK, HPos::Left);
        let title = TextStyle { font: title.font.style(FontStyle::Bold), ..title };
        area.draw(&Text::new(plain(&self.title), (4, 12), title))?;
        let (x, y, y_label, y_axis_width) = self.scales();
        let mut chart = ChartBuilder::on(area)
            .margin_top(TITLE_HEIGHT)
            .margin_right(16)
            .x_label_area_size(X_AXIS_HEIGHT)
            .y_label_area_size(y_axis_width)
            .build_cartesian_2d(x, y)?;
        let mut mesh = chart.configure_mesh();
        if let Body::Bars(_) = self.body {
            mesh.disable_y_mesh();
        }
        mesh.bold_line_style(GRID.colour())
            .axis_style(MUTED.colour())
            .set_all_tick_mark_size(3)
            .label_style(font(11.0, MUTED, HPos::Center))
            .axis_desc_style(font(12.0, INK, HPos::Center))
            .x_desc(plain(&self.x.label))
            .y_desc(y_label)
            .draw()?;
        match &self.body {
            Body::Curves { series, .. } => {
                series.iter().rev().try_for_each(|series| draw_series(root, &mut chart, series))
            }
            Body::Bars(bars) => bars
                .iter()
                .enumerate()
                .try_for_each(|(row, bar)| draw_bar(root, &mut chart, -(row as f64), bar)),
        }?;
        self.draw_marks(root, &mut chart)
    }

    /// Both axes, and the label and width of the upright one.
    fn scales(&self) -> (Scale, Scale, &str, u32) {
        let marks = self.marks.iter().map(|&(x, _)| x);
        match &self.body {
            Body::Curves { y, series } => {
                let lines = series.iter().flat_map(|series| series.line.iter().copied());
                let points = series.iter().flat_map(|series| &series.points);
                // One wild interval must not flatten the rest.
                let tops =
                    points.flat_map(|&(x, y)| [(x, y.value), (x, y.high.min(y.value * 1.5))]);
                let (xs, ys): (Vec<_>, Vec<_>) = lines.chain(tops).unzip();
                let x = Scale::fit(self.x.spacing, xs.into_iter());
                (x, Scale::fit(y.spacing, ys.into_iter()), &y.label, 52)
            }
            Body::Bars(bars) => {
                let ends = bars.iter().map(|bar| reach(bar) * 1.2).chain(marks);
                let models = bars.iter().filter_map(|bar| bar.model);
                let names = bars.iter().map(|bar| shortened(&bar.name));
                let longest =
                    names.clone().map(|name: String| name.chars().count()).max().unwrap_or(0);
                let width = (longest as f64 * CHARACTER_WIDTH * 0.92) as u32 + 14;
                (Scale::fit(self.x.spacing, ends.chain(models)), Scale::rows(names), "", width)
            }
        }
    }

    fn draw_marks(&self, root: &Area, chart: &mut Chart) -> Drawn {
        let (across, upright) = (chart.x_range(), chart.y_range());
        for (x, label) in self.marks.iter().filter(|(x, _)| across.contains(x)) {
            let ends = [(*x, upright.start), (*x, upright.end)];
            chart.draw_series(DashedLineSeries::new(ends, 4, 3, MUTED.colour().into()))?;
            let (left, top) = chart.backend_coord(&ends[1]);
            root.draw(&Text::new(plain(label), (left, top - 7), font(11.0, MUTED, HPos::Center)))?;
        }
        Ok(())
    }
}

fn draw_series(root: &Area, chart: &mut Chart, series: &Series) -> Drawn {
    let colour = series.key.pen.shade.colour();
    let weight = if series.key.pen == Pen::GUIDE { 1 } else { 2 };
    let line = series.line.iter().copied();
    chart.draw_series(LineSeries::new(line, colour.mix(0.75).stroke_width(weight)))?;
    if series.joined {
        let path = series.points.iter().map(|&(x, y)| (x, y.value)).collect_vec();
        chart.draw_series(DashedLineSeries::new(path, 2, 4, colour.mix(0.7).into()))?;
    }
    for &(x, y) in &series.points {
        let [low, middle, high] = [y.low, y.value, y.high].map(|y| chart.backend_coord(&(x, y)));
        interval(root, low, high, (3, 0), colour)?;
        marker(root, series.key.pen, middle)?;
    }
    Ok(())
}

fn draw_bar(root: &Area, chart: &mut Chart, y: f64, bar: &Bar) -> Drawn {
    let mut start = 0.0;
    for (key, length) in &bar.parts {
        let corners = [(start, y + 0.33), (start + length, y - 0.33)];
        chart.draw_series([Rectangle::new(corners, key.pen.shade.colour().filled())])?;
        start += length;
    }
    let at = |x| chart.backend_coord(&(x, y));
    interval(root, at(bar.total.low), at(reach(bar)), (0, 3), INK.colour())?;
    let (mut end, middle) = at(reach(bar));
    if let Some((x, _)) = bar.model.map(at) {
        let tick = [(x, middle - 8), (x, middle + 8)];
        root.draw(&PathElement::new(tick, INK.colour().stroke_width(2)))?;
        end = if (end..end + 34).contains(&x) { x } else { end };
    }
    root.draw(&Text::new(number(bar.total.value), (end + 5, middle), font(11.0, INK, HPos::Left)))
}

fn shortened(name: &str) -> String {
    let cut = name.chars().nth(LONGEST_NAME).map(|_| '\u{2026}');
    plain(name).chars().take(LONGEST_NAME).chain(cut).collect()
}

/// How far a bar's interval is drawn.
fn reach(bar: &Bar) -> f64 {
    bar.total.high.min(bar.total.value * 2.0)
}

/// A line with a cap at each end, unless it is too short to see.
fn interval(
    root: &Area,
    from: (i32, i32),
    to: (i32, i32),
    cap: (i32, i32),
    colour: RGBColor,
) -> Drawn {
    if from.0.abs_diff(to.0) + from.1.abs_diff(to.1) < 2 {
        return Ok(());
    }
    let capped =
        |(x, y): (i32, i32)| [(x, y), (x - cap.0, y - cap.1), (x + cap.0, y + cap.1), (x, y)];
    root.draw(&PathElement::new([capped(from), capped(to)].concat(), colour))
}
