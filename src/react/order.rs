//! The one order over many machines: by birth number, and of equals by entity.

use bevy_ecs::entity::Entity;

use crate::transitions::Place;

/// The bits that one pass sorts by.
const DIGIT: u32 = 9;
/// For so few, counting costs more than comparing.
const FEW: usize = 64;

/// Sorts stably by [`Place::call`]. A frame may have a transition for every machine, so it is a radix
/// sort, with as many passes as the numbers' range needs.
pub(crate) fn sort_by_birth(
    places: &mut [Place],
    scratch: &mut Vec<Place>,
    entity: impl Fn(u32) -> Entity,
) {
    if places.is_sorted_by(|a, b| a.call < b.call) {
        return;
    } else if places.len() <= FEW {
        places.sort_by_key(|place| place.call);
    } else if !places.is_sorted_by_key(|place| place.call) {
        let range = |(low, high): (u32, u32), it: &Place| (low.min(it.call), high.max(it.call));
        let (low, high) = places.iter().fold((u32::MAX, 0), range);
        scratch.clear();
        scratch.resize(places.len(), Place::default());
        for shift in (0..=(high - low).ilog2()).step_by(2 * DIGIT as usize) {
            pass(places, scratch, low, shift);
            pass(scratch, places, low, shift + DIGIT);
        }
    }
    // Clones of one machine have its number.
    for equals in places.chunk_by_mut(|a, b| a.call == b.call).filter(|it| it.len() > 1) {
        equals.sort_by_key(|place| entity(place.entry).index_u32());
    }
}

fn pass(from: &[Place], to: &mut [Place], low: u32, shift: u32) {
    let digit = |place: &Place| ((place.call - low) >> shift) as usize % (1 << DIGIT);
    let mut starts = [0_u32; 1 << DIGIT];
    from.iter().for_each(|place| starts[digit(place)] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for place in from {
        let start = &mut starts[digit(place)];
        to[*start as usize] = *place;
        *start += 1;
    }
}
