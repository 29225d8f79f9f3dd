//! The same filters as plain passes over a whole frame, to check the tasks against.

use frames::THRESHOLD;

use crate::camera::Camera;

type Weights = [[i32; 3]; 3];

const BLUR: Weights = [[1, 2, 1], [2, 4, 2], [1, 2, 1]];
const ACROSS: Weights = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]];
const DOWN: Weights = [[-1, -2, -1], [0, 0, 0], [1, 2, 1]];

/// The edges of frame `number`.
pub fn edges(camera: &Camera, number: u32) -> Vec<u8> {
    let (width, height) = (camera.width, camera.height);
    let mut frame = vec![0; camera.frame_len()];
    camera.shoot(number, &mut frame);
    let inside = |at: usize, len: usize| at.saturating_sub(2).min(len - 1);
    let padded = picture(width + 4, height + 4, |x, y| frame[inside(y, height) * width + inside(x, width)]);
    let blurred = picture(width + 2, height + 2, |x, y| weigh(&padded, x, y, BLUR).div_euclid(16) as u8);
    let gradient = |x, y| weigh(&blurred, x, y, ACROSS).unsigned_abs() + weigh(&blurred, x, y, DOWN).unsigned_abs();
    picture(width, height, |x, y| if gradient(x, y) >= THRESHOLD { 255 } else { 0 }).concat()
}

fn picture(width: usize, height: usize, pixel: impl Fn(usize, usize) -> u8) -> Vec<Vec<u8>> {
    (0..height).map(|y| (0..width).map(|x| pixel(x, y)).collect()).collect()
}

fn weigh(rows: &[Vec<u8>], x: usize, y: usize, weights: Weights) -> i32 {
    (0..9).map(|index| weights[index / 3][index % 3] * i32::from(rows[y + index / 3][x + index % 3])).sum()
}
