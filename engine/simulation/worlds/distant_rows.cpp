#include "engine/simulation/worlds/distant_rows.h"

#include <algorithm>
#include <set>

namespace yasps {
namespace {

// A greedy colouring, in which rows that reach the same vertex differ.
std::vector<std::vector<int>> colour_rows(const std::vector<std::set<int>>& reached, int vertices) {
  std::vector<std::vector<int>> groups;
  std::vector<std::vector<int>> colours_at(vertices);
  for (int row = 0; row < count_of(reached); ++row) {
    std::vector<bool> is_taken(groups.size() + 1);
    for (const int vertex : reached[row]) {
      for (const int colour : colours_at[vertex]) is_taken[colour] = true;
    }
    const auto colour =
        static_cast<int>(std::find(is_taken.begin(), is_taken.end(), false) - is_taken.begin());
    if (colour == count_of(groups)) groups.emplace_back();
    groups[colour].push_back(row);
    for (const int vertex : reached[row]) colours_at[vertex].push_back(colour);
  }
  return groups;
}

}  // namespace

std::vector<std::vector<int>> distant_rows(std::span<const Instance> instances, int rows) {
  for (const Instance& instance : instances) {
    const int vertices = count_of(instance.shape->mesh.vertices);
    const bool by_vertex = !instance.undisplaced.empty() && rows == vertices;
    if (!by_vertex && instance.is_plane()) continue;
    const auto [cells, corners] = whole_cells(*instance.shape);
    if (!by_vertex && count_of(cells) != rows * corners) continue;
    std::vector<std::set<int>> reached(rows);
    for (int k = 0; k < count_of(cells); ++k) {
      const auto cell = cells.begin() + (k - k % corners);
      reached[by_vertex ? cells[k] : k / corners].insert(cell, cell + corners);
    }
    return colour_rows(reached, vertices);
  }
  return {};
}

}  // namespace yasps
