in vec3 place;
in vec3 normal;
in vec3 corner;
in float value;
flat in vec4 color;
flat in float uses_field;

uniform vec3 color_map[9];
uniform vec2 range;
uniform float wire;  // its opacity
uniform bool unlit;

out vec4 pixel;

vec3 mapped(float share) {
  float at = clamp(share, 0.0, 1.0) * 7.9999;
  return mix(color_map[int(at)], color_map[int(at) + 1], fract(at));
}

void main() {
  vec3 to_eye = normalize(eye - place);
  vec3 face = normalize(cross(dFdx(place), dFdy(place)));
  vec3 n = normal == vec3(0.0) ? face : normalize(gl_FrontFacing ? normal : -normal);
  vec3 base = uses_field > 0.0 ? mapped((value - range.x) / (range.y - range.x)) : color.rgb;
  // The back of a sheet is paler.
  if (!gl_FrontFacing && normal != vec3(0.0) && uses_field == 0.0 && !planar && !unlit) base = mix(base, vec3(1.0), 0.5);
  vec3 pixels = corner / max(fwidth(corner), 1e-6);
  // Triangles of a few pixels would be all wire.
  float size = 1.0 / max(length(fwidth(corner)), 1e-6);
  float edge = wire * (1.0 - smoothstep(0.2, 1.1, min(pixels.x, min(pixels.y, pixels.z)))) * smoothstep(0.5, 4.0, size);
  base = mix(base, 0.25 * base, edge);
  if (unlit || planar) {
    pixel = vec4(base, color.a);
    return;
  }

  // Where the light grazes, shadows would show the flat faces.
  float key = max(dot(n, light), 0.0) * smoothstep(0.0, 0.2, dot(n, light)) * lit(place, n);
  vec3 sky = mix(vec3(0.26, 0.24, 0.23), vec3(0.42, 0.45, 0.50), 0.5 + 0.5 * dot(n, up));
  float grazing = pow(1.0 - clamp(dot(n, to_eye), 0.0, 1.0), 4.0);
  float gloss = 0.22 * pow(max(dot(n, normalize(light + to_eye)), 0.0), 48.0) * key;
  vec3 shade = sky + vec3(0.64, 0.60, 0.54) * key + 0.13 * max(dot(n, to_eye), 0.0);
  pixel = vec4(to_srgb(to_linear(base) * shade + gloss + 0.05 * grazing), color.a < 1.0 ? mix(color.a, 1.0, 0.3 * grazing) : 1.0);
}
