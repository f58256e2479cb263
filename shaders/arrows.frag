flat in vec3 tint;
// Pixels from the arrow's axis: of this point, and of its outline.
in vec2 edge;
out vec4 colour;

void main() {
  colour = vec4(tint, 1.0) * 0.75 * clamp(edge.y - abs(edge.x), 0.0, 1.0);
}
