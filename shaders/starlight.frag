// Spreads the light that kernels have added up, as stars.frag spreads that of one star.
uniform samplerBuffer light;
// Where this layer's image starts, and its size.
uniform int first;
uniform ivec2 size;
uniform float width;
uniform float brightness;
out vec4 colour;

void main() {
  ivec2 at = ivec2(gl_FragCoord.xy), reach = ivec2(2.75 * width);
  ivec2 low = max(at - reach, 0), high = min(at + reach, size - 1);
  vec3 sum = vec3(0.0);
  for (int y = low.y; y <= high.y; ++y) {
    for (int x = low.x; x <= high.x; ++x) {
      vec2 offset = vec2(ivec2(x, y) - at) / width;
      float share = max(exp(-0.5 * dot(offset, offset)) - 0.023, 0.0);
      sum += texelFetch(light, first + y * size.x + x).rgb * share;
    }
  }
  // A half float must stay finite.
  colour = vec4(sum * min(brightness, 3e4 / max(sum.r + sum.g + sum.b, 1.0)), 0.0);
}
