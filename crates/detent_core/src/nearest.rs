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

/// How many characters must change to make one name the other, whatever their letter case.
#[cfg(feature = "file")]
pub(crate) fn edits(a: &str, b: &str) -> usize {
    distance(&folded(a), &folded(b))
}

fn folded(name: &str) -> Vec<char> {
    name.trim().chars().flat_map(char::to_lowercase).take(COMPARED).collect()
}

/// Levenshtein distance. The crates that have it need `std`.
fn distance(a: &[char], b: &[char]) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for (i, left) in a.iter().enumerate() {
        let mut diagonal = core::mem::replace(&mut row[0], i + 1);
        for (j, right) in b.iter().enumerate() {
            let best = (diagonal + usize::from(left != right)).min(row[j].min(row[j + 1]) + 1);
            diagonal = core::mem::replace(&mut row[j + 1], best);
        }
    }
    row[b.len()]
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
    }
}
