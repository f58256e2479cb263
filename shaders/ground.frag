// The rectangle that agents move on, ruled at powers of ten. Lengths are in pixels.
uniform vec2 origin;
uniform vec2 size;
uniform float spacing;
uniform float pixels_per_point;
out vec4 colour;

float ruled(vec2 at, float every) {
  vec2 distance = abs(fract(at / every + 0.5) - 0.5) * every;
  return clamp(0.5 * pixels_per_point + 0.5 - min(distance.x, distance.y), 0.0, 1.0);
}

void main() {
  vec2 at = gl_FragCoord.xy - origin;
  vec2 beyond = max(-at, at - size);
  float outside = max(beyond.x, beyond.y);
  float fine = smoothstep(8.0, 80.0, spacing / pixels_per_point);
  float lines = max(fine * ruled(at, spacing), ruled(at, 10.0 * spacing));
  vec3 ground = GROUND + 0.022 * lines;
  vec3 surround = mix(WALL, BACKGROUND, clamp(outside - pixels_per_point + 0.5, 0.0, 1.0));
  colour = vec4(mix(ground, surround, clamp(outside + 0.5, 0.0, 1.0)), 1.0);
}
