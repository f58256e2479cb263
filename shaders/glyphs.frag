// kernels/render/splat.cu draws the same shapes.
uniform float radius;
uniform bool dart;
flat in vec2 outline;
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
    bool is_box = outline.x > 0.0;
    float inner = is_box ? min(outline.x, outline.y) : radius;
    float outside = is_box ? max(abs(ahead) - outline.x, aside - outline.y) : length(local) - radius;
    float mark = max(0.45 * (ahead - 0.8 * inner) + 0.89 * aside,
                     -0.87 * (ahead + 0.1 * inner) - 0.5 * aside);
    float marked = clamp(0.5 * inner - 1.0, 0.0, 0.8) * clamp(0.5 - mark, 0.0, 1.0);
    colour = vec4(mix(tint, BACKGROUND, marked), 1.0) * clamp(0.5 - outside, 0.0, 1.0);
  }
}
