// Plane rotations, for the eigenvalue and singular value routines.

// The tangent of the smaller rotation that makes [[p, off], [off, q]] diagonal.
INLINE real jacobi_tangent(real p, real q, real off) {
  const real half = 0.5 * (q - p);
  const real radius = sqrt(half * half + off * off);
  return choose(radius > 0.0, off / (half + choose(half < 0.0, -radius, radius)), number(0.0));
}

INLINE void rotate(real& a, real& b, real c, real s) {
  const real first = c * a - s * b;
  b = s * a + c * b;
  a = first;
}
