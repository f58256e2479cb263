// A point of light for each body. `stars_add` gives it the same light.
uniform samplerBuffer instances;
uniform sampler2D palette;
uniform float palette_stretch;
uniform mat4 projection;
uniform vec2 viewport;
// The distance of what the camera looks at, and the width and brightness of a star there.
uniform float focus;
uniform float width;
uniform float brightness;
flat out vec3 light;
flat out vec3 spot;

void main() {
  vec4 body = texelFetch(instances, gl_VertexID);
  gl_Position = projection * vec4(body.xyz, 1.0);
  float nearness = clamp(focus / gl_Position.w, 0.5, 2.5);
  vec3 tint = shade(palette, body.w * palette_stretch);
  // A few stars are much brighter than the rest, as in the sky.
  uint hash = uint(gl_VertexID) * 2654435761u;
  float luck = float((hash ^ hash >> 15) * 2246822519u >> 8) / 16777216.0;
  float magnitude = 0.55 + 7.0 * pow(luck, 15.0);
  light = tint * tint * brightness * magnitude * nearness;
  float sigma = width * sqrt(max(nearness, 1.0));
  spot = vec3((gl_Position.xy / gl_Position.w * 0.5 + 0.5) * viewport, sigma);
  gl_PointSize = ceil(5.5 * sigma);
}
