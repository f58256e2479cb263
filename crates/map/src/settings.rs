//! The import settings: how a picture becomes a floor.

use swarmfloor_base::params::Param;

/// Metres per pixel of an image that states none.
pub(crate) const DEFAULT_RESOLUTION: f64 = 0.05;

/// The size of a pixel.
pub const RESOLUTION: Param = Param::number("resolution", 0.0, 0.0001..=100.0)
    .unit("m/px")
    .help(
        "The size of a pixel. Automatic is what a ROS map says, or 0.05. A CAD \
         drawing or a PDF keeps its size, and is drawn with pixels that suit it.",
    )
    .automatic()
    .logarithmic()
    .restarts();
/// The grey that parts wall from floor.
pub const THRESHOLD: Param = Param::integer("threshold", 0, 1..=255)
    .help("Greys below this are wall. Automatic is what a ROS map says, or 128.")
    .automatic()
    .restarts();
/// Reads light as wall.
pub const INVERT: Param = Param::flag("invert", false)
    .help("Read light as wall and dark as floor, as in a blueprint.")
    .restarts();
/// Turns the plan.
pub const ROTATE: Param = Param::number("rotate", 0.0, -360.0..=360.0)
    .unit("°")
    .help("Turn the plan anticlockwise, before it is cropped. Automatic squares a skewed scan.")
    .or_auto()
    .restarts();
pub(crate) const CROP_LEFT: Param =
    crop("crop_left").help("Columns cut off the left of the image.");
pub(crate) const CROP_TOP: Param = crop("crop_top").help("Rows cut off the top of the image.");
pub(crate) const CROP_RIGHT: Param =
    crop("crop_right").help("Columns cut off the right of the image.");
pub(crate) const CROP_BOTTOM: Param =
    crop("crop_bottom").help("Rows cut off the bottom of the image.");
/// Left, top, right and bottom.
pub const CROP: [Param; 4] = [CROP_LEFT, CROP_TOP, CROP_RIGHT, CROP_BOTTOM];
/// Removes lone marks.
pub const REMOVE_SPECKS: Param = clean_up("remove_specks")
    .help("Remove lone marks up to this wide and tall: scan noise, letters and dashes.");
/// Closes gaps in walls.
pub const CLOSE_GAPS: Param = clean_up("close_gaps")
    .help("Close gaps up to this wide: broken walls, hollow walls and racks scanned as legs.");
/// Removes thin lines.
pub const DROP_LINES: Param = clean_up("drop_lines")
    .help("Remove lines up to this thick: door arcs, dimensions, furniture and text.");
/// Whether the space round the building can be entered.
pub const OUTSIDE: Param = Param::choice("outside", &["auto", "free", "blocked"])
    .help(
        "Whether the space round the building, up to its doors, can be entered. Automatic blocks \
         it where it can tell the building from the page.",
    )
    .restarts();
/// Whether green and red mark stations.
pub const STATION_COLOURS: Param = Param::choice("station_colours", &["auto", "on", "off"])
    .help(
        "Whether pure green and red mark stations. Automatic leaves out lines, lettering and \
         legends; off reads every colour by its brightness.",
    )
    .restarts();
/// The layers that are walls.
pub const LAYERS: Param = Param::names("layers")
    .help(
        "The layers of a CAD drawing or a PDF that are walls. Automatic leaves out hidden ones, \
         notes, dimensions, grids, doors and what lies on the floor or above it.",
    )
    .restarts();
/// Whether a CAD drawing's far shapes are kept.
pub const STRAYS: Param = Param::flag("strays", false)
    .help("Keep the shapes of a CAD drawing that lie far from all the rest.")
    .restarts();
/// The page of a PDF.
pub const PAGE: Param = Param::integer("page", 1, 1..=100_000)
    .help("The page of a PDF, counted from 1.")
    .restarts();
/// How much smaller than the building its drawing is.
pub const DRAWING_SCALE: Param = Param::number("drawing_scale", 0.0, 0.001..=100_000.0)
    .help("The scale of a drawing: 100 is 1:100. Automatic is 100 for a PDF, and 1 for CAD.")
    .automatic()
    .logarithmic()
    .restarts();
/// What a drawing's numbers stand for.
pub const UNITS: Param = Param::choice("units", &["auto", "page", "mm", "cm", "m", "in", "ft"])
    .help(
        "What one unit of a CAD drawing or an SVG stands for; page draws an SVG as a picture, at \
         96 pixels to the inch. Automatic is what CAD states, and for an SVG page, unless it is \
         clearly at full size.",
    )
    .restarts();
/// Whether a page's thinnest lines are walls.
pub const HAIRLINES: Param = Param::flag("hairlines", true)
    .help("Draw the thinnest lines of an SVG or a PDF as unbroken walls. A grid across an SVG never is.")
    .restarts();
/// How finely an SVG is drawn.
pub const SVG_SCALE: Param = Param::number("svg_scale", 1.0, 0.01..=100.0)
    .help("Pixels drawn for each pixel of an SVG's own size.")
    .logarithmic()
    .restarts();
pub(crate) const KEEP_OUT_MASK: Param = Param::file("keep_out_mask")
    .help("A ROS map, or an image of the plan's size, whose walls no agent may enter.")
    .restarts();
/// A map of slow zones.
pub const SPEED_MASK: Param = Param::file("speed_mask")
    .help("A ROS map, or an image of the plan's size, whose greys limit speed.")
    .restarts();
/// What a speed mask's values mean.
pub const SPEED_MASK_GIVES: Param = Param::choice("speed_mask_gives", &["reduction", "limit"])
    .help("Whether a speed mask's value is the percentage taken off full speed, or the one left.")
    .restarts();
/// nav2's `base`.
pub const SPEED_MASK_BASE: Param = Param::number("speed_mask_base", 0.0, -1000.0..=1000.0)
    .unit("%")
    .help(
        "As in nav2, a speed mask's value gives base + multiplier × value percent. Automatic is \
     100 if the multiplier is negative, and otherwise 0.",
    )
    .automatic()
    .restarts();
/// nav2's `multiplier`.
pub const SPEED_MASK_MULTIPLIER: Param = Param::number(
    "speed_mask_multiplier",
    0.0,
    -100.0..=100.0,
)
.help(
    "What a speed mask's value is multiplied by. Automatic is -1 for a reduction, and 1 for \
     a limit.",
)
.automatic()
.restarts();
/// The level that `map` reports.
pub const LEVEL: Param = Param::names("level")
    .help(
        "The level that `map` reports, draws and exports, or all for every one side by side. \
         Automatic is the first.",
    )
    .restarts();
/// The width that passages are judged by.
pub const ROBOT_WIDTH: Param = Param::number("robot_width", 0.5, 0.01..=10.0)
    .unit("m")
    .help("Narrower passages are flagged as too narrow, and no station is generated behind one.")
    .logarithmic()
    .restarts();

/// All of the import settings.
pub const PARAMS: &[Param] = &[
    RESOLUTION,
    THRESHOLD,
    INVERT,
    ROTATE,
    CROP_LEFT,
    CROP_TOP,
    CROP_RIGHT,
    CROP_BOTTOM,
    REMOVE_SPECKS,
    CLOSE_GAPS,
    DROP_LINES,
    OUTSIDE,
    STATION_COLOURS,
    LAYERS,
    STRAYS,
    PAGE,
    DRAWING_SCALE,
    UNITS,
    HAIRLINES,
    SVG_SCALE,
    KEEP_OUT_MASK,
    SPEED_MASK,
    SPEED_MASK_GIVES,
    SPEED_MASK_BASE,
    SPEED_MASK_MULTIPLIER,
    LEVEL,
    ROBOT_WIDTH,
];

const fn crop(name: &'static str) -> Param {
    Param::integer(name, 0, 0..=1_000_000).unit("px").restarts()
}

const fn clean_up(name: &'static str) -> Param {
    let param = Param::integer(name, 0, 0..=200);
    param.unit("px").logarithmic().restarts()
}
