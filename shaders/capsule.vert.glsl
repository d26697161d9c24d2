// A sphere, parted at its equator and drawn out between two slots.

layout(location = 0) in vec4 on_sphere;  // w says which end
layout(location = 1) in ivec4 indices;   // both slots, body, cell
layout(location = 2) in vec4 own_color;
layout(location = 3) in float radius;

uniform float least_radius;

void main() {
  vec3 from = texelFetch(positions, indices.x).xyz;
  vec3 to = texelFetch(positions, indices.y).xyz;
  vec3 along = from == to ? vec3(0.0, 0.0, 1.0) : normalize(to - from);
  vec3 across = normalize(cross(along, abs(along.y) < 0.9 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0)));
  normal = mat3(across, cross(along, across), along) * on_sphere.xyz;
  corner = vec3(1.0);
  emit(mix(from, to, on_sphere.w) + max(radius, least_radius) * normal, indices.z,
       on_sphere.w > 0.0 ? indices.y : indices.x, indices.w, own_color);
}
