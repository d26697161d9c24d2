// Plane rotations, for the eigenvalue and singular value routines.

struct Rotation {
  real c, s;
  real shift;  // what it moves from the first diagonal entry to the second
};

// The smaller rotation that makes [[p, off], [off, q]] diagonal. Its tangent is off / (half ± radius).
INLINE Rotation jacobi_rotation(real p, real q, real off) {
  const real half = number(0.5) * (q - p);
  const real radius = sqrt(half * half + off * off);
  const real run = choose(radius > number(kTinyLength), radius + choose(half < number(0.0), -half, half), number(1.0));
  const real rise = choose(half < number(0.0), -off, off);
  const real scale = rsqrt(run * run + off * off);
  return {run * scale, rise * scale, rise * off / run};
}

INLINE void rotate(real& a, real& b, real c, real s) {
  const real first = c * a - s * b;
  b = s * a + c * b;
  a = first;
}
