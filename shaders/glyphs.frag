// kernels/render/splat.cu draws the same shapes.
uniform float radius;
uniform bool dart;
flat in vec3 tint;
// Pixels ahead of the agent's centre, and to its left.
in vec2 local;
out vec4 colour;

void main() {
  float ahead = local.x, aside = abs(local.y);
  if (dart) {
    float flank = 0.33 * (ahead - 1.5 * radius) + 0.944 * aside;
    float tail = -0.87 * (ahead + 0.5 * radius) - 0.5 * aside;
    colour = vec4(tint, 1.0) * clamp(0.5 - max(flank, tail), 0.0, 1.0);
  } else {
    float mark = max(0.45 * (ahead - 0.8 * radius) + 0.89 * aside,
                     -0.87 * (ahead + 0.1 * radius) - 0.5 * aside);
    float marked = clamp(0.5 * radius - 1.0, 0.0, 0.8) * clamp(0.5 - mark, 0.0, 1.0);
    colour = vec4(mix(tint, BACKGROUND, marked), 1.0) * clamp(0.5 + radius - length(local), 0.0, 1.0);
  }
}
