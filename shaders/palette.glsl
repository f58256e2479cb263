// Comes before every shader, with the colours that src/render/palette.rs names.
vec3 shade(sampler2D palette, float index) {
  return texelFetch(palette, ivec2(clamp(index + 0.5, 0.0, 255.0), 0), 0).rgb;
}
