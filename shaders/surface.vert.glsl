layout(location = 0) in ivec4 indices;  // slot, normal (negative for a flat face), body, cell

uniform samplerBuffer normals;
uniform vec4 loose_color;  // of faces of no body

void main() {
  normal = indices.y < 0 ? vec3(0.0) : texelFetch(normals, indices.y).xyz;
  corner = vec3(equal(ivec3(gl_VertexID % 3), ivec3(0, 1, 2)));
  emit(texelFetch(positions, indices.x).xyz, indices.z, indices.x, indices.w, indices.z < 0 ? loose_color : vec4(0.0));
}
