//! The colours of the pictures.

pub(super) type Color = [u8; 3];

pub(super) const PAPER: Color = [255, 255, 255];
pub(super) const INK: Color = [40, 44, 52];
pub(super) const IDLE: Color = [233, 234, 237];
pub(super) const EXECUTING: Color = [33, 102, 172];
pub(super) const UNUSED_LANES: Color = [146, 190, 222];
pub(super) const SCHEDULING: Color = [240, 170, 60];
pub(super) const DROPPED_IDLE: Color = [243, 222, 240];
pub(super) const DROPPED_BUSY: Color = [160, 84, 165];
pub(super) const DROPPED_UNKNOWN: Color = [205, 160, 205];
pub(super) const OTHER_FUNCTIONS: Color = [90, 90, 96];

/// No purple and no light grey: those mean dropped and idle.
pub(super) const FUNCTIONS: [Color; 8] = [
    EXECUTING,
    [230, 130, 20],
    [20, 150, 110],
    [200, 50, 45],
    [95, 185, 235],
    [220, 200, 40],
    [130, 85, 50],
    [140, 200, 100],
];

/// From `from` at 0 to `to` at 1.
pub(super) fn mix(from: Color, to: Color, share: f64) -> Color {
    let channel = |i: usize| f64::from(from[i]) + (f64::from(to[i]) - f64::from(from[i])) * share.clamp(0.0, 1.0);
    std::array::from_fn(|i| channel(i).round() as u8)
}

/// Red for a batch of 1, through amber and green, to blue for 32.
pub(super) fn batch(size: f64) -> Color {
    const STOPS: [Color; 4] = [[205, 50, 40], [238, 175, 50], [60, 170, 140], EXECUTING];
    let position = ((size - 1.0) / 31.0).clamp(0.0, 1.0) * 3.0;
    let stop = (position as usize).min(2);
    mix(STOPS[stop], STOPS[stop + 1], position - stop as f64)
}

/// Stripes a colour, so that what was not recorded differs from what was by more than its hue.
pub(super) fn hatched(color: Color, x: usize, y: usize) -> Color {
    if (x + y).is_multiple_of(8) { mix(color, DROPPED_BUSY.map(|channel| channel / 2), 0.3) } else { color }
}
