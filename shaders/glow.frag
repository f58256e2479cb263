// Adds the stars to their haloes, and brings light of any strength into the range of a screen.
uniform sampler2D stars;
uniform sampler2D near_halo;
uniform sampler2D far_halo;
in vec2 across;
out vec4 colour;

void main() {
  // Blue scatters furthest.
  vec3 light = texture(stars, across).rgb + texture(near_halo, across).rgb +
               texture(far_halo, across).rgb * vec3(0.55, 0.7, 1.6);
  float peak = max(max(light.r, light.g), max(light.b, 1e-6));
  // Compressing the peak and not each channel keeps a bright core's hue, until it burns to white.
  float level = peak / (1.0 + peak);
  vec3 hue = mix(light / peak, vec3(1.0), 0.9 * pow(level, 5.0));
  // Noise of one grey level hides the bands in a faint halo.
  float noise = fract(52.98 * fract(dot(gl_FragCoord.xy, vec2(0.0671, 0.00584)))) - 0.5;
  colour = vec4(sqrt(SPACE * SPACE + hue * level) + noise / 255.0, 1.0);
}
