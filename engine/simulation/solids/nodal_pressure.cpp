#include "engine/simulation/solids/nodal_pressure.h"

#include <algorithm>

#include "engine/symbolic/derivatives.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

// Pressure is not averaged between two materials, which cells are if one is this much stiffer than the other.
constexpr double kOtherMaterial = 1.5;

// What the host works out for each cell. The change of volume is v = (measure - at_rest) / scale.
struct CellStart {
  double at_rest;
  double scale;
  double kept;
  double stiffness;
  double volume;
};
constexpr int kCellStartWidth = sizeof(CellStart) / sizeof(double);

struct Patches {
  std::vector<std::vector<int>> cells;
  std::vector<int> of_cells;    // so many for each cell
  std::vector<double> volumes;  // of each patch's cells
  std::vector<double> is_used;  // some only make up a world's number
  std::vector<double> has_any;  // for each cell
};

class PatchFinder {
 public:
  PatchFinder(const ElementSet& elements, std::span<const CellStart> cells, bool is_live)
      : elements_(elements), cells_(cells), is_live_(is_live) {}

  int in_cell() const { return elements_.kind().is_quadratic ? 1 : elements_.arity(); }

  Patches find(int worlds) const {
    const std::size_t in_world = elements_.instances().size() / worlds;
    std::vector<std::vector<std::vector<int>>> by_world(worlds);
    std::size_t most = 1;
    int first = 0;
    for (std::size_t i = 0; i < elements_.instances().size(); ++i) {
      list(elements_.sites()[i], first, by_world[i / in_world]);
      first += count_of(elements_.sites()[i].rows);
      most = std::max(most, by_world[i / in_world].size());
    }
    Patches patches{{}, {}, {}, {}, std::vector<double>(cells_.size())};
    for (int world = 0; world < worlds; ++world) {
      const int first_cell = count_of(cells_) / worlds * world;
      patches.of_cells.resize(cells_.size() / worlds * (world + 1) * in_cell(), count_of(patches.cells));
      const std::size_t used = by_world[world].size();
      by_world[world].resize(most, {first_cell * in_cell()});
      for (std::size_t k = 0; k < most; ++k) add(by_world[world][k], k < used, patches);
    }
    return patches;
  }

 private:
  // Appends the patches of one instance. Each is a list of its cells' places in `Patches::of_cells`.
  void list(const Sites& sites, int first, std::vector<std::vector<int>>& patches) const {
    std::vector<std::tuple<int, double, int>> members;
    for (int k = 0; k < count_of(sites.rows) * in_cell(); ++k) {
      const int place = first * in_cell() + k;
      const CellStart& cell = cells_[place / in_cell()];
      if (!is_live_ && !(cell.kept < 1)) continue;
      const int about = elements_.kind().is_quadratic ? sites.rows[k] : elements_.points()[place];
      members.emplace_back(about, std::max(cell.stiffness / cell.volume, 0.0), place);
    }
    std::ranges::sort(members);
    const std::size_t first_patch = patches.size();
    for (std::size_t k = 0; k < members.size(); ++k) {
      const auto [about, modulus, place] = members[k];
      if (k == 0 || about != std::get<0>(members[k - 1]) ||
          modulus > kOtherMaterial * std::get<1>(members[k - 1]))
        patches.emplace_back();
      patches.back().push_back(place);
    }
    for (std::vector<int>& patch : std::span(patches).subspan(first_patch)) std::ranges::sort(patch);
    std::sort(patches.begin() + static_cast<std::ptrdiff_t>(first_patch), patches.end());
  }

  void add(const std::vector<int>& places, bool is_used, Patches& patches) const {
    patches.is_used.push_back(is_used ? 1 : 0);
    patches.volumes.push_back(0);
    std::vector<int> cells;
    for (const int place : places) {
      const int cell = cells.emplace_back(place / in_cell());
      patches.volumes.back() += cells_[cell].volume;
      if (!is_used) continue;
      patches.of_cells[place] = count_of(patches.cells);
      patches.has_any[cell] = 1;
    }
    patches.cells.push_back(std::move(cells));
  }

  const ElementSet& elements_;
  std::span<const CellStart> cells_;
  bool is_live_;
};

Expr with_value(Expr formula, Expr node, Expr value) {
  return substitute({&formula, 1}, {&node, 1}, {&value, 1})[0];
}

Expr derivative_by(Expr formula, Expr variable) { return jacobian({&formula, 1}, {&variable, 1})[0]; }

}  // namespace

NodalPressure add_nodal_pressure(ModelContext& context, const MaterialProbe& probe, InitialValues& values,
                                 const VolumeSplit& split, Expr volume, Expr kept, bool is_live) {
  Primitive& cells = probe.elements().primitive();
  std::vector<double> starts;
  InitialValues::Formulas start_of(
      values, cells,
      std::array{probe.at_rest(split.measure), probe.slope(split.measure, probe.dilation()), kept,
                 bulk_stiffness(probe, split), volume});
  for (int cell = 0; cell < cells.count(); ++cell)
    std::ranges::copy(start_of(cell), std::back_inserter(starts));
  const PatchFinder finder(
      probe.elements(), {reinterpret_cast<const CellStart*>(starts.data()), starts.size() / kCellStartWidth},
      is_live);
  const Patches found = finder.find(context.world_count());
  const int in_cell = finder.in_cell();

  const Matrix start = cells.add_constant("start of volume", {kCellStartWidth, 1}, starts);
  const Expr change = (split.measure - start[0]) / start[1];
  // U, as a function of a stand-in for v.
  const Expr any = cells.add_constant("any change of volume", kScalar).value()[0];
  const Expr stiff = probe.at_rest(with_value(split.stiff, split.measure, start[0] + start[1] * any));
  const Derivatives near_rest = differentiate(stiff, {&any, 1});
  const Matrix taylor =
      cells
          .add_computed("terms of volume",
                        Matrix::vector(substitute(std::array{is_live ? kept : start[2], stiff,
                                                             near_rest.gradient[0], near_rest.hessian[0]},
                                                  {&any, 1}, std::array{Expr(0)})))
          .stored();
  const Expr share = taylor[0];
  const Expr tangent = taylor[1] + taylor[2] * any;

  Primitive& patches = context.new_mesh("pressure").add_primitive("patches", count_of(found.cells));
  std::vector<int> first_cells;
  for (const std::vector<int>& own : found.cells) first_cells.push_back(own[0]);
  const Connectivity& first = patches.add_connectivity("first cell", cells, 1, first_cells);
  patches.belong_to(first);
  const Connectivity& members = patches.add_lists("cells", cells, found.cells);
  const Expr patch_volume = patches.add_constant("volume", kScalar, found.volumes).value()[0];
  const Expr swelling = sum(members, cells.add_computed("swelling", linearized(volume * change)))[0];
  // A patch follows the law of its first cell, scaled to the stiffness that all its cells give up.
  const Expr given_up = sum(members, cells.add_computed("stiffness given up", (1 - share) * taylor[3]))[0];
  const Expr counts =
      both(patches.add_constant("is used", kScalar, found.is_used).value()[0], less(0, given_up));
  const Expr any_mean = gather(first, any)[0];
  const Expr law = select(counts, given_up / in_cell * gather(first, (stiff - tangent) / taylor[3])[0], 0);
  const auto at_mean = [&](Expr formula) { return with_value(formula, any_mean, swelling / patch_volume); };
  // Both for each unit of its cells' volume.
  const Attribute& state = patches.add_computed(
      "pressure and energy",
      Matrix::vector({at_mean(derivative_by(law, any_mean)), at_mean(law)}) / Matrix(patch_volume));

  const Connectivity& own = cells.add_connectivity("patches", patches, in_cell, found.of_cells);
  const Expr has_any = cells.add_constant("has patches", kScalar, found.has_any).value()[0];
  Matrix from_patches(Shape{2, 1});
  for (int k = 0; k < in_cell; ++k) from_patches = from_patches + gather(own, state.stored(), k);
  from_patches = from_patches.map([&](Expr entry) { return select(has_any, volume * entry, 0); });

  const Expr pressure = frozen(from_patches[0]);
  const Expr own_energy = split.soft + share * split.stiff + (1 - share) * with_value(tangent, any, change);
  return {own_energy + pressure * change,
          &patches.add_computed("energy", at_mean(law) - frozen(state.stored()[0]) * swelling),
          std::move(first_cells), own_energy + from_patches[1],
          (share * with_value(near_rest.gradient[0], any, change) + (1 - share) * taylor[2] + pressure) /
              start[1]};
}

}  // namespace yasps
