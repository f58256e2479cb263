flat in float opacity;
out vec4 colour;

void main() {
  colour = vec4(0.35, 0.85, 0.75, 1.0) * opacity;
}
