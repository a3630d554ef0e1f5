//! Drawing anew each frame: shapes go into one mesh, and text into a pool of entities.
//!
//! Points are pixels from the bottom left corner of a window of [`SIZE`].

use std::f32::consts::TAU;

use bevy::{
    camera::{ScalingMode, visibility::NoFrustumCulling},
    core_pipeline::tonemapping::{DebandDither, Tonemapping},
    mesh::PrimitiveTopology,
    prelude::*,
    sprite::Anchor,
};

pub const SIZE: Vec2 = Vec2::new(1360.0, 720.0);

#[derive(Resource, Default)]
pub struct Canvas {
    corners: Vec<[f32; 3]>,
    colors: Vec<[f32; 4]>,
    labels: Vec<Label>,
    mesh: Handle<Mesh>,
    pool: Vec<Entity>,
}

struct Label {
    text: String,
    at: Vec2,
    size: f32,
    color: Color,
}

impl Canvas {
    /// Fills the triangles between `hub` and each two neighbours on `rim`.
    pub fn fan(&mut self, hub: Vec2, rim: &[Vec2], color: Color) {
        let color = color.to_linear().to_f32_array();
        for pair in rim.windows(2) {
            for corner in [hub, pair[0], pair[1]] {
                self.corners.push([corner.x, corner.y, 0.0]);
                self.colors.push(color);
            }
        }
    }

    pub fn rect(&mut self, Rect { min, max }: Rect, color: Color) {
        self.fan(min, &[vec2(max.x, min.y), max, vec2(min.x, max.y)], color);
    }

    /// A border outside `area`.
    pub fn frame(&mut self, area: Rect, thickness: f32, color: Color) {
        let (inner, outer) = (area, area.inflate(thickness));
        self.rect(Rect::new(outer.min.x, outer.min.y, outer.max.x, inner.min.y), color);
        self.rect(Rect::new(outer.min.x, inner.max.y, outer.max.x, outer.max.y), color);
        self.rect(Rect::new(outer.min.x, inner.min.y, inner.min.x, inner.max.y), color);
        self.rect(Rect::new(inner.max.x, inner.min.y, outer.max.x, inner.max.y), color);
    }

    pub fn disc(&mut self, at: Vec2, radius: f32, color: Color) {
        let rim: [_; 21] = std::array::from_fn(|i| at + spoke(i, 20) * radius);
        self.fan(at, &rim, color);
    }

    pub fn ring(&mut self, at: Vec2, radius: f32, color: Color) {
        for (a, b) in (0..48).map(|i| (spoke(i, 48), spoke(i + 1, 48))) {
            let (inner, outer) = (radius - 1.0, radius + 1.0);
            self.fan(at + a * inner, &[at + a * outer, at + b * outer, at + b * inner], color);
        }
    }

    pub fn diamond(&mut self, at: Vec2, radius: f32, color: Color) {
        let (x, y) = (Vec2::X * radius * 0.75, Vec2::Y * radius);
        self.fan(at + y, &[at - x, at - y, at + x], color);
    }

    /// Text that starts at `at`.
    pub fn text(&mut self, at: Vec2, size: f32, color: Color, text: impl Into<String>) {
        self.labels.push(Label { text: text.into(), at, size, color });
    }

    /// Text whose middle is at `at`.
    pub fn centered(&mut self, at: Vec2, size: f32, color: Color, text: impl Into<String>) {
        let text = text.into();
        self.text(at - Vec2::X * width(&text, size) / 2.0, size, color, text);
    }

    /// A rectangle that also hides the text under it.
    pub fn cover(&mut self, area: Rect, color: Color) {
        self.rect(area, color);
        for Label { text, at, size, .. } in &mut self.labels {
            let half = Vec2::Y * *size / 2.0;
            let bounds = Rect::from_corners(*at - half, *at + half + Vec2::X * width(text, *size));
            if !bounds.intersect(area).is_empty() {
                text.clear();
            }
        }
    }
}

/// How wide `text` is in Bevy's own font, whose letters are all as wide.
pub fn width(text: &str, size: f32) -> f32 {
    text.chars().count() as f32 * size * 0.6
}

fn spoke(index: usize, of: usize) -> Vec2 {
    Vec2::from_angle(TAU * index as f32 / of as f32)
}

fn triangles(corners: Vec<[f32; 3]>, colors: Vec<[f32; 4]>) -> Mesh {
    Mesh::new(PrimitiveTopology::TriangleList, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
}

pub fn set_up(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
) {
    let scaling_mode = ScalingMode::AutoMin { min_width: SIZE.x, min_height: SIZE.y };
    commands.spawn((
        Camera2d,
        Projection::from(OrthographicProjection {
            scaling_mode,
            ..OrthographicProjection::default_2d()
        }),
        Transform::from_translation((SIZE / 2.0).extend(0.0)),
        Tonemapping::None,
        DebandDither::Disabled,
    ));
    let mesh = meshes.add(triangles(vec![[0.0; 3]; 3], vec![[0.0; 4]; 3]));
    let material = materials.add(ColorMaterial::default());
    commands.spawn((Mesh2d(mesh.clone()), MeshMaterial2d(material), NoFrustumCulling));
    commands.insert_resource(Canvas { mesh, ..default() });
}

/// Shows what was drawn. Text that is as it was last frame is not laid out again.
pub fn present(
    mut canvas: ResMut<Canvas>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut texts: Query<(&mut Text2d, &mut TextFont, &mut TextColor, &mut Transform)>,
    mut commands: Commands,
) -> Result {
    let Canvas { corners, colors, labels, mesh, pool } = &mut *canvas;
    meshes.insert(&*mesh, triangles(std::mem::take(corners), std::mem::take(colors)))?;

    while pool.len() < labels.len() {
        pool.push(commands.spawn((Text2d::default(), Anchor::TOP_LEFT)).id());
    }
    let mut labels = labels.drain(..);
    for &entity in &*pool {
        let label = labels.next();
        let Ok((mut text, mut font, mut color, mut place)) = texts.get_mut(entity) else {
            continue;
        };
        let words = text.reborrow().map_unchanged(|text| &mut text.0);
        let Some(label) = label else {
            { words }.set_if_neq(String::new());
            continue;
        };
        { words }.set_if_neq(label.text);
        font.set_if_neq(TextFont::from_font_size(label.size));
        color.set_if_neq(TextColor(label.color));
        // Text is sharp only if its corner is on a whole pixel.
        let corner = (label.at + Vec2::Y * label.size * 0.6).round();
        place.set_if_neq(Transform::from_translation(corner.extend(1.0)));
    }
    Ok(())
}
