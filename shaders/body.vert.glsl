// What the vertex shaders of surfaces and capsules share.

uniform bool see_through;    // which bodies this pass is for
uniform bool casts_shadows;  // which outlines do not

out vec3 place;
out vec3 normal;
out vec3 corner;  // barycentric, for the wireframe
out float value;
flat out vec4 color;
flat out float uses_field;

// `own` replaces the body's colour if it has any opacity; a negative body has no other.
void emit(vec3 position, int body, int slot, int cell, vec4 own) {
  color = body < 0 ? own : texelFetch(body_colors, body);
  bool shown = color.a > 0.0 && !(casts_shadows && own.a > 0.0);
  if (own.a > 0.0) color = own;
  uses_field = field_place == 0 || body < 0 || cell < 0 || own.a > 0.0 ? 0.0 : texelFetch(body_fields, body).r;
  value = uses_field > 0.0 ? texelFetch(field, field_place == 1 ? slot : cell).r : 0.0;
  place = position;
  gl_Position = shown && (color.a < 1.0) == see_through ? projection * vec4(position, 1.0) : vec4(2.0, 2.0, 2.0, 1.0);
  gl_ClipDistance[0] = body < 0 || texelFetch(body_fields, body).r == 0.0 ? 1.0 : dot(cut, vec4(position, 1.0));
}
