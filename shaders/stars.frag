flat in vec3 light;
// The star's centre and width in pixels.
flat in vec3 spot;
out vec4 colour;

void main() {
  vec2 offset = (gl_FragCoord.xy - spot.xy) / spot.z;
  colour = vec4(light * max(exp(-0.5 * dot(offset, offset)) - 0.023, 0.0), 0.0);
}
