// The image that the splat kernels wrote.
uniform samplerBuffer pixels;
uniform ivec2 corner;
uniform int width;
out vec4 colour;

void main() {
  ivec2 at = ivec2(gl_FragCoord.xy) - corner;
  colour = texelFetch(pixels, at.y * width + at.x);
}
