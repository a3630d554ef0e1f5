//! A machine's random numbers: `SplitMix64`, in the first 8 bytes of its memory.
//!
//! Snapshots and saves hold the state, so what it gives must never change.

/// The state. 0 is that of a machine that has been given no seed, and has not drawn yet.
pub fn state(memory: &[u8]) -> u64 {
    memory.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

pub fn set_state(memory: &mut [u8], state: u64) {
    if let Some(bytes) = memory.first_chunk_mut() {
        *bytes = state.to_le_bytes();
    }
}

/// The state for a seed. Seeds that are near each other give states that are not, and none gives 0.
pub const fn seeded(seed: u64) -> u64 {
    let state = mix(seed.wrapping_add(GAMMA));
    if state == 0 { 1 } else { state }
}

const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

const fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// The next number: the high half of the generator's output.
pub(crate) fn next(state: &mut u64) -> u32 {
    *state = state.wrapping_add(GAMMA);
    (mix(*state) >> 32) as u32
}

/// [`next`], for the state in a machine's memory.
pub(crate) fn draw(memory: &mut [u8]) -> u32 {
    let mut own = state(memory);
    let drawn = next(&mut own);
    set_state(memory, own);
    drawn
}

/// A drawn number as one of `start..end`. For an empty range, `start`.
pub fn scale(drawn: u32, start: u32, end: u32) -> u32 {
    start + ((u64::from(drawn) * u64::from(end.saturating_sub(start))) >> 32) as u32
}
