// F = U S V' for a 3x3 matrix, in place: `m` holds F by rows on entry, and U, S and V on return.
// U and V are rotations; S descends, and its last entry has the sign of det F.
// One-sided Jacobi makes the columns of F V orthogonal, then Givens QR finds U even where F is singular.
// Without `kVectors` only S is right, which spares U and V their rotations.

INLINE real column_dot(const real* a, int p, int q) {
  return a[p] * a[q] + a[3 + p] * a[3 + q] + a[6 + p] * a[6 + q];
}

INLINE void rotate_columns(real* a, int p, int q, real c, real s) {
  UNROLL(3) for (int k = 0; k < 9; k += 3) rotate(a[k + p], a[k + q], c, s);
}

INLINE void rotate_running(real* a, int p, int q, Rotation turn, mask running) {
  UNROLL(3) for (int k = 0; k < 9; k += 3) {
    real first = a[k + p];
    real second = a[k + q];
    rotate(first, second, turn.c, turn.s);
    a[k + p] = while_running(running, first, a[k + p]);
    a[k + q] = while_running(running, second, a[k + q]);
  }
}

template <bool kVectors>
INLINE mask orthogonalize(real* b, real* v, int p, int q, mask running) {
  const real pp = column_dot(b, p, p);
  const real qq = column_dot(b, q, q);
  const real pq = column_dot(b, p, q);
  const Rotation turn = jacobi_rotation(pp, qq, pq);
  rotate_running(b, p, q, turn, running);
  if (kVectors) rotate_running(v, p, q, turn, running);
  // Convergence is at least quadratic: after rotations this small the columns are orthogonal to round-off.
  return both(turn.s * turn.s > number(kSmallSquare), pq * pq > number(kRoundOffSquare) * pp * qq);
}

INLINE mask askew(const real* b, int p, int q) {
  const real pq = column_dot(b, p, q);
  return pq * pq > number(kRoundOffSquare) * column_dot(b, p, p) * column_dot(b, q, q);
}

INLINE void order_columns(real* b, real* v, int p, int q) {
  const real s = choose(column_dot(b, p, p) < column_dot(b, q, q), number(1.0), number(0.0));
  rotate_columns(b, p, q, number(1.0) - s, s);
  rotate_columns(v, p, q, number(1.0) - s, s);
}

INLINE void eliminate(real* b, real* u, int p, int q) {
  const real squared = b[4 * p] * b[4 * p] + b[3 * q + p] * b[3 * q + p];
  const real reciprocal = rsqrt(squared);
  const real c = choose(squared > number(kTinySquare), b[4 * p] * reciprocal, number(1.0));
  const real s = choose(squared > number(kTinySquare), -b[3 * q + p] * reciprocal, number(0.0));
  UNROLL(3) for (int k = 0; k < 3; ++k) rotate(b[3 * p + k], b[3 * q + k], c, s);
  rotate_columns(u, p, q, c, s);
}

template <bool kVectors>
ROUTINE void svd(real* m) {
  real b[9];
  real unused[18];
  real* u = kVectors ? m : unused;
  real* v = kVectors ? m + 12 : unused + 9;
  UNROLL(9) for (int k = 0; k < 9; ++k) {
    b[k] = m[k];
    u[k] = v[k] = number(k % 4 == 0 ? 1.0 : 0.0);
  }
  mask running = number(0.0) < number(1.0);
  ROLLED for (int sweep = 0; sweep < 12; ++sweep) {
    const mask first = orthogonalize<kVectors>(b, v, 0, 1, running);
    const mask second = orthogonalize<kVectors>(b, v, 0, 2, running);
    const mask third = orthogonalize<kVectors>(b, v, 1, 2, running);
    running = both(running, either(first, either(second, third)));
    if (!any_lane(running)) break;
    if (sweep > 0) running = both(running, either(askew(b, 0, 1), askew(b, 0, 2)));
    if (!any_lane(running)) break;
  }
#if LANES > 1
  // Other lanes decide where the loop is left. The compiler must not reuse the products of one way out, which it
  // may have fused differently, or the order of equal columns would depend on those lanes.
  asm volatile("" : "+m"(b));
#endif
  order_columns(b, v, 0, 1);
  order_columns(b, v, 0, 2);
  order_columns(b, v, 1, 2);
  eliminate(b, u, 0, 1);
  eliminate(b, u, 0, 2);
  eliminate(b, u, 1, 2);
  UNROLL(3) for (int k = 0; k < 3; ++k) m[9 + k] = b[4 * k];
}
