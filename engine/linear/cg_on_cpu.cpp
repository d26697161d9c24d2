// Conjugate gradients on the CPU. Each island is solved by itself, and its pieces are shared among the
// threads. The loops over a piece's rows are written for SIMD, and are compiled for each kind of processor.

#include <algorithm>
#include <numeric>
#include <vector>

#include "engine/device/cpu/simd.h"
#include "engine/linear/cg_iteration.h"
#include "engine/linear/coarse_on_cpu.h"
#include "engine/linear/group_inverses.h"
#include "engine/linear/regions_on_cpu.h"

namespace yasps {
namespace {

// A range of rows in the matrix's own order. A chunk's rows lie all over the matrix, so a pass that reads the
// exact matrix goes in this order, which reads memory in sequence.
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

// Starts the solve on these rows. It also writes each slot's vote for the coarse level and, unless `compact`
// is null, its single-precision copy, which begins at compact[starts[slot]].
YASPS_FOR_EACH_PROCESSOR void start_rows(Rows rows, const std::size_t* starts, CompactBlock* compact,
                                         std::uint8_t* votes) {
  const CgSystem& system = *rows.system;
  const BlockRows& lasting = system.matrix.lasting;
  rows.for_each([&](int row, Chunk& chunk, const ChunkLayout& layout, int s) {
    double diagonal = 0;
    double sum = 0;
    CompactBlock* copy = compact != nullptr ? compact + starts[system.slot_of[row]] : nullptr;
    for (int k = lasting.offsets[row]; k < lasting.offsets[row] + layout.slots[s].width; ++k) {
      sum += trace(lasting.blocks[k]);
      if (lasting.columns[k] == row) diagonal = trace(lasting.blocks[k]);
      if (copy != nullptr) *copy++ = CompactBlock::from(lasting.blocks[k], lasting.columns[k]);
    }
    votes[system.slot_of[row]] = votes_for_coarse(diagonal, sum) ? 1 : 0;
    chunk.start(system, layout, s);
  });
}

// The `advance` phase for one piece; see run_conjugate_gradient. `coarse` is null if the piece has no coarse
// level, and `motion`, which is that of its region, if it has no level across chunks.
YASPS_FOR_EACH_PROCESSOR Sums advance_piece(const CgSystem& system, const Piece& piece, Chunk& chunk,
                                            const CoarseMatrix* coarse, const RegionVector* motion,
                                            double alpha, bool guessing) {
  const ChunkLayout& layout = system.layouts[piece.chunk];
  const int begin = piece.slots.begin;
  const int end = piece.slots.end;
  ChunkVector z;
#pragma omp simd
  for (int s = begin; s < end; ++s) chunk.step(s, alpha);
  if (layout.first_grouped >= 0) {
    for (int s = begin; s < end; ++s) z.set(s, chunk.relax_group(system, layout, s));
  } else {
#pragma omp simd
    for (int s = begin; s < end; ++s) z.set(s, chunk.relax(s));
  }
  double weighted = 0;
#pragma omp simd reduction(+ : weighted)
  for (int s = begin; s < end; ++s) weighted += chunk.weights[s] * dot(chunk.r[s], z[s]);
  if (coarse != nullptr) add_coarse(layout, piece.aggregates, chunk, *coarse, z);
  for (int s = begin; motion != nullptr && s < end; ++s)
    z.set(s, z[s] + affine_move(region_row(system, layout.slots[s].row).modes(), motion->entries));
  double plain = 0;
#pragma omp simd reduction(+ : plain)
  for (int s = begin; s < end; ++s) plain += dot(chunk.r[s], z[s]);
  double force = 0;
  for (int s = begin; s < end; ++s) {
    const int row = layout.slots[s].row;
    const Vec3 direction = guessing ? system.guess_at(row) : z[s];
    force += guessing ? dot(chunk.r[s], direction) : system.force_weight(row) * squared_norm(chunk.r[s]);
    system.set_z(row, direction);
  }
  return {plain, weighted, force};
}

// A row of the compact matrix times x. The first eight entries of a block are one SIMD vector, which is
// multiplied by (x y z x, x y z y); see CompactBlock.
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

// A row of the exact matrix times x. Here the first eight entries are two SIMD vectors, which are multiplied
// by (x y z x) and (y z x y).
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

// The `turn` phase for one piece. Returns its share of p·Ap.
YASPS_FOR_EACH_PROCESSOR double turn_piece(const CgSystem& system, const Piece& piece, Chunk& chunk,
                                           const CompactBlock* compact, double beta) {
  const ChunkLayout& layout = system.layouts[piece.chunk];
  const int begin = piece.slots.begin;
  const int end = piece.slots.end;
  ChunkVector z;
  ChunkVector products;
  for (int s = begin; s < end; ++s) {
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
  for (int s = begin; s < end; ++s) curvature += chunk.turn(s, z[s], products[s], beta);
  return curvature;
}

YASPS_FOR_EACH_PROCESSOR void renew_rows(Rows rows) {
  const CgSystem& system = *rows.system;
  rows.for_each([&](int row, Chunk& chunk, const ChunkLayout& /*layout*/, int s) {
    chunk.r.set(s, system.right_side[row] - times_exact(system.matrix.lasting, row, system.solution) -
                       times_exact(system.matrix.changing, row, system.solution));
  });
}

// The memory that lasts from solve to solve. Islands use disjoint entries of it, so they can be solved at the
// same time.
struct Workspace {
  Workspace(Device& device, const RowLayout& layout, JointedBlocks blocks)
      : jointed(std::move(blocks)),
        chunks(device, layout.chunks.size()),
        coarse(device, layout.aggregated_chunks),
        compact(device),
        votes(kChunkRows * layout.chunks.size()),
        has_coarse(layout.pieces.size()),
        partial(layout.pieces.size()),
        is_jointed(layout.pieces.size()) {
    for (const std::span<const int> set : jointed.all_rows()) {
      for (const int row : set) {
        int piece = layout.chunks[layout.slot_of[row] / kChunkRows].pieces.begin;
        while (layout.pieces[piece].slots.end <= layout.slot_of[row] % kChunkRows) ++piece;
        is_jointed[piece] = true;
      }
    }
    for (const ChunkLayout& chunk : layout.chunks) {
      for (const Slot& slot : chunk.slots) compact_starts.push_back(compact_starts.back() + slot.width);
    }
    for (int k = 0; k < layout.large_components(); ++k)
      regions.emplace_back(device, k, chunks_of({layout.regions.data()}, k));
  }

  JointedBlocks jointed;
  std::vector<CpuRegions> regions;  // for each large component
  Buffer<Chunk> chunks;
  Buffer<CoarseMatrix> coarse;
  Buffer<CompactBlock> compact;
  std::vector<std::size_t> compact_starts{0};  // of each slot
  std::vector<std::uint8_t> votes;
  std::vector<std::uint8_t> has_coarse;  // for each piece
  std::vector<Sums> partial;             // likewise
  std::vector<bool> is_jointed;          // likewise; an exact block leaves nothing for a coarse level to do
};

// The team that solves one island. Its sums are taken piece by piece and then added in order, so they do not
// depend on the number of threads.
class IslandTeam {
 public:
  // `runs` cover the same rows as `pieces` do, but in the matrix's order.
  IslandTeam(const CgSystem& system, Workspace& memory, std::span<const int> pieces,
             std::span<const Segment> runs, std::span<const int> jointed_sets)
      : system_(system), memory_(memory), pieces_(pieces), runs_(runs), jointed_sets_(jointed_sets) {
    for (const Segment run : runs) rows_ += run.end - run.begin;
    // A large component is found at its first chunk, which is one piece.
    for (const int k : pieces) {
      const int chunk = system.pieces[k].chunk;
      const int region = system.layouts[chunk].region;
      if (region < 0 || memory.is_jointed[k]) continue;
      if (const int component = region / kAggregates; chunk == chunks_of(system.regions, component).begin)
        regions_.push_back(&memory.regions[component]);
    }
  }

  void start(bool compact) {
    for (const int set : jointed_sets_) memory_.jointed.factor(system_, set);
    for_rows([&](Rows rows) {
      start_rows(rows, memory_.compact_starts.data(), compact ? memory_.compact.data() : nullptr,
                 memory_.votes.data());
    });
    for_pieces([&](int k, const Piece& piece, Chunk& chunk) {
      const std::uint8_t* votes = &memory_.votes[std::size_t{kChunkRows} * piece.chunk];
      const int count = std::reduce(votes + piece.slots.begin, votes + piece.slots.end, 0);
      memory_.has_coarse[k] =
          !memory_.is_jointed[k] && wants_coarse(system_.options.preconditioner, piece, count) ? 1 : 0;
      if (memory_.has_coarse[k] == 0) return;
      build_coarse(system_, piece, chunk, compact ? compact_of(piece) : nullptr,
                   memory_.coarse.data()[piece.chunk]);
    });
    for (CpuRegions* regions : regions_) {
      regions->start(system_, [&](int c) {
        return compact ? compact_of(system_.pieces[system_.layouts[c].pieces.begin]) : nullptr;
      });
    }
  }

  template <class Then>
  void advance(double alpha, bool guessing, const Then& then) {
    for (CpuRegions* regions : regions_) regions->solve(system_, memory_.chunks.data(), alpha);
    Sums sums = sum([&](int k, const Piece& piece, Chunk& chunk) {
      const CoarseMatrix* coarse = memory_.has_coarse[k] != 0 ? memory_.coarse.data() + piece.chunk : nullptr;
      const int region = system_.layouts[piece.chunk].region;
      const RegionVector* motion =
          region >= 0 ? memory_.regions[region / kAggregates].motion_of(region) : nullptr;
      return advance_piece(system_, piece, chunk, coarse, motion, alpha, guessing);
    });
    for (const int set : jointed_sets_)
      sums.plain += memory_.jointed.apply(system_, memory_.chunks.data(), set, !guessing);
    then(sums);
  }

  template <class Then>
  void turn(double beta, bool compact, const Then& then) {
    const Sums sums = sum([&](int /*k*/, const Piece& piece, Chunk& chunk) {
      return Sums{turn_piece(system_, piece, chunk, compact ? compact_of(piece) : nullptr, beta)};
    });
    then(sums.plain);
  }

  void write_solution() {
    for_pieces([&](int /*k*/, const Piece& piece, const Chunk& chunk) {
      for (int s = piece.slots.begin; s < piece.slots.end; ++s)
        chunk.write_solution(system_, s, system_.layouts[piece.chunk].slots[s].row);
    });
  }

  void renew_residual() {
    write_solution();
    for_rows(renew_rows);
  }

 private:
  CompactBlock* compact_of(const Piece& piece) {
    return memory_.compact.data() +
           memory_.compact_starts[std::size_t{kChunkRows} * piece.chunk + piece.slots.begin];
  }

  // Runs body(i) in parallel, in tasks that each have about a chunk's worth of rows.
  template <class Body>
  void in_tasks(int count, const Body& body) {
    const int grain = std::max(1, static_cast<int>(std::int64_t{kChunkRows} * count / std::max(rows_, 1)));
    memory_.chunks.device().for_each_chunk(count, grain, [&](int /*task*/, int begin, int end) {
      for (int i = begin; i < end; ++i) body(i);
    });
  }

  template <class Body>
  void for_rows(const Body& body) {
    in_tasks(count_of(runs_), [&](int i) {
      body(Rows{&system_, memory_.chunks.data(), runs_[i].begin, runs_[i].end});
    });
  }

  template <class Body>
  void for_pieces(const Body& body) {
    in_tasks(count_of(pieces_), [&](int i) {
      const Piece& piece = system_.pieces[pieces_[i]];
      body(pieces_[i], piece, memory_.chunks.data()[piece.chunk]);
    });
  }

  template <class Term>
  Sums sum(const Term& term) {
    for_pieces([&](int k, const Piece& piece, Chunk& chunk) { memory_.partial[k] = term(k, piece, chunk); });
    Sums total;
    for (const int k : pieces_) total = total + memory_.partial[k];
    return total;
  }

  const CgSystem& system_;
  Workspace& memory_;
  std::span<const int> pieces_;
  std::span<const Segment> runs_;
  std::span<const int> jointed_sets_;
  std::vector<CpuRegions*> regions_;
  int rows_ = 0;
};

// Each island is solved to its end before the next, so that its matrix stays in the cache.
class CpuRunner final : public CgRunner {
 public:
  CpuRunner(Device& device, const RowLayout& layout, JointedBlocks jointed)
      : device_(device), memory_(device, layout, std::move(jointed)) {
    std::vector<int> part_of(layout.slot_of.size());
    for (int k = 0; k < count_of(layout.pieces); ++k) {
      const Piece& piece = layout.pieces[k];
      parts_.resize(std::max(count_of(parts_), piece.part + 1));
      parts_[piece.part].pieces.push_back(k);
      for (int s = piece.slots.begin; s < piece.slots.end; ++s)
        part_of[layout.chunks[piece.chunk].slots[s].row] = piece.part;
    }
    for (int row = 0; row < count_of(part_of); ++row) {
      std::vector<Segment>& runs = parts_[part_of[row]].runs;
      if (runs.empty() || runs.back().end != row || row - runs.back().begin == kChunkRows)
        runs.push_back({row, row});
      ++runs.back().end;
    }
  }

  void run(const CgSystem& system, const std::function<void()>& pause) override {
    invert_groups(device_, system);
    if (system.compact) memory_.compact.resize(memory_.compact_starts.back());
    list_islands(system);
    while (true) {
      const int grain = std::max(1, static_cast<int>(std::int64_t{kChunkRows} * count_of(jobs_) / rows_));
      device_.for_each_chunk(count_of(jobs_), grain, [&](int /*task*/, int begin, int end) {
        for (int k = begin; k < end; ++k) work_on(system, jobs_[k]);
      });
      std::erase_if(jobs_, [](const Job& job) { return job.progress.next == CgProgress::Next::end; });
      if (jobs_.empty()) return;
      pause();
    }
  }

 private:
  // Rows times iterations between pauses: about a third of a second.
  static constexpr int kWorkBetweenPauses = 5'000'000;

  struct Part {
    std::vector<int> pieces;
    std::vector<Segment> runs;
    std::vector<int> jointed_sets;  // of the island whose root it is, in this solve
  };

  struct Job {
    int root;
    Segment pieces;  // in `listed_`
    Segment runs;
    CgProgress progress;
  };

  void list_islands(const CgSystem& system) {
    const Islands& islands = system.islands;
    parts_.resize(islands.parts);
    jobs_.clear();
    listed_.pieces.clear();
    listed_.runs.clear();
    rows_ = 1;
    for (Part& part : parts_) part.jointed_sets.clear();
    const bool is_jacobi = system.options.preconditioner == Preconditioner::block_jacobi;
    for (int set = 0; set < memory_.jointed.count() && !is_jacobi; ++set)
      parts_[system.root_of(memory_.jointed.rows_of(set)[0])].jointed_sets.push_back(set);
    for (int k = 0; k < islands.count; ++k) {
      const int root = islands.root(k);
      Job job{root, {count_of(listed_.pieces)}, {count_of(listed_.runs)}, {}};
      for (int m = islands.offsets[k]; m < islands.offsets[k + 1]; ++m) {
        const Part& part = parts_[islands.members[m]];
        islands.awake[root] != 0 ? enlist(part) : silence(system, part);
      }
      if (islands.awake[root] == 0) continue;
      job.pieces.end = count_of(listed_.pieces);
      job.runs.end = count_of(listed_.runs);
      job.progress = start_of(system, root);
      jobs_.push_back(job);
    }
  }

  void enlist(const Part& part) {
    listed_.pieces.insert(listed_.pieces.end(), part.pieces.begin(), part.pieces.end());
    listed_.runs.insert(listed_.runs.end(), part.runs.begin(), part.runs.end());
    for (const Segment run : part.runs) rows_ += run.end - run.begin;
  }

  // Zeroes the vectors of a sleeping part, since rows that are awake may have blocks in its columns.
  static void silence(const CgSystem& system, const Part& part) {
    for (const auto [begin, end] : part.runs) {
      std::fill(system.z + begin, system.z + end, Vec3{});
      std::fill(system.compact_z + begin, system.compact_z + end, Float4{});
      std::fill(system.solution + begin, system.solution + end, Vec3{});
    }
  }

  void work_on(const CgSystem& system, Job& job) {
    IslandTeam team(system, memory_,
                    std::span(listed_.pieces).subspan(job.pieces.begin, job.pieces.end - job.pieces.begin),
                    std::span(listed_.runs).subspan(job.runs.begin, job.runs.end - job.runs.begin),
                    parts_[job.root].jointed_sets);
    if (job.progress.next == CgProgress::Next::start) team.start(job.progress.compact);
    run_conjugate_gradient(team, system.options.max_iterations, kWorkBetweenPauses / rows_ + 1, job.progress);
    if (job.progress.next != CgProgress::Next::end) return;
    team.write_solution();
    system.reports[job.root] = job.progress.report;
  }

  Device& device_;
  Workspace memory_;
  std::vector<Part> parts_;
  Part listed_;  // of the islands that are awake, one after another
  std::vector<Job> jobs_;
  int rows_ = 1;
};

}  // namespace

std::unique_ptr<CgRunner> make_cpu_runner(Device& device, const RowLayout& layout, JointedBlocks jointed) {
  return std::make_unique<CpuRunner>(device, layout, std::move(jointed));
}

}  // namespace yasps
