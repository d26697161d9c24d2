#pragma once

// What conjugate gradients keep for one chunk of rows, and the steps on one row that both back ends share.
//
// The preconditioner is D⁻¹ + ω P (P'AP)⁻¹ P' within each chunk: block Jacobi plus an exact solve for the
// affine motions of its aggregates. This is additive Schwarz (Wu, Wang and Wang 2022), but with affine coarse
// modes, which bend and swell an aggregate as well as move it, and so make dense fine blocks needless.

#include "engine/device/islands.h"
#include "engine/linear/block_matrix.h"
#include "engine/linear/chunk_layout.h"
#include "engine/linear/linear_options.h"

namespace yasps {

// ω. Block Jacobi leaves eigenvalues up to about 3, so the coarse ones are best placed above 1.
constexpr double kCoarseWeight = 1.5;
// Of the diagonals of A and P'AP. It keeps the inverse positive definite in single precision.
constexpr float kCoarseDamping = 1e-5F;

// No block of the matrix may couple two islands, unless one of its rows is held.
struct LinearProblem {
  SystemMatrix matrix;
  const Vec3* right_side;
  Islands islands;
  int awake_islands;         // at most
  const int* part_of;        // for each row
  const LinearTask* tasks;   // for each island
  LinearOptions options;     // its tolerance is the loosest of the tasks'
  const std::uint8_t* held;  // rows whose solution is zero, among them all that are not awake
  const float* weights;      // the tolerance must hold with the rows of the residual so weighted too
  // The squared force of a residual is Σ force_weights r·r. They must be zero on held rows; null means zero.
  const double* force_weights = nullptr;

  const Vec3* guess = nullptr;  // a direction, for the tasks that try one
};

// One solve. Vectors here are in the order of the matrix's rows.
struct CgSystem : LinearProblem {
  bool compact;  // there is a single-precision copy of the lasting part
  bool refines;  // an island may go on with that copy after its residual was renewed
  const ChunkLayout* layouts;
  const int* slot_of;
  const Piece* pieces;
  Segment grouped_chunks;
  Mat3* group_inverses;  // kLargestGroup for each grouped row
  Vec3* z;
  Float4* compact_z;
  Vec3* solution;
  LinearReport* reports;  // for each island

  YASPS_HD bool starts_compact(int root) const {
    return compact &&
           tasks[root].tolerance >= (refines ? kTightestRefinedTolerance : kTightestCompactTolerance);
  }
  YASPS_HD bool is_awake(int row) const { return islands.awake[part_of[row]] != 0; }
  YASPS_HD int root_of(int row) const { return islands.root_of[part_of[row]]; }
  YASPS_HD Vec3 guess_at(int row) const { return held[row] == 0 ? guess[row] : Vec3{}; }
  YASPS_HD double force_weight(int row) const { return force_weights == nullptr ? 0 : force_weights[row]; }

  YASPS_HD void set_z(int row, Vec3 value) const {
    z[row] = value;
    compact_z[row] = Float4::from(value);
  }
};

// Arrays a power of two apart would compete for the same lines of a processor's cache.
constexpr int kPaddedRows = kChunkRows + 8;

struct alignas(32) ChunkVector {
  double x[kPaddedRows];
  double y[kPaddedRows];
  double z[kPaddedRows];

  YASPS_HD Vec3 operator[](int s) const { return {x[s], y[s], z[s]}; }
  YASPS_HD void set(int s, Vec3 v) {
    x[s] = v.x;
    y[s] = v.y;
    z[s] = v.z;
  }
};

// ω (P'AP)⁻¹. Entry 12 a + 3 k + c is for mode k of aggregate a along axis c.
struct alignas(32) CoarseMatrix {
  float entries[kCoarseSize][kCoarseSize];
};

// A block of the single-precision copy.
struct alignas(8) CompactBlock {
  float entries[9];  // xx xy xz zx, yx yy yz zy, zz
  int column;

  YASPS_HD static CompactBlock from(const Mat3& a, int column) {
    const auto f = [](double value) { return static_cast<float>(value); };
    return {{f(a.x.x), f(a.x.y), f(a.x.z), f(a.z.x), f(a.y.x), f(a.y.y), f(a.y.z), f(a.z.y), f(a.z.z)},
            column};
  }

  YASPS_HD float at(int i, int j) const { return entries[i < 2 ? 4 * i + j : (j < 2 ? 4 * j + 3 : 8)]; }
};

// A pivot that is not positive is replaced, which amounts to adding to the diagonal: the inverse is positive
// definite even for padding and for indefinite blocks. `largest` is the size of the largest diagonal entry.
YASPS_HD inline double safe_pivot(double pivot, double diagonal, double largest) {
  const double size = std::fabs(diagonal);
  return pivot > 1e-14 * size ? pivot : (size > 0 ? size : (largest > 0 ? largest : 1));
}

// The lower triangle W with W A W' = I. `whole` is the block before any elimination, which sets its
// round-off.
YASPS_HD inline Mat3 inverse_root(const Mat3& a, const Mat3& whole) {
  const double largest = max_abs({whole.x.x, whole.y.y, whole.z.z});
  const double u = 1 / std::sqrt(safe_pivot(a.x.x, whole.x.x, largest));
  const double ba = a.y.x * u;
  const double ca = a.z.x * u;
  const double v = 1 / std::sqrt(safe_pivot(a.y.y - ba * ba, whole.y.y, largest));
  const double cb = (a.z.y - ca * ba) * v;
  const double w = 1 / std::sqrt(safe_pivot(a.z.z - ca * ca - cb * cb, whole.z.z, largest));
  return {{u, 0, 0}, {-ba * u * v, v, 0}, {(ba * v * cb - ca) * u * w, -cb * v * w, w}};
}

// Zero, which leaves the mode out, if the pivot is less than damping alone would make it.
template <class T>
YASPS_HD T coarse_reciprocal(T pivot, T diagonal) {
  return pivot > kCoarseDamping / 2 * std::fabs(diagonal) ? 1 / pivot : 0;
}

// The coarse level pays where a row's diagonal block is far larger than its sum, the part that resists a
// rigid shift. A piece has it if a quarter of its rows vote so.
YASPS_HD inline bool votes_for_coarse(double diagonal_trace, double sum_trace) {
  return diagonal_trace > 6 * sum_trace;
}

YASPS_HD inline bool wants_coarse(Preconditioner choice, const Piece& piece, int votes) {
  const int rows = piece.aggregates.end > piece.aggregates.begin ? piece.slots.end - piece.slots.begin : 0;
  return rows > 0 &&
         (choice == Preconditioner::automatic ? 4 * votes > rows : choice == Preconditioner::multilevel);
}

struct Chunk {
  ChunkVector x;
  ChunkVector r;
  ChunkVector p;
  ChunkVector q;               // A p
  float root[6][kPaddedRows];  // the lower triangle W with D⁻¹ = W'W, which rounding cannot make indefinite
  float weights[kChunkRows];
  Float4 modes[kChunkRows];  // zero on held rows, as `root` is
  // On a GPU, which works on whole chunks.
  bool is_coarse[kAggregates];  // for each aggregate, whether its piece has a coarse level
  bool has_coarse;
  bool is_idle;

  YASPS_HD void start(const CgSystem& system, const ChunkLayout& layout, int s) {
    const int row = layout.slots[s].row;
    const bool free = system.held[row] == 0;
    r.set(s, free ? system.right_side[row] : Vec3{});
    x.set(s, {});
    p.set(s, {});
    q.set(s, {});
    weights[s] = system.weights[row];
    modes[s] = free ? layout.modes[s] : Float4{};
    if (layout.first_grouped < 0) factor(s, system.matrix.at(row, row), free ? 1 : 0);
  }

  // x += αp, r -= αq.
  YASPS_HD void step(int s, double alpha) {
    x.set(s, x[s] + alpha * p[s]);
    r.set(s, r[s] - alpha * q[s]);
  }

  // p = z + βp, and q = Ap by the same recurrence, which saves waiting for p. Returns the row's share of
  // p'Ap = z'Az + 2β z'q + β² p'q, which is linear in the product Az, so that may come in parts.
  YASPS_HD double turn(int s, Vec3 z, Vec3 product, double beta) {
    const Vec3 old_p = beta * p[s];
    const Vec3 old_q = beta * q[s];
    p.set(s, z + old_p);
    q.set(s, product + old_q);
    return dot(z, product) + dot(2 * z + old_p, old_q);
  }

  // D⁻¹r for a single row.
  YASPS_HD Vec3 relax(int s) const {
    const Float4 v = Float4::from(r[s]);
    const float a = root[0][s] * v[0];
    const float b = root[1][s] * v[0] + root[2][s] * v[1];
    const float c = root[3][s] * v[0] + root[4][s] * v[1] + root[5][s] * v[2];
    return {root[0][s] * a + root[1][s] * b + root[3][s] * c, root[2][s] * b + root[4][s] * c,
            root[5][s] * c};
  }

  // The same in a chunk of groups.
  YASPS_HD Vec3 relax_group(const CgSystem& system, const ChunkLayout& layout, int s) const {
    const Slot slot = layout.slots[s];
    const Mat3* inverse = system.group_inverses + kLargestGroup * (layout.first_grouped + s);
    Vec3 result;
    for (int k = 0; k < kLargestGroup; ++k) {
      if (k < slot.group_size) result += inverse[k] * r[s - slot.place + k];
    }
    return result;
  }

  // The row's part along one axis of its aggregate's affine motion.
  YASPS_HD float coarse_move(int s, const float* motion, int axis) const {
    return modes[s][0] * motion[axis] + modes[s][1] * motion[3 + axis] + modes[s][2] * motion[6 + axis] +
           modes[s][3] * motion[9 + axis];
  }

  YASPS_HD void write_solution(const CgSystem& system, int s, int row) const { system.solution[row] = x[s]; }

  YASPS_HD void factor(int s, const Mat3& a, double scale) {
    const Mat3 w = inverse_root(a, a);
    const double entries[6] = {w.x.x, w.y.x, w.y.y, w.z.x, w.z.y, w.z.z};
    YASPS_UNROLL
    for (int k = 0; k < 6; ++k) root[k][s] = static_cast<float>(scale * entries[k]);
  }
};

}  // namespace yasps
