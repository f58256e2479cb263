// Nine corners for each arrow: a shaft and a head.
uniform samplerBuffer arrows;
uniform sampler2D palette;
uniform vec2 origin;
uniform vec2 viewport;
uniform float pixels_per_unit;
uniform float pixels_per_point;
flat out vec3 tint;
out vec2 edge;

// Along the shaft, along the head, and aside.
const vec3 CORNERS[9] = vec3[](vec3(0, 0, -1), vec3(1, 0, -1), vec3(1, 0, 1), vec3(0, 0, -1),
                               vec3(1, 0, 1), vec3(0, 0, 1), vec3(1, 0, -1), vec3(1, 1, 0),
                               vec3(1, 0, 1));

void main() {
  int index = gl_VertexID / 9, part = gl_VertexID % 9;
  vec4 arrow = texelFetch(arrows, 2 * index);
  tint = shade(palette, texelFetch(arrows, 2 * index + 1).x);
  float span = length(arrow.zw) * pixels_per_unit;
  vec2 ahead = span > 0.0 ? normalize(arrow.zw) : vec2(0.0);
  float head = min(0.45 * span, 9.0 * pixels_per_point);
  float half_width = part < 6 ? 0.5 * pixels_per_point + 0.5 : 0.45 * head + 0.5;
  vec3 corner = CORNERS[part];
  edge = vec2(corner.z, 1.0 - corner.y) * half_width;
  vec2 at = origin + arrow.xy * pixels_per_unit + vec2(-ahead.y, ahead.x) * edge.x +
            ahead * (corner.x * (span - head) + corner.y * head - 0.5 * span);
  gl_Position = vec4(at / viewport * 2.0 - 1.0, 0.0, 1.0);
}
