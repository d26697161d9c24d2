// Stands before every shader. Positions are relative to the scene's origin.

uniform mat4 projection;  // from the world
uniform mat4 to_shadow;
uniform vec3 eye;
uniform vec3 up;
uniform vec3 light;  // toward it
uniform vec4 cut;    // what is on the positive side stays
uniform bool planar;

uniform samplerBuffer positions;
uniform samplerBuffer body_colors;  // an opacity of 0 hides the body
uniform samplerBuffer body_fields;  // 1 where the field colours it
uniform samplerBuffer field;
uniform int field_place;  // 0 for none, 1 on slots, 2 on cells

vec3 to_linear(vec3 color) { return pow(color, vec3(2.2)); }
vec3 to_srgb(vec3 color) { return pow(max(color, 0.0), vec3(1.0 / 2.2)); }
