// One tile of a floor, over the ground. crates/draw/src/floor_picture.rs gives the codes.
uniform usampler2D codes;
// In pixels: the top left corners of the tile's texture and of the whole floor.
uniform vec2 corner;
uniform vec2 floor_corner;
uniform float pixels_per_texel;
uniform float pixels_per_point;
out vec4 colour;

const uint POCKET = 1u, UNKNOWN = 2u, KEEP_OUT = 3u, SOLID = 4u, PICK_UP = 5u, DROP_OFF = 6u;
const uint UNDER_SHELVES = 5u, CHARGER = 6u, LIFT = 7u;
const vec2 LANES[5] = vec2[](vec2(0), vec2(1, 0), vec2(0, 1), vec2(-1, 0), vec2(0, -1));
// A turned grid within a pixel, which smooths upright and level edges best.
const vec2 TAPS[4] = vec2[](vec2(1, 3) / 8.0, vec2(3, -1) / 8.0, vec2(-1, -3) / 8.0, vec2(-3, 1) / 8.0);

uint code_at(vec2 texel) {
  return texelFetch(codes, clamp(ivec2(floor(texel)), ivec2(0), textureSize(codes, 0) - 1), 0).r;
}

uint surface_near(vec2 texel, vec2 points) {
  return code_at(texel + points * pixels_per_point / pixels_per_texel) >> 5;
}

vec4 over(vec4 under, vec3 paint, float opacity) {
  return mix(under, vec4(paint, 1.0), opacity);
}

float stripes(float along, float every) {
  return clamp((1.1 - abs(fract(along / every) - 0.5) * every) * pixels_per_point, 0.0, 1.0);
}

float chevrons(vec2 at, vec2 direction) {
  float every = clamp(pixels_per_texel / pixels_per_point, 14.0, 56.0);
  vec2 within = (fract(at / every) - 0.5) * every;
  float ahead = dot(within, direction), aside = abs(dot(within, direction.yx));
  float line = clamp(1.3 - abs(ahead + aside - 0.12 * every), 0.0, 1.0);
  return line * clamp(0.24 * every - aside + 0.5, 0.0, 1.0);
}

// Premultiplied. `at` is in points from the floor's corner, so that patterns move with the floor.
vec4 paint(uint code, vec2 at, bool rim, float shadow) {
  uint surface = code >> 5;
  if (surface == SOLID) return vec4(rim ? WALL_RIM : WALL, 1.0);
  if (surface == POCKET) return vec4(mix(GROUND, WALL, 0.4), 1.0);
  if (surface == UNKNOWN) return vec4(mix(GROUND, WALL, 0.25 + 0.25 * stripes(at.x + at.y, 7.0)), 1.0);
  vec4 result = vec4(0.0, 0.0, 0.0, 0.3 * shadow);
  if (surface == KEEP_OUT) {
    return over(result, FORBIDDEN, rim ? 0.75 : 0.12 + 0.3 * stripes(at.x - at.y, 10.0));
  }
  uint slowness = code >> 3 & 3u;
  if (slowness > 0u) {
    float dots = clamp(1.5 - length((fract(at / 7.0) - 0.5) * 7.0), 0.0, 1.0);
    result = over(result, SLOW, 0.04 * float(slowness) + 0.25 * dots);
  }
  uint lane = code & 7u;
  if (surface >= PICK_UP) {
    vec3 standby = lane == CHARGER ? CHARGER_COLOUR : lane == LIFT ? LIFT_COLOUR : PARKING_COLOUR;
    vec3 own = surface == PICK_UP ? PICK_UP_COLOUR : surface == DROP_OFF ? DROP_OFF_COLOUR : standby;
    result = over(result, own, rim ? 0.8 : 0.24);
  }
  if (lane == UNDER_SHELVES) {
    result = over(result, WALL_RIM, 0.12 + 0.25 * max(stripes(at.x, 6.0), stripes(at.y, 6.0)));
  } else if (lane > 0u && lane < UNDER_SHELVES) {
    result = over(result, 1.5 * WALL_RIM, 0.05 + 0.6 * chevrons(at, LANES[lane]));
  }
  return result;
}

// Whether this is the edge of an area. A wall has one only toward open floor, so that a rack
// reads as one thing.
bool is_rim(vec2 texel, uint surface) {
  bool rim = false;
  for (int side = 1; side <= 4; ++side) {
    uint beside = surface_near(texel, LANES[side]);
    rim = rim || (surface == SOLID ? beside == 0u || beside == KEEP_OUT : beside != surface);
  }
  return rim;
}

void main() {
  vec2 texel = (gl_FragCoord.xy - corner) * vec2(1, -1) / pixels_per_texel;
  vec2 at = (gl_FragCoord.xy - floor_corner) * vec2(1, -1) / pixels_per_point;
  float shadow = 0.0;
  for (float reach = 1.0; reach <= 3.0; ++reach) {
    shadow += float(surface_near(texel, vec2(-reach)) == SOLID) / 3.0;
  }
  colour = vec4(0.0);
  for (int tap = 0; tap < 4; ++tap) {
    vec2 within = texel + TAPS[tap] / pixels_per_texel;
    uint code = code_at(within);
    colour += 0.25 * paint(code, at, is_rim(within, code >> 5), shadow);
  }
}
