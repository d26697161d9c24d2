// The share of the key light that reaches a place, softened over a few texels.

uniform sampler2DShadow shadow_map;
uniform float shadow_texel;  // its width in the world; 0 for no shadows

float lit(vec3 position, vec3 facing) {
  if (shadow_texel == 0.0) return 1.0;
  vec3 at = (to_shadow * vec4(position + 3.0 * shadow_texel * (facing + 0.5 * light), 1.0)).xyz * 0.5 + 0.5;
  if (any(greaterThan(abs(at.xy - 0.5), vec2(0.5)))) return 1.0;
  float sum = 0.0;
  for (int k = 0; k < 9; ++k) {
    vec2 offset = 1.5 * vec2(k % 3 - 1, k / 3 - 1) / vec2(textureSize(shadow_map, 0));
    sum += texture(shadow_map, vec3(at.xy + offset, min(at.z, 0.9999)));
  }
  return sum / 9.0;
}
