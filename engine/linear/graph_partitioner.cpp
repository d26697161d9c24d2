// Calls METIS in a child process, and passes graphs and answers to and from it as bytes.

#include "engine/linear/graph_partitioner.h"

#include <metis.h>

#include <array>
#include <new>
#include <stdexcept>

#include "engine/base/bytes.h"
#include "engine/base/child_process.h"
#include "engine/base/portable.h"

namespace yasps {
namespace {

// METIS's manual advises recursive bisection for up to this many parts.
constexpr int kMostByBisection = 8;

// The request is the counts of vertices and of parts, the starts and the edges. The answer is METIS's status,
// and then each vertex's part.
std::string run_metis(std::string_view request) {
  const std::vector<int> words = values_of<int>(request);
  std::vector<idx_t> graph(words.begin(), words.end());
  idx_t size = graph[0];
  idx_t parts = graph[1];
  idx_t* starts = &graph[2];
  idx_t constraints = 1;
  idx_t cut = 0;
  std::vector<idx_t> answer(1 + size);
  const auto method = parts <= kMostByBisection ? METIS_PartGraphRecursive : METIS_PartGraphKway;
  answer[0] = method(&size, &constraints, starts, starts + size + 1, nullptr, nullptr, nullptr, &parts,
                     nullptr, nullptr, nullptr, &cut, answer.data() + 1);
  return bytes_of<int>(std::vector<int>(answer.begin(), answer.end()));
}

}  // namespace

GraphPartitioner::GraphPartitioner() = default;
GraphPartitioner::~GraphPartitioner() = default;

std::vector<int> GraphPartitioner::partition(std::span<const int> starts, std::span<const int> edges,
                                             int parts) {
  const std::array<int, 2> counts{count_of(starts) - 1, parts};
  if (parts <= 1) return std::vector<int>(counts[0]);
  if (!child_) child_ = std::make_unique<ChildProcess>("METIS", run_metis);
  child_->request(bytes_of<int>(counts) + bytes_of(starts) + bytes_of(edges));
  const ChildProcess::Answer answer = child_->await_answer();
  if (answer.outcome != ChildProcess::Outcome::answered) {
    child_.reset();
    throw std::runtime_error(
        "METIS's process ended before it had partitioned the matrix; the system may have "
        "killed it for want of memory");
  }
  const std::vector<int> words = values_of<int>(answer.bytes);
  if (words[0] == METIS_ERROR_MEMORY) throw std::bad_alloc();
  if (words[0] != METIS_OK) throw std::runtime_error("METIS could not partition the matrix");
  return {words.begin() + 1, words.end()};
}

}  // namespace yasps
