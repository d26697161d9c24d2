in vec3 place;

uniform vec3 center;
uniform vec3 axes[2];
uniform float reach;
uniform vec3 grid_origin;  // it moves with the plane
uniform float spacing;
uniform vec4 plane_color;

out vec4 pixel;

float lines(vec2 at) {
  vec2 width = fwidth(at);
  vec2 pixels = abs(fract(at - 0.5) - 0.5) / width;
  // Lines that crowd together fade.
  return (1.0 - min(min(pixels.x, pixels.y), 1.0)) * (1.0 - smoothstep(0.04, 0.3, max(width.x, width.y)));
}

void main() {
  vec3 facing = cross(axes[0], axes[1]);
  vec2 at = vec2(dot(place - grid_origin, axes[0]), dot(place - grid_origin, axes[1])) / spacing;
  float grid = max(0.07 * lines(at), 0.16 * lines(at / 5.0));
  float shadow = dot(facing, light) > 0.0 ? 0.42 * (1.0 - lit(place, facing)) : 0.0;
  vec3 shade = to_linear(plane_color.rgb) * (1.0 - 1.6 * grid) * (1.0 - shadow * vec3(1.06, 1.02, 0.92));
  pixel = vec4(to_srgb(shade), plane_color.a * (1.0 - smoothstep(0.3, 1.0, distance(place, center) / reach)));
}
