//! Colours from the Okabe-Ito and Tol schemes for colour-blind readers, each with a shape as a
//! second cue. Plots are drawn in the light theme, and a style sheet recolours them for the dark.

use itertools::Itertools;
use plotters::style::RGBColor;

/// A colour in both themes, as `0xRRGGBB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shade(u32, u32);

pub(super) const PAPER: Shade = Shade(0xFFFFFF, 0x0D1117);
pub(super) const INK: Shade = Shade(0x1F2328, 0xE6EDF3);
pub(super) const MUTED: Shade = Shade(0x59636E, 0x9DA7B3);
pub(super) const GRID: Shade = Shade(0xE4E8EC, 0x262C36);

impl Shade {
    pub(super) fn colour(self) -> RGBColor {
        let [_, red, green, blue] = self.0.to_be_bytes();
        RGBColor(red, green, blue)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Marker {
    Round,
    Square,
    Diamond,
    Up,
    Down,
}

/// How one series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pen {
    pub(super) shade: Shade,
    shape: Marker,
}

const fn pen(light: u32, dark: u32, shape: Marker) -> Pen {
    Pen { shade: Shade(light, dark), shape }
}

/// Every baseline has this colour.
const GREY: Shade = Shade(0x777777, 0x999999);

/// Baselines rank after this many of the layouts.
const BEFORE_BASELINES: usize = 2;

const LAYOUTS: [(&str, Pen); 9] = [
    ("tagged", pen(0x0072B2, 0x2F8FE0, Marker::Round)),
    ("inline", pen(0xD55E00, 0xF0702A, Marker::Square)),
    ("auto", pen(0x009E73, 0x1DB88A, Marker::Diamond)),
    ("chunked", pen(0xCC79A7, 0xE39BC4, Marker::Down)),
    ("filtered", pen(0x56B4E9, 0x9AD8FA, Marker::Diamond)),
    ("indexed", pen(0xE69F00, 0xF5C04A, Marker::Up)),
    ("probing", pen(0x882255, 0xC2457F, Marker::Round)),
    ("bloom", pen(0x999933, 0xA8A83A, Marker::Down)),
    ("ordered", pen(0x332288, 0x9A8CF0, Marker::Square)),
];

/// For users' layouts, and for series that are not layouts.
const OTHERS: [Pen; 10] = [
    pen(0x222222, 0xEEEEEE, Marker::Round),
    pen(0xAA3377, 0xD45AA3, Marker::Square),
    pen(0x228833, 0x3DAA50, Marker::Diamond),
    pen(0x4477AA, 0x6699CC, Marker::Up),
    pen(0xCCBB44, 0xDDCC55, Marker::Down),
    pen(0xEE6677, 0xFF8899, Marker::Round),
    pen(0x66CCEE, 0x77DDFF, Marker::Square),
    pen(0x994F00, 0xC07A2E, Marker::Diamond),
    pen(0xAAAAAA, 0x808080, Marker::Up),
    pen(0x6A3DD9, 0xB08CFF, Marker::Down),
];

impl Pen {
    pub(crate) const GUIDE: Self = Self { shade: MUTED, shape: Marker::Round };

    /// The same pen for a layout in every figure. A user's layout gets one by its name.
    pub(crate) fn layout(name: &str, baselines: &[&str]) -> Self {
        let pen = ranked(baselines).into_iter().find(|(layout, _)| *layout == name);
        pen.map_or(Self::nth(name.bytes().map(usize::from).sum()), |(_, pen)| pen)
    }

    /// A layout's place in legends, and its claim to room in a crowded plot. Users' come first.
    pub(crate) fn rank(name: &str, baselines: &[&str]) -> Option<usize> {
        ranked(baselines).iter().position(|(layout, _)| *layout == name)
    }

    /// A pen that none of our layouts has.
    pub(crate) fn nth(index: usize) -> Self {
        // Colours that come round again get other shapes.
        let lap = index / OTHERS.len();
        Self { shape: OTHERS[(index + lap) % OTHERS.len()].shape, ..OTHERS[index % OTHERS.len()] }
    }

    /// The corners of the marker around the origin, in pixels. A round one has none.
    pub(super) fn corners(self) -> &'static [(i32, i32)] {
        match self.shape {
            Marker::Round => &[],
            Marker::Square => &[(-3, -3), (3, -3), (3, 3), (-3, 3)],
            Marker::Diamond => &[(0, -5), (4, 0), (0, 5), (-4, 0)],
            Marker::Up => &[(0, -5), (4, 3), (-4, 3)],
            Marker::Down => &[(0, 5), (4, -3), (-4, -3)],
        }
    }
}

/// Our layouts and the `baselines` with their pens, in the order of a legend.
fn ranked<'a>(baselines: &[&'a str]) -> Vec<(&'a str, Pen)> {
    let shapes = [Marker::Up, Marker::Down, Marker::Square, Marker::Diamond, Marker::Round];
    let pens = shapes.map(|shape| Pen { shade: GREY, shape });
    let mut all = LAYOUTS.to_vec();
    all.splice(
        BEFORE_BASELINES..BEFORE_BASELINES,
        baselines.iter().copied().zip(pens.into_iter().cycle()),
    );
    all
}

/// CSS that gives plots their dark colours when the reader prefers them.
pub(crate) fn theme() -> String {
    let mut shades = LAYOUTS.map(|(_, pen)| pen.shade).to_vec();
    shades.insert(BEFORE_BASELINES, GREY);
    shades.extend(OTHERS.map(|pen| pen.shade));
    let rules =
        shades.into_iter().chain([PAPER, INK, MUTED, GRID]).flat_map(|Shade(light, dark)| {
            ["fill", "stroke"]
                .map(|paint| format!("[{paint}='#{light:06X}']{{{paint}:#{dark:06X}}}"))
        });
    format!("@media (prefers-color-scheme:dark){{{}}}", rules.format(""))
}
