//! The source of frames: a camera that pans over a generated scene.

/// The rows that the camera pans down before it starts again.
const PAN: usize = 1000;

pub struct Camera {
    pub width: usize,
    pub height: usize,
    scene: Vec<u8>,
}

impl Camera {
    pub fn new(width: usize, height: usize) -> Self {
        let rows = (0..height + PAN).flat_map(|y| (0..width).map(move |x| shade(x, y)));
        Self { width, height, scene: rows.collect() }
    }

    /// The bytes of a frame.
    pub fn frame_len(&self) -> usize {
        self.width * self.height
    }

    /// Writes frame `number` to `pixels`.
    pub fn shoot(&self, number: u32, pixels: &mut [u8]) {
        pixels.copy_from_slice(&self.scene[number as usize % PAN * self.width..][..self.frame_len()]);
    }
}

/// A chequerboard under rings, with noise for the blur to remove.
fn shade(x: usize, y: usize) -> u8 {
    let square = (x / 23 + y / 17) % 2 * 120;
    let ring = (x * x + y * y).isqrt() / 29 % 3 * 40;
    let noise = (x as u32 ^ (y as u32).rotate_left(16)).wrapping_mul(0x9e37_79b9) >> 27;
    (square + ring) as u8 + noise as u8
}
