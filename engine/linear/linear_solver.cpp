// Chooses the layout, the back end's runner and the precision of a solve.

#include "engine/linear/linear_solver.h"

#include <algorithm>

#include "engine/base/disk_cache.h"

namespace yasps {

void LinearSolver::set_pattern(const BlockRows& lasting, const RowDescription& rows) {
  Device& device = z_.device();
  const std::vector<int> offsets = download(device, lasting.offsets, rows.points.size() + 1);
  const std::vector<int> columns = download(device, lasting.columns, offsets.back());
  const std::string hash =
      hash_of<int>(offsets) + hash_of<int>(columns) + hash_of(rows.groups) + hash_of(rows.parts);
  if (hash == pattern_hash_ && rows.worlds == worlds_) return;
  JointedBlocks jointed(offsets, columns, rows, !device.is_cuda());
  const RowLayout layout = lay_out_rows(
      offsets, columns, rows, device.is_cuda() ? jointed.all_rows() : std::vector<std::span<const int>>());
  pieces_.upload(layout.pieces);
  regions_.upload(layout.regions);
  region_rows_.upload(layout.region_rows);
  layouts_.upload(layout.chunks);
  grouped_chunks_ = static_cast<int>(std::ranges::count_if(
      layout.chunks, [](const ChunkLayout& chunk) { return chunk.first_grouped >= 0; }));
  slot_of_.upload(layout.slot_of);
  group_inverses_.resize(static_cast<std::size_t>(kLargestGroup) * layout.grouped_rows);
  z_.resize(rows.points.size());
  compact_z_.resize(rows.points.size());
  runner_.reset();
#ifdef YASPS_WITH_CUDA
  if (device.is_cuda())
    runner_ = (rows.worlds > 0 ? make_cuda_batch_runner : make_cuda_runner)(device, layout);
#endif
  if (!runner_) runner_ = make_cpu_runner(device, layout, std::move(jointed));
  pattern_hash_ = hash;
  worlds_ = rows.worlds;
  has_aggregates_ = layout.aggregated_chunks > 0;
}

void LinearSolver::solve(const LinearProblem& problem, Vec3* solution, LinearReport* reports,
                         const std::function<void()>& pause) {
  if (problem.matrix.size == 0) return;
  // A small matrix gains nothing from single precision, since a GPU multiplies the copy on only one
  // multiprocessor for each chunk, and the exact matrix on all of them. A batch of worlds always gains,
  // because only the copy is small enough for an island to stay in its cache.
  const bool refines = z_.device().is_cuda() && worlds_ > 0;
  const int fewest = z_.device().is_cuda() ? 20'000 : 500;
  const int single_rows = problem.matrix.size - group_inverses_.count() / kLargestGroup;
  const bool compact = refines ? has_aggregates_
                               : problem.options.tolerance >= kTightestCompactTolerance &&
                                     single_rows / std::max(worlds_, 1) >= fewest;
  runner_->run(
      {problem,
       compact,
       refines,
       layouts_.data(),
       slot_of_.data(),
       pieces_.data(),
       {regions_.data(), region_rows_.data()},
       {layouts_.count() - grouped_chunks_, layouts_.count()},
       group_inverses_.data(),
       z_.data(),
       compact_z_.data(),
       solution,
       reports},
      pause ? pause : [] {});
}

}  // namespace yasps
