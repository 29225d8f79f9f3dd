//! SHA-1 (FIPS 180-4) of a few words, written out so that it stays in a GPU's registers.

const INITIAL: [u32; 5] = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476, 0xc3d2_e1f0];

/// The digest of a message of at most 13 big-endian words.
#[inline(always)]
pub fn digest<const N: usize>(message: [u32; N]) -> [u32; 5] {
    const { assert!(N <= 13, "the message and its padding must fit in one block") };
    let mut hasher = Hasher { state: INITIAL, schedule: [0; 16] };
    hasher.schedule[..N].copy_from_slice(&message);
    (hasher.schedule[N], hasher.schedule[15]) = (1 << 31, 32 * N as u32);
    hasher.stage(0, 0x5a82_7999, |b, c, d| b & c | !b & d);
    hasher.stage(20, 0x6ed9_eba1, |b, c, d| b ^ c ^ d);
    hasher.stage(40, 0x8f1b_bcdc, |b, c, d| b & c | b & d | c & d);
    hasher.stage(60, 0xca62_c1d6, |b, c, d| b ^ c ^ d);
    core::array::from_fn(|index| INITIAL[index].wrapping_add(hasher.state[index]))
}

struct Hasher {
    state: [u32; 5],
    /// The last 16 words of the message schedule.
    schedule: [u32; 16],
}

impl Hasher {
    /// Twenty rounds. A loop might not be unrolled, and would then index the schedule in memory.
    #[inline(always)]
    fn stage(&mut self, first: usize, constant: u32, mix: impl Fn(u32, u32, u32) -> u32) {
        macro_rules! rounds {
            ($($round:literal)*) => { $(self.round(first + $round, constant, &mix);)* };
        }
        rounds!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19);
    }

    #[inline(always)]
    fn round(&mut self, round: usize, constant: u32, mix: impl Fn(u32, u32, u32) -> u32) {
        if round >= 16 {
            let back = |rounds: usize| self.schedule[(round - rounds) % 16];
            self.schedule[round % 16] = (back(3) ^ back(8) ^ back(14) ^ back(16)).rotate_left(1);
        }
        let [a, b, c, d, e] = self.state;
        let early = e.wrapping_add(constant).wrapping_add(self.schedule[round % 16]);
        self.state = [early.wrapping_add(mix(b, c, d)).wrapping_add(a.rotate_left(5)), a, b.rotate_left(30), c, d];
    }
}
