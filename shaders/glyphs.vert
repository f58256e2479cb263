// One triangle around each agent, pointing the way that it goes.
uniform samplerBuffer instances;
uniform sampler2D palette;
uniform float palette_stretch;
uniform vec2 origin;
uniform vec2 viewport;
uniform float pixels_per_unit;
uniform float radius;
uniform bool dart;
// Half of each box's length and width in radii, two boxes to a column; zeros for other glyphs.
uniform mat4 outlines;
flat out vec2 outline;
flat out vec3 tint;
out vec2 local;

const vec2 AROUND_CIRCLE[3] = vec2[](vec2(2, 0), vec2(-1, 1.733), vec2(-1, -1.733));
const vec2 AROUND_DART[3] = vec2[](vec2(1.5, 0), vec2(-1, 0.875), vec2(-1, -0.875));

void main() {
  vec4 agent = texelFetch(instances, gl_VertexID / 3);
  int corner = gl_VertexID % 3;
  int kind = clamp(int(agent.z / 12.566371 + 0.25), 0, 7);
  outline = radius * (kind % 2 == 0 ? outlines[kind / 2].xy : outlines[kind / 2].zw);
  tint = shade(palette, agent.w * palette_stretch);
  local = dart ? AROUND_DART[corner] * (radius + 1.0) : AROUND_CIRCLE[corner] * (radius + 0.5);
  vec2 ahead = vec2(cos(agent.z), sin(agent.z));
  vec2 at = origin + agent.xy * pixels_per_unit + mat2(ahead, -ahead.y, ahead.x) * local;
  gl_Position = vec4(at / viewport * 2.0 - 1.0, 0.0, 1.0);
}
