//! The source of frames: a camera that pans over a generated scene.

/// The places that the camera takes, across and down. They are coprime, so 31,877 frames all differ.
const PAN: (usize, usize) = (251, 127);

pub struct Camera {
    pub width: usize,
    pub height: usize,
    scene: Vec<u8>,
}

impl Camera {
    pub fn new(width: usize, height: usize) -> Self {
        let rows = (0..height + PAN.1).flat_map(|y| (0..width + PAN.0).map(move |x| shade(x, y)));
        Self { width, height, scene: rows.collect() }
    }

    /// The bytes of a frame.
    pub fn frame_len(&self) -> usize {
        self.width * self.height
    }

    /// Writes frame `number` to `pixels`.
    pub fn shoot(&self, number: u32, pixels: &mut [u8]) {
        let (left, top) = (3 * number as usize % PAN.0, number as usize % PAN.1);
        let scene_rows = self.scene.chunks(self.width + PAN.0).skip(top);
        for (row, scene_row) in pixels.chunks_mut(self.width).zip(scene_rows) {
            row.copy_from_slice(&scene_row[left..left + self.width]);
        }
    }
}

/// A chequerboard under rings, with noise for the blur to remove.
fn shade(x: usize, y: usize) -> u8 {
    let square = (x / 23 + y / 17) % 2 * 120;
    let ring = (x * x + y * y).isqrt() / 29 % 3 * 40;
    let noise = (x as u32 ^ (y as u32).rotate_left(16)).wrapping_mul(0x9e37_79b9) >> 27;
    (square + ring) as u8 + noise as u8
}
