#include <numeric>
#include <vector>

#include "engine/device/cpu/simd.h"
#include "engine/linear/cg_iteration.h"
#include "engine/linear/coarse_on_cpu.h"
#include "engine/linear/group_inverses.h"

namespace yasps {
namespace {

// A chunk's rows lie all over the matrix, so passes over the exact matrix go by its own order instead.
struct Rows {
  const CgSystem* system;
  Chunk* chunks;
  int begin;
  int end;

  // Calls visit(row, chunk, layout, slot).
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int row = begin; row < end; ++row) {
      const int c = system->slot_of[row] / kChunkRows;
      visit(row, chunks[c], system->layouts[c], system->slot_of[row] % kChunkRows);
    }
  }
};

// Also writes each slot's vote, and its compact copy from compact[starts[slot]] on.
YASPS_FOR_EACH_PROCESSOR void start_rows(Rows rows, const std::size_t* starts, CompactBlock* compact,
                                         std::uint8_t* votes) {
  const CgSystem& system = *rows.system;
  const BlockRows& lasting = system.matrix.lasting;
  rows.for_each([&](int row, Chunk& chunk, const ChunkLayout& layout, int s) {
    double diagonal = 0;
    double sum = 0;
    CompactBlock* copy = system.compact ? compact + starts[system.slot_of[row]] : nullptr;
    for (int k = lasting.offsets[row]; k < lasting.offsets[row] + layout.slots[s].width; ++k) {
      sum += trace(lasting.blocks[k]);
      if (lasting.columns[k] == row) diagonal = trace(lasting.blocks[k]);
      if (copy != nullptr) *copy++ = CompactBlock::from(lasting.blocks[k], lasting.columns[k]);
    }
    votes[system.slot_of[row]] = votes_for_coarse(diagonal, sum) ? 1 : 0;
    chunk.start(system, layout, s);
  });
}

YASPS_FOR_EACH_PROCESSOR Sums advance_chunk(const CgSystem& system, const ChunkLayout& layout, Chunk& chunk,
                                            const CoarseMatrix& coarse, double alpha) {
  const int size = layout.size;
  ChunkVector z;
#pragma omp simd
  for (int s = 0; s < size; ++s) chunk.step(s, alpha);
  if (layout.first_grouped >= 0) {
    for (int s = 0; s < size; ++s) z.set(s, chunk.relax_group(system, layout, s));
  } else {
#pragma omp simd
    for (int s = 0; s < size; ++s) z.set(s, chunk.relax(s));
  }
  double weighted = 0;
#pragma omp simd reduction(+ : weighted)
  for (int s = 0; s < size; ++s) weighted += chunk.weights[s] * dot(chunk.r[s], z[s]);
  if (chunk.has_coarse) add_coarse(layout, chunk, coarse, z);
  double plain = 0;
#pragma omp simd reduction(+ : plain)
  for (int s = 0; s < size; ++s) plain += dot(chunk.r[s], z[s]);
  for (int s = 0; s < size; ++s) system.set_z(layout.slots[s].row, z[s]);
  return {plain, weighted};
}

// The first eight entries of a block are one SIMD vector, to be multiplied by (x y z x, x y z y).
Vec3 times_compact(const CompactBlock* blocks, int count, const Float4* x) {
  using Eight = float __attribute__((vector_size(32)));
  const auto add = [&](const CompactBlock& block, Eight& sums, float& last) {
    Eight entries;
    std::memcpy(&entries, block.entries, sizeof(entries));
    const Floats v = load_floats(x + block.column);
    const Eight twice = YASPS_SHUFFLE(Eight, v, 0, 1, 2, 3, 0, 1, 2, 3);
    sums += entries * YASPS_SHUFFLE(Eight, twice, 0, 1, 2, 0, 4, 5, 6, 5);
    last += block.entries[8] * x[block.column][2];
  };
  // Two sums, so that neither waits for its last addition.
  Eight sums = {};
  Eight others = {};
  float last = 0;
  float other = 0;
  if (count % 2 == 1) add(*blocks, sums, last);
  for (int k = count % 2; k < count; k += 2) {
    __builtin_prefetch(blocks + k + 48);
    add(blocks[k], sums, last);
    add(blocks[k + 1], others, other);
  }
  sums += others;
  return {sums[0] + sums[1] + sums[2], sums[4] + sums[5] + sums[6], sums[3] + sums[7] + last + other};
}

// Here they are two, for (x y z x) and (y z x y).
Vec3 times_exact(const BlockRows& matrix, int row, const Vec3* x) {
  using Four = double __attribute__((vector_size(32), aligned(8), may_alias));
  if (matrix.width(row) == 0) return {};
  Four first = {};
  Four second = {};
  double last = 0;
  for (int k = matrix.offsets[row]; k < matrix.offsets[row + 1]; ++k) {
    const Four* entries = reinterpret_cast<const Four*>(matrix.blocks + k);
    const Vec3& v = x[matrix.columns[k]];
    first += entries[0] * Four{v.x, v.y, v.z, v.x};
    second += entries[1] * Four{v.y, v.z, v.x, v.y};
    last += matrix.blocks[k].z.z * v.z;
  }
  return {first[0] + first[1] + first[2], first[3] + second[0] + second[1], second[2] + second[3] + last};
}

YASPS_FOR_EACH_PROCESSOR double turn_chunk(const CgSystem& system, const ChunkLayout& layout, Chunk& chunk,
                                           const CompactBlock* compact, double beta) {
  ChunkVector z;
  ChunkVector products;
  for (int s = 0; s < layout.size; ++s) {
    const Slot slot = layout.slots[s];
    const bool copied = compact != nullptr && slot.width > 0;
    products.set(s, times_exact(system.matrix.changing, slot.row, system.z) +
                        (copied ? times_compact(compact, slot.width, system.compact_z)
                                : times_exact(system.matrix.lasting, slot.row, system.z)));
    if (copied) compact += slot.width;
    z.set(s, system.z[slot.row]);
  }
  double curvature = 0;
#pragma omp simd reduction(+ : curvature)
  for (int s = 0; s < layout.size; ++s) curvature += chunk.turn(s, z[s], products[s], beta);
  return curvature;
}

YASPS_FOR_EACH_PROCESSOR void renew_rows(Rows rows) {
  const CgSystem& system = *rows.system;
  rows.for_each([&](int row, Chunk& chunk, const ChunkLayout& /*layout*/, int s) {
    chunk.r.set(s, system.right_side[row] - times_exact(system.matrix.lasting, row, system.solution) -
                       times_exact(system.matrix.changing, row, system.solution));
  });
}

// Sums are taken chunk by chunk, so they do not depend on the number of threads.
class CpuRunner final : public CgRunner {
 public:
  CpuRunner(Device& device, const RowLayout& layout)
      : device_(device),
        chunks_(device, layout.chunks.size()),
        coarse_(device, layout.chunks.size()),
        compact_(device),
        votes_(kChunkRows * layout.chunks.size()),
        partial_(layout.chunks.size()) {
    for (const ChunkLayout& chunk : layout.chunks) {
      for (const Slot& slot : chunk.slots) compact_starts_.push_back(compact_starts_.back() + slot.width);
    }
  }

  LinearReport run(const CgSystem& system) override {
    system_ = &system;
    invert_groups(device_, system);
    if (system.compact) compact_.resize(compact_starts_.back());
    for_rows([&](Rows rows) { start_rows(rows, compact_starts_.data(), compact_.data(), votes_.data()); });
    for_chunks([&](int c, const ChunkLayout& layout, Chunk& chunk) {
      const auto votes = std::span(votes_).subspan(std::size_t{kChunkRows} * c, layout.size);
      chunk.has_coarse =
          wants_coarse(system.options.preconditioner, layout, std::reduce(votes.begin(), votes.end(), 0));
      if (chunk.has_coarse)
        build_coarse(system, c, chunk, system.compact ? compact_of(c) : nullptr, coarse_.data()[c]);
    });
    CgProgress progress = start_of(system);
    run_conjugate_gradient(*this, system.options, progress);
    return progress.report;
  }

  template <class Then>
  void advance(double alpha, const Then& then) {
    then(sum([&](int c, const ChunkLayout& layout, Chunk& chunk) {
      return advance_chunk(*system_, layout, chunk, coarse_.data()[c], alpha);
    }));
  }

  template <class Then>
  void aim_at_guess(const Then& then) {
    then(sum_rows([&](const Chunk& chunk, int s, int row) { return chunk.aim(*system_, s, row); }));
  }

  template <class Then>
  void turn(double beta, bool compact, const Then& then) {
    const Sums sums = sum([&](int c, const ChunkLayout& layout, Chunk& chunk) {
      return Sums{turn_chunk(*system_, layout, chunk, compact ? compact_of(c) : nullptr, beta)};
    });
    then(sums.plain);
  }

  template <class Then>
  void write_solution(const Then& then) {
    then(
        sum_rows([&](const Chunk& chunk, int s, int row) { return chunk.write_solution(*system_, s, row); }));
  }

  void renew_residual() {
    write_solution([](double /*slope*/) {});
    for_rows(renew_rows);
  }

 private:
  CompactBlock* compact_of(int c) { return compact_.data() + compact_starts_[std::size_t{kChunkRows} * c]; }

  template <class Body>
  void for_rows(const Body& body) {
    device_.for_each_chunk(system_->matrix.size, kChunkRows, [&](int /*task*/, int begin, int end) {
      body(Rows{system_, chunks_.data(), begin, end});
    });
  }

  template <class Body>
  void for_chunks(const Body& body) {
    device_.for_each_chunk(chunks_.count(), 1, [&](int c, int /*begin*/, int /*end*/) {
      body(c, system_->layouts[c], chunks_.data()[c]);
    });
  }

  template <class Term>
  Sums sum(const Term& term) {
    for_chunks([&](int c, const ChunkLayout& layout, Chunk& chunk) { partial_[c] = term(c, layout, chunk); });
    return std::accumulate(partial_.begin(), partial_.end(), Sums{});
  }

  template <class Term>
  double sum_rows(const Term& term) {
    const Sums sums = sum([&](int /*c*/, const ChunkLayout& layout, const Chunk& chunk) {
      Sums total;
      for (int s = 0; s < layout.size; ++s) total.plain += term(chunk, s, layout.slots[s].row);
      return total;
    });
    return sums.plain;
  }

  Device& device_;
  const CgSystem* system_ = nullptr;
  Buffer<Chunk> chunks_;
  Buffer<CoarseMatrix> coarse_;
  Buffer<CompactBlock> compact_;
  std::vector<std::size_t> compact_starts_{0};  // of each slot
  std::vector<std::uint8_t> votes_;
  std::vector<Sums> partial_;
};

}  // namespace

std::unique_ptr<CgRunner> make_cpu_runner(Device& device, const RowLayout& layout) {
  return std::make_unique<CpuRunner>(device, layout);
}

}  // namespace yasps
