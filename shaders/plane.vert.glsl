// A square of an unbounded plane.

uniform vec3 center;
uniform vec3 axes[2];
uniform float reach;

out vec3 place;

void main() {
  place = center + reach * ((gl_VertexID % 2 * 2 - 1) * axes[0] + (gl_VertexID / 2 * 2 - 1) * axes[1]);
  gl_Position = projection * vec4(place, 1.0);
}
