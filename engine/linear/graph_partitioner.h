#pragma once

// Divides graphs into parts of nearly equal size with few edges between them, by METIS.

#include <memory>
#include <span>
#include <vector>

namespace yasps {

class ChildProcess;

// METIS replaces signal handlers and reseeds rand(), which belong to the whole process, so it runs in a child
// process. The first call starts that child, which costs a fork. So use one object for many graphs, and use
// it on one thread.
class GraphPartitioner {
 public:
  GraphPartitioner();
  ~GraphPartitioner();

  // Returns the part of each vertex. The neighbours of v are edges[starts[v]] up to edges[starts[v + 1]]. A
  // part may be 3% too large, or empty. Throws std::runtime_error if METIS fails.
  std::vector<int> partition(std::span<const int> starts, std::span<const int> edges, int parts);

 private:
  std::unique_ptr<ChildProcess> child_;
};

}  // namespace yasps
