//! The museum: its walls, lines of sight and shortest paths.

use std::{collections::VecDeque, sync::OnceLock};

use bevy::prelude::*;

/// `#` is a wall, `~` a shadow, `*` a gem, `@` the thief and `E` the exit. Small letters are the
/// posts of [`ROUTES`].
const MAP: [&[u8; 30]; 22] = [
    b"##############################",
    b"#*.......#~.........~#......*#",
    b"#.h....i.#.a.......b.#.l...m.#",
    b"#...##...#..##...##..#...#...#",
    b"#...##......##...##......#...#",
    b"#..............*.........#...#",
    b"#.k....j.#..##...##..#.o...n.#",
    b"#~~......#..##...##..#~.....~#",
    b"#~~.....~#.d.......c.#~.....~#",
    b"####..########...########..###",
    b"#~......~~..........~~......~#",
    b"#..e.......................f.#",
    b"#..........##..~..##.........#",
    b"###..####~...........~####..##",
    b"#~......#####..########......#",
    b"#.......#~..........~#.s...t.#",
    b"#..##...#..p.......q.#...#...#",
    b"#..##........##.##.......#...#",
    b"#.......#....##.##...#...#...#",
    b"#.......#..r.......g.#.v...u.#",
    b"#E.@..~~#~~.........*#~~....*#",
    b"##############################",
];

/// For each guard, the posts that it visits in turn.
pub const ROUTES: [&[u8]; 6] = [b"abcd", b"fe", b"hijk", b"nolm", b"grpq", b"tuvs"];

/// The level's width and height in tiles.
pub const SIZE: IVec2 = IVec2::new(MAP[0].len() as i32, MAP.len() as i32);

/// Half the width of a person.
pub const RADIUS: f32 = 0.32;

/// Every tile.
pub fn tiles() -> impl Iterator<Item = IVec2> {
    (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| IVec2::new(x, y)))
}

/// The middle of each tile that bears `mark`.
pub fn marked(mark: u8) -> impl Iterator<Item = Vec2> {
    tiles().filter(move |&tile| mark_of(tile) == mark).map(middle)
}

/// The middle of the one tile that bears `mark`.
pub fn place(mark: u8) -> Vec2 {
    marked(mark).next().expect("the map has this mark")
}

/// Whether `point` is inside a wall. So is everything outside the level.
pub fn is_wall(point: Vec2) -> bool {
    mark_of(tile_of(point)) == b'#'
}

/// Whether `point` is in a shadow.
pub fn is_shadow(point: Vec2) -> bool {
    mark_of(tile_of(point)) == b'~'
}

/// How far a ray goes before it meets a wall, up to `range`. `direction` has length 1.
pub fn ray(from: Vec2, direction: Vec2, range: f32) -> f32 {
    let mut tile = tile_of(from);
    let step = direction.signum();
    let per_tile = direction.recip().abs();
    // How far along the ray the next vertical and the next horizontal grid line are.
    let mut next = ((middle(tile) + step / 2.0 - from).abs() + 1e-6) * per_tile;
    loop {
        let axis = usize::from(next.y < next.x);
        let distance = next[axis];
        tile[axis] += step[axis] as i32;
        if distance >= range || mark_of(tile) == b'#' {
            return distance.min(range);
        }
        next[axis] += per_tile[axis];
    }
}

/// Whether no wall lies between two points.
pub fn is_clear(from: Vec2, to: Vec2) -> bool {
    let (direction, distance) = (to - from).normalize_and_length();
    distance == 0.0 || ray(from, direction, distance) >= distance
}

/// Where a person ends up who moves by `motion`, sliding along walls and round their corners.
pub fn slide(mut at: Vec2, motion: Vec2) -> Vec2 {
    let steps = (motion.length() / (RADIUS / 2.0)).ceil();
    for _ in 0..steps as u32 {
        at += motion / steps;
        for wall in around(tile_of(at)).filter(|&tile| mark_of(tile) == b'#') {
            let nearest = at.clamp(wall.as_vec2(), wall.as_vec2() + 1.0);
            let (away, distance) = (at - nearest).normalize_and_length();
            if distance < RADIUS {
                at = nearest + away * RADIUS;
            }
        }
    }
    at
}

/// What has been worked out about the map.
#[derive(Resource)]
pub struct Level {
    /// The posts of each route.
    routes: Vec<Vec<Vec2>>,
    /// For each goal, the steps to it from each tile. Filled in when first needed.
    steps_to: Vec<OnceLock<Vec<u16>>>,
}

impl Default for Level {
    fn default() -> Self {
        Self {
            routes: ROUTES.iter().map(|posts| posts.iter().copied().map(place).collect()).collect(),
            steps_to: tiles().map(|_| OnceLock::new()).collect(),
        }
    }
}

impl Level {
    /// The posts of a route. Numbers past the last route go round again.
    pub fn route(&self, route: usize) -> &[Vec2] {
        &self.routes[route % self.routes.len()]
    }

    /// The point to head for, on a shortest way from `from` to `goal`.
    pub fn way(&self, from: Vec2, goal: Vec2) -> Vec2 {
        let side = (goal - from).normalize_or_zero().perp() * RADIUS * 0.9;
        let is_straight = is_clear(from + side, goal + side) && is_clear(from - side, goal - side);
        if is_straight || is_wall(goal) || is_wall(from) || tile_of(from) == tile_of(goal) {
            return goal;
        }
        let steps = self.steps_to[index(tile_of(goal))].get_or_init(|| flood(tile_of(goal)));
        let here = tile_of(from);
        let is_open = |to: &IVec2| {
            [*to, to.with_x(here.x), to.with_y(here.y)].iter().all(|&tile| mark_of(tile) != b'#')
        };
        around(here).filter(is_open).min_by_key(|&tile| steps[index(tile)]).map_or(goal, middle)
    }
}

fn flood(goal: IVec2) -> Vec<u16> {
    let mut steps = vec![u16::MAX; SIZE.element_product() as usize];
    let mut queue = VecDeque::from([(goal, 0)]);
    while let Some((tile, count)) = queue.pop_front() {
        if mark_of(tile) != b'#' && steps[index(tile)] == u16::MAX {
            steps[index(tile)] = count;
            queue.extend([IVec2::X, IVec2::Y, -IVec2::X, -IVec2::Y].map(|d| (tile + d, count + 1)));
        }
    }
    steps
}

fn mark_of(tile: IVec2) -> u8 {
    if (0..SIZE.x).contains(&tile.x) && (0..SIZE.y).contains(&tile.y) {
        MAP[(SIZE.y - 1 - tile.y) as usize][tile.x as usize]
    } else {
        b'#'
    }
}

fn around(tile: IVec2) -> impl Iterator<Item = IVec2> {
    (-1..=1).flat_map(move |y| (-1..=1).map(move |x| tile + IVec2::new(x, y)))
}

fn tile_of(point: Vec2) -> IVec2 {
    IVec2::new(point.x.floor() as i32, point.y.floor() as i32)
}

fn middle(tile: IVec2) -> Vec2 {
    tile.as_vec2() + 0.5
}

fn index(tile: IVec2) -> usize {
    (tile.y * SIZE.x + tile.x) as usize
}
