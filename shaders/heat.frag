// A field of values over the plane. Lengths are in pixels.
uniform sampler2D values;
uniform sampler2D palette;
uniform vec2 origin;
uniform vec2 size;
uniform float high;
out vec4 colour;

void main() {
  vec2 at = (gl_FragCoord.xy - origin) / size;
  float value = texture(values, at).r / high;
  if (any(lessThan(at, vec2(0.0))) || any(greaterThan(at, vec2(1.0))) || !(value > 0.0)) discard;
  float opacity = 0.35 + 0.4 * sqrt(min(value, 1.0));
  colour = vec4(shade(palette, value * 255.0), 1.0) * opacity;
}
