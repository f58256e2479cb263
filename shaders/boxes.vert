// Both ends of the twelve edges of each box.
uniform samplerBuffer corners;
uniform mat4 projection;
// The scene's.
uniform float radius;
flat out float opacity;

void main() {
  int box = gl_VertexID / 24, axis = gl_VertexID / 8 % 3;
  vec3 low = texelFetch(corners, 2 * box).xyz, high = texelFetch(corners, 2 * box + 1).xyz;
  // The lowest bit, which tells the ends apart, is turned to the edge's axis.
  int bits = gl_VertexID % 8 * 9 >> axis;
  gl_Position = projection * vec4(mix(low, high, vec3(bits & 1, bits >> 1 & 1, bits >> 2 & 1)), 1.0);
  // The large, nearly empty boxes would hide the rest.
  opacity = 0.22 / (1.0 + 5.0 * length(high - low) / radius);
}
