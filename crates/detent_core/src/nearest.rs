use alloc::vec::Vec;

/// Characters of a name that are compared. It bounds the work for absurd names.
const COMPARED: usize = 64;

/// Up to three of `known`, the nearest to `name` first, whatever their letter case.
///
/// The best one is always offered; the others only when they are nearly as good.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let name = folded(name);
    let mut ranked: Vec<(usize, &str)> =
        known.into_iter().map(|known| (distance(&name, &folded(known)), known)).collect();
    ranked.sort_by_key(|&(distance, _)| distance);
    let limit = ranked.first().map_or(0, |&(best, _)| best + 1);
    let close = ranked.into_iter().take_while(|&(distance, _)| distance <= limit);
    close.take(3).map(|(_, known)| known).collect()
}

/// Whether `known` is worth suggesting for `name`: a third of it differs at most, or one is a good
/// part of the other.
pub fn is_near(name: &str, known: &str) -> bool {
    let (mut short, mut long) = (folded(name), folded(known));
    if short.len() > long.len() {
        core::mem::swap(&mut short, &mut long);
    }
    let is_part = short.len() >= 4 && long.windows(short.len()).any(|part| part == short);
    is_part || distance(&short, &long) <= long.len().div_ceil(3)
}

/// How many characters must change to make one name the other, whatever their letter case.
pub fn edits(a: &str, b: &str) -> usize {
    distance(&folded(a), &folded(b))
}

fn folded(name: &str) -> Vec<char> {
    name.trim().chars().flat_map(char::to_lowercase).take(COMPARED).collect()
}

/// Insertions, deletions, substitutions and swaps of neighbours. The crates that count them need `std`.
fn distance(a: &[char], b: &[char]) -> usize {
    let mut rows: [Vec<usize>; 3] = core::array::from_fn(|_| (0..=b.len()).collect());
    for i in 0..a.len() {
        rows.rotate_left(1);
        let [before, last, row] = &mut rows;
        row[0] = i + 1;
        for j in 0..b.len() {
            row[j + 1] = (last[j] + usize::from(a[i] != b[j])).min(row[j].min(last[j + 1]) + 1);
            if i > 0 && j > 0 && (a[i], a[i - 1]) == (b[j - 1], b[j]) {
                row[j + 1] = row[j + 1].min(before[j - 1] + 1);
            }
        }
    }
    rows[2][b.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_by_edits_and_ignores_case() {
        let known = ["Idle", "Chase", "Chased", "Attack"];
        assert_eq!(nearest("chase", known), ["Chase", "Chased"]);
        assert_eq!(nearest("Atack", known), ["Attack"]);
        assert!(nearest("Idle", []).is_empty());
    }

    #[test]
    fn counts_insertions_deletions_and_substitutions() {
        assert_eq!(distance(&folded("kitten"), &folded("sitting")), 3);
        assert_eq!(distance(&folded(""), &folded("abc")), 3);
        assert_eq!(distance(&folded("Rnu"), &folded("Run")), 1);
    }

    #[test]
    fn only_a_slip_or_a_part_of_a_name_is_near() {
        for (name, known) in [("Rnu", "Run"), ("heavy", "is_heavy"), ("Walk", "Patrol/Walk")] {
            assert!(is_near(name, known), "{name}");
        }
        for (name, known) in [("WolfKilled", "Choice"), ("Dead", "Rest"), ("a", "Attack")] {
            assert!(!is_near(name, known), "{name}");
        }
    }
}
