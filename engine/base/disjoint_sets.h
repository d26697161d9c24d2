#pragma once

#include <numeric>
#include <vector>

namespace yasps {

// Union-find with path halving. A set is named by one of its members.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size) : parents_(size) { std::iota(parents_.begin(), parents_.end(), 0); }

  int find(int member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void unite(int a, int b) { parents_[find(a)] = find(b); }

 private:
  std::vector<int> parents_;
};

}  // namespace yasps
