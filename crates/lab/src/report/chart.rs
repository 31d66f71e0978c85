//! Line charts with bands, and histograms, as SVG.

use std::ops::Range;

use inarow_base::text::excerpt;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::{Axis, span, tick};

/// Okabe and Ito's colours, which people with colour blindness can tell apart.
const PALETTE: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
const GREY: RGBColor = RGBColor(110, 120, 132);
const SIZE: (u32, u32) = (520, 320);
const FONT: (&str, u32) = ("sans-serif", 16);
const LEGEND_ROW: u32 = 20;
const GAP: i32 = 4;
/// As a share of the plot's height.
const LABEL_HEIGHT: f64 = 0.07;
const MOST_POINTS: usize = 1000;

/// A named line. Points that are not finite are left out.
#[derive(Debug, Clone, Default)]
pub struct Series {
    name: String,
    points: Vec<(f64, f64)>,
    band: Vec<(f64, f64, f64)>,
}

impl Series {
    pub fn new(name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Series {
        let points = points.into_iter().filter(|(x, y)| (x + y).is_finite()).collect();
        Series { name: excerpt(name, 60), points: thinned(points), band: Vec::new() }
    }

    /// Shades from `low` to `high` at each `x`.
    pub fn with_band(self, band: impl IntoIterator<Item = (f64, f64, f64)>) -> Series {
        let band = band.into_iter().filter(|(x, low, high)| (x + low + high).is_finite());
        Series { band: thinned(band.collect()), ..self }
    }
}

/// The colour of a line, and once the colours are used up, the length of its dashes.
fn pen(place: usize) -> (RGBColor, Option<i32>) {
    (PALETTE[place % PALETTE.len()], [None, Some(6), Some(2)][place / PALETTE.len() % 3])
}

fn thinned<T: Copy>(all: Vec<T>) -> Vec<T> {
    let stride = all.len().div_ceil(MOST_POINTS).max(1);
    let mut kept: Vec<_> = all.into_iter().rev().step_by(stride).collect();
    kept.reverse();
    kept
}

#[derive(Debug, Clone, Default)]
pub struct Chart {
    title: String,
    x_label: String,
    series: Vec<Series>,
    levels: Vec<(String, f64)>,
    /// Left edge, right edge and height.
    bars: Vec<(f64, f64, f64)>,
    from_zero: bool,
    is_logarithmic: bool,
}

/// For labels at these shares of the plot's height, the first of three columns that has room.
fn label_columns(heights: impl Iterator<Item = f64>) -> Vec<usize> {
    let mut placed: Vec<(f64, usize)> = Vec::new();
    for height in heights {
        let crowd = |&column: &usize| {
            placed
                .iter()
                .filter(|label| label.1 == column && (label.0 - height).abs() < LABEL_HEIGHT)
                .count()
        };
        placed.push((height, (0..3).min_by_key(crowd).unwrap_or(0)));
    }
    placed.into_iter().map(|label| label.1).collect()
}

impl Chart {
    /// `title` says what the vertical axis measures.
    pub fn new(title: &str, x_label: &str) -> Chart {
        Chart { title: title.to_owned(), x_label: x_label.to_owned(), ..Chart::default() }
    }

    pub fn line(mut self, series: Series) -> Chart {
        self.series.push(series);
        self
    }

    /// A labelled horizontal mark.
    pub fn level(mut self, name: &str, y: f64) -> Chart {
        self.levels.push((excerpt(name, 40), y));
        self
    }

    /// Gives each doubling along the horizontal axis the same length. Its values must be above zero.
    pub(crate) fn logarithmic(self) -> Chart {
        Chart { is_logarithmic: true, ..self }
    }

    /// Makes the vertical axis include zero.
    pub(crate) fn including_zero(self) -> Chart {
        Chart { from_zero: true, ..self }
    }

    pub(crate) fn histogram(self, values: &[usize]) -> Chart {
        let (least, most) =
            values.iter().fold((usize::MAX, 0), |(low, high), &x| (low.min(x), high.max(x)));
        // An even width keeps wins of the two sides, which alternate, in the same bars.
        let width = (most.saturating_sub(least) + 1).div_ceil(60) * 2;
        let mut counts = vec![0.0; most.saturating_sub(least) / width + 1];
        values.iter().for_each(|value| counts[(value - least) / width] += 1.0);
        let edge = |bar: usize| (least.min(most) + bar * width) as f64 - 0.5;
        let bars = counts.iter().enumerate().map(|(bar, &count)| (edge(bar), edge(bar + 1), count));
        Chart { bars: bars.collect(), from_zero: true, ..self }
    }

    /// A whole SVG document.
    pub fn svg(&self) -> String {
        let mut svg = String::new();
        self.draw(&mut svg).expect("drawing into a string cannot fail");
        svg
    }

    fn ranges(&self) -> (Axis, Range<f64>) {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let bands =
            self.series.iter().flat_map(|series| &series.band).flat_map(|band| [band.1, band.2]);
        let xs =
            points().map(|point| point.0).chain(self.bars.iter().flat_map(|bar| [bar.0, bar.1]));
        let ys = points()
            .map(|point| point.1)
            .chain(bands)
            .chain(self.levels.iter().map(|level| level.1));
        let ys = ys.chain(self.bars.iter().map(|bar| bar.2)).chain(self.from_zero.then_some(0.0));
        (Axis::over(xs, self.is_logarithmic), span(ys, 0.06))
    }

    fn draw(&self, svg: &mut String) -> Result<(), Box<dyn std::error::Error>> {
        let named = if self.series.len() > 1 { &self.series[..] } else { &[] };
        let columns =
            if named.iter().all(|series| series.name.chars().count() <= 28) { 2 } else { 1 };
        let legend_height = LEGEND_ROW * named.len().div_ceil(columns) as u32;
        let root =
            SVGBackend::with_string(svg, (SIZE.0, SIZE.1 + legend_height)).into_drawing_area();
        root.fill(&WHITE)?;
        root.draw(&Text::new(self.title.as_str(), (8, 6), (FONT.0, 18)))?;
        let (plot, legend) = root.split_vertically(SIZE.1);
        let (xs, ys) = self.ranges();
        let mut builder = ChartBuilder::on(&plot);
        builder.margin_top(30).margin_right(16).x_label_area_size(46).y_label_area_size(54);
        let mut chart = builder.build_cartesian_2d(xs.clone(), ys.clone())?;
        (chart.configure_mesh().x_desc(&self.x_label).label_style(FONT).axis_style(GREY))
            .max_light_lines(0)
            .bold_line_style(GREY.mix(0.15))
            .x_labels(8)
            .y_labels(7)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .draw()?;
        let bar = |&(left, right, height): &(f64, f64, f64)| {
            let gap = (right - left) * 0.06;
            Rectangle::new([(left + gap, 0.0), (right - gap, height)], PALETTE[0].filled())
        };
        chart.draw_series(self.bars.iter().map(bar))?;
        let shade = 0.18 / (self.series.len() as f64).sqrt();
        for (series, colour) in self.series.iter().zip(PALETTE.iter().cycle()) {
            // The band of a lone point has no width, so it is a bar.
            if let [(x, low, high)] = series.band[..] {
                let style = colour.mix(0.4).stroke_width(6);
                chart.draw_series(LineSeries::new([(x, low), (x, high)], style))?;
            }
            let band = series.band.iter();
            let outline: Vec<_> =
                band.clone().map(|b| (b.0, b.1)).chain(band.rev().map(|b| (b.0, b.2))).collect();
            chart.draw_series(
                (!outline.is_empty()).then(|| Polygon::new(outline, colour.mix(shade))),
            )?;
        }
        for (place, series) in self.series.iter().enumerate() {
            let (colour, dash) = pen(place);
            let (points, style) = (series.points.clone(), colour.stroke_width(2));
            match dash {
                None => chart.draw_series(LineSeries::new(points, style)),
                Some(dash) => chart.draw_series(DashedLineSeries::new(points, dash, GAP, style)),
            }?;
            let dots = series.points.iter().filter(|_| series.points.len() <= 30);
            chart.draw_series(dots.map(|&point| Circle::new(point, 2, colour.filled())))?;
        }
        let heights = self.levels.iter().map(|level| level.1 / (ys.end - ys.start));
        for ((name, y), column) in self.levels.iter().zip(label_columns(heights)) {
            let ends = [(xs.at(0.0), *y), (xs.at(1.0), *y)];
            chart.draw_series(DashedLineSeries::new(ends, 4, 4, GREY.into()))?;
            let right = xs.at(1.0 - 0.28 * column as f64);
            let bottom = y + (ys.end - ys.start) * 0.004;
            let corner = Pos::new(HPos::Right, VPos::Bottom);
            let style = TextStyle::from((FONT.0, 14)).color(&GREY).pos(corner);
            chart.draw_series([Text::new(name.clone(), (right, bottom), style)])?;
        }
        for (place, series) in named.iter().enumerate() {
            let (colour, dash) = pen(place);
            let x = 54 + 235 * (place % columns) as i32;
            let y = LEGEND_ROW as i32 * (place / columns) as i32;
            let dash = dash.unwrap_or(16);
            for left in (x..=x + 16 - dash).step_by((dash + GAP) as usize) {
                let corners = [(left, y + 6), (left + dash, y + 9)];
                legend.draw(&Rectangle::new(corners, colour.filled()))?;
            }
            legend.draw(&Text::new(series.name.as_str(), (x + 22, y + 3), FONT))?;
        }
        Ok(root.present()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_labels_never_share_a_column() {
        assert_eq!(label_columns([0.0, 0.5, 0.54, 0.58, 0.59].into_iter()), [0, 0, 1, 0, 2]);
    }
}
