//! For tests: colours as the colour-blind see them, by the model of Machado, Oliveira and Fernandes.

use glam::{Mat3, Vec3};

use super::palette::Rgb;

/// By rows, in linear light.
const LOSSES: [(&str, [[f32; 3]; 3]); 2] = [
    (
        "deuteranopia",
        [
            [0.367, 0.861, -0.228],
            [0.280, 0.673, 0.047],
            [-0.012, 0.043, 0.969],
        ],
    ),
    (
        "protanopia",
        [
            [0.152, 1.053, -0.205],
            [0.115, 0.786, 0.099],
            [-0.004, -0.048, 1.052],
        ],
    ),
];
/// Close to the curve of sRGB.
const GAMMA: f32 = 2.2;
const TO_XYZ: [[f32; 3]; 3] = [
    [0.434, 0.376, 0.190],
    [0.213, 0.715, 0.072],
    [0.018, 0.109, 0.873],
];

/// In CIELAB.
fn seen(colour: Rgb, loss: [[f32; 3]; 3]) -> Vec3 {
    let by_rows = |rows| Mat3::from_cols_array_2d(&rows).transpose();
    let linear = Vec3::from(colour.map(|level| (f32::from(level) / 255.0).powf(GAMMA)));
    let left = (by_rows(loss) * linear).clamp(Vec3::ZERO, Vec3::ONE);
    let [x, y, z] = (by_rows(TO_XYZ) * left).to_array().map(f32::cbrt);
    Vec3::new(116.0 * y, 500.0 * (x - y), 200.0 * (y - z))
}

/// Panics if any two colours are close with deuteranopia or protanopia.
pub fn assert_apart(legend: &[Rgb]) {
    for (name, loss) in LOSSES {
        for (index, &a) in legend.iter().enumerate() {
            for &b in &legend[..index] {
                let apart = seen(a, loss).distance(seen(b, loss));
                assert!(
                    apart > 20.0,
                    "with {name}, {a:?} and {b:?} are {apart} apart"
                );
            }
        }
    }
}
