#pragma once

// What conjugate gradients keep for one chunk of rows, and the steps on one row that both back ends share.
// chunk_layout.h defines chunks, aggregates and pieces.
//
// Within each chunk, the preconditioner is
//
//   M⁻¹ = D⁻¹ + ω P (P'AP)⁻¹ P'
//
// D is the block diagonal of A, so the first term is block Jacobi. The columns of P are the affine motions of
// the chunk's aggregates, so the second term, the *coarse level*, solves exactly for those. This is additive
// Schwarz (Wu, Wang and Wang 2022), but with affine coarse modes. They bend and swell an aggregate as well as
// move it, and so make dense blocks on the fine level needless. regions.h adds a level across chunks.

#include "engine/device/islands.h"
#include "engine/linear/block_matrix.h"
#include "engine/linear/chunk_layout.h"
#include "engine/linear/linear_options.h"

namespace yasps {

// The weight ω of the coarse level. Block Jacobi leaves eigenvalues up to about 3, so the coarse ones are
// best placed above 1.
constexpr double kCoarseWeight = 1.5;
// The diagonals of A and of P'AP are raised by this fraction when the coarse level is built, which keeps its
// inverse positive definite in single precision.
constexpr float kCoarseDamping = 1e-5F;

// The systems A x = b of all islands. No block of the matrix may couple two islands, unless one of its rows
// is held. The arrays are in device memory.
struct LinearProblem {
  SystemMatrix matrix;
  const Vec3* right_side;
  Islands islands;
  int awake_islands;         // an upper bound of their number
  const int* part_of;        // for each row
  const LinearTask* tasks;   // for each island
  LinearOptions options;     // its tolerance is the loosest of the tasks'
  const std::uint8_t* held;  // flags the rows whose solution is zero, including all that are asleep
  const float* weights;      // for each row; the tolerance must also hold for the residual with these weights
  // The squared *force* of a residual is Σ force_weights r·r, which a task may bound too. They must be zero
  // on held rows. Null means that all are zero.
  const double* force_weights = nullptr;

  const Vec3* guess = nullptr;  // a direction, for the tasks that try one
};

// All that the kernels of one solve need. The vectors here are in the order of the matrix's rows, since
// products read them by column. Those in Chunk are in the order of its slots.
struct CgSystem : LinearProblem {
  bool compact;  // there is a single-precision copy of the lasting part
  bool refines;  // an island may go on with that copy after its residual was renewed
  const ChunkLayout* layouts;
  const int* slot_of;
  const Piece* pieces;
  Regions regions;
  Segment grouped_chunks;
  Mat3* group_inverses;  // kLargestGroup blocks for each grouped row; see invert_groups
  Vec3* z;               // the preconditioned residual
  Float4* compact_z;     // its copy in single precision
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

// A vector over a chunk's slots. Each coordinate has its own array, for SIMD and for coalesced loads.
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

// A block of the single-precision copy, with its entries in the order that suits SIMD.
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

// Replaces a pivot that is not safely positive, which amounts to adding to the diagonal. So the inverse is
// positive definite even for padding and for indefinite blocks. `diagonal` is the pivot's entry before
// elimination, and `largest` is the size of the largest diagonal entry.
YASPS_HD inline double safe_pivot(double pivot, double diagonal, double largest) {
  const double size = std::fabs(diagonal);
  return pivot > 1e-14 * size ? pivot : (size > 0 ? size : (largest > 0 ? largest : 1));
}

// The inverse of a block's Cholesky factor: the lower triangle W with W A W' = I. `whole` is the block before
// any elimination, whose size sets the round-off.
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

// The reciprocal of a pivot of the coarse matrix. It is zero, which leaves that mode out, if the pivot is
// less than the damping alone would make it.
template <class T>
YASPS_HD T coarse_reciprocal(T pivot, T diagonal) {
  return pivot > kCoarseDamping / 2 * std::fabs(diagonal) ? 1 / pivot : 0;
}

// Whether a row would gain from the coarse level. The sum of a row's blocks is what resists a rigid shift,
// which is mostly mass. Where the diagonal block is far larger than that, stiffness dominates, and block
// Jacobi is slow to move the rows together.
YASPS_HD inline bool votes_for_coarse(double diagonal_trace, double sum_trace) {
  return diagonal_trace > 6 * sum_trace;
}

// Either coarse level is used where more than a quarter of the rows vote for it, unless the scene chooses.
YASPS_HD inline bool wants_level(Preconditioner choice, int votes, int voters) {
  return choice == Preconditioner::automatic ? 4 * votes > voters : choice == Preconditioner::multilevel;
}

YASPS_HD inline bool wants_coarse(Preconditioner choice, const Piece& piece, int votes) {
  const int rows = piece.aggregates.end > piece.aggregates.begin ? piece.slots.end - piece.slots.begin : 0;
  return rows > 0 && wants_level(choice, votes, rows);
}

// How far an affine `motion` moves a row with these `modes` along one axis: one entry of P times the motion.
YASPS_HD inline float affine_move(const Float4& modes, const float* motion, int axis) {
  return modes[0] * motion[axis] + modes[1] * motion[3 + axis] + modes[2] * motion[6 + axis] +
         modes[3] * motion[9 + axis];
}

YASPS_HD inline Vec3 affine_move(const Float4& modes, const float* motion) {
  return {affine_move(modes, motion, 0), affine_move(modes, motion, 1), affine_move(modes, motion, 2)};
}

// The vectors of CG for one chunk, by slot; see cg_iteration.h.
struct Chunk {
  ChunkVector x;
  ChunkVector r;
  ChunkVector p;
  ChunkVector q;               // A p
  float root[6][kPaddedRows];  // the lower triangle W with D⁻¹ = W'W, which rounding cannot make indefinite
  float weights[kChunkRows];
  Float4 modes[kChunkRows];  // zero on held rows, as `root` is
  // These are used only on a GPU, which works on whole chunks.
  bool is_coarse[kAggregates];  // for each aggregate, whether its piece has a coarse level
  bool has_coarse;
  bool is_idle;  // none of its rows is being solved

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

  // Sets p = z + βp. The product q = Ap follows by the same recurrence, q = Az + βq, so no row has to wait
  // for its neighbours' new p. Returns the row's share of p'Ap = z'Az + 2β z'q + β² p'q, with the old p and
  // q. That is linear in the `product` Az, so the product may be added in parts.
  YASPS_HD double turn(int s, Vec3 z, Vec3 product, double beta) {
    const Vec3 old_p = beta * p[s];
    const Vec3 old_q = beta * q[s];
    p.set(s, z + old_p);
    q.set(s, product + old_q);
    return dot(z, product) + dot(2 * z + old_p, old_q);
  }

  // Block Jacobi for a row that is in no group: D⁻¹r = W'W r.
  YASPS_HD Vec3 relax(int s) const {
    const Float4 v = Float4::from(r[s]);
    const float a = root[0][s] * v[0];
    const float b = root[1][s] * v[0] + root[2][s] * v[1];
    const float c = root[3][s] * v[0] + root[4][s] * v[1] + root[5][s] * v[2];
    return {root[0][s] * a + root[1][s] * b + root[3][s] * c, root[2][s] * b + root[4][s] * c,
            root[5][s] * c};
  }

  // Block Jacobi for a row in a chunk of groups, by the inverse of its group's whole block.
  YASPS_HD Vec3 relax_group(const CgSystem& system, const ChunkLayout& layout, int s) const {
    const Slot slot = layout.slots[s];
    const Mat3* inverse = system.group_inverses + kLargestGroup * (layout.first_grouped + s);
    Vec3 result;
    for (int k = 0; k < kLargestGroup; ++k) {
      if (k < slot.group_size) result += inverse[k] * r[s - slot.place + k];
    }
    return result;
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
