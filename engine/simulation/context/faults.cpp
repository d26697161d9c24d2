#include "engine/simulation/context/faults.h"

#include "engine/device/parallel.h"
#include "engine/simulation/state/world_rows.h"

namespace yasps {
namespace {

// A fault is written as one number, so that the least of a world's can be kept.
constexpr double kRowsInCode = 4294967296.0;

struct FaultSearch {
  int count;
  int width;
  const double* values;
  Owners owners;
  const std::uint8_t* chosen;
  int in_world;
  double first_code;
  double* firsts;

  YASPS_HD void operator()(int row) const {
    bool holds = true;
    for (int k = 0; k < width; ++k)
      holds = holds && is_finite(values[static_cast<std::size_t>(row) * width + k]);
    if (holds) return;
    const int instance = owners(row);
    if (chosen == nullptr || chosen[instance] != 0)
      atomic_lower(firsts + instance / in_world, first_code + row);
  }
};

void clear_faults(Buffer<double>& firsts) {
  double* first = firsts.data();
  for_each(firsts.device(), firsts.count(), [=] YASPS_HD(int world) { first[world] = kInfinity; });
}

bool has_faults(const Buffer<double>& firsts) {
  const double* first = firsts.data();
  return reduce(firsts.device(), firsts.count(), kInfinity, Least{},
                [=] YASPS_HD(int world) { return first[world]; }) < kInfinity;
}

}  // namespace

std::vector<Fault> FaultFinder::find(std::span<const Attribute* const> attributes,
                                     const std::uint8_t* chosen) {
  if (attributes.empty()) return {};
  Device& device = firsts_.device();
  if (firsts_.size() == 0) {
    firsts_.resize(clocks_->worlds().count());
    clear_faults(firsts_);
  }
  evaluator_->compute_together(attributes);
  std::vector<FaultSearch> searches;
  for (const Attribute* attribute : attributes) {
    const Domain& domain = attribute->domain();
    searches.push_back({domain.count(), attribute->shape().size(), evaluator_->values(*attribute),
                        owners_of(domain, clocks_->instances()), chosen, clocks_->in_world(),
                        count_of(searches) * kRowsInCode, firsts_.data()});
  }
  run_loops(device, searches);
  if (!has_faults(firsts_)) return {};

  const std::vector<double> codes = firsts_.download();
  clear_faults(firsts_);
  std::vector<Fault> faults;
  for (int world = 0; world < count_of(codes); ++world) {
    if (codes[world] == kInfinity) continue;
    const auto attribute = static_cast<int>(codes[world] / kRowsInCode);
    const auto row = static_cast<int>(codes[world] - attribute * kRowsInCode);
    Fault& fault = faults.emplace_back(Fault{world, attribute, row, row});
    const Owners& owners = searches[attribute].owners;
    for (int k = 0; k < owners.hops; ++k)
      fault.instance =
          download(device, owners.indices[k] + std::size_t{1} * fault.instance * owners.arities[k], 1)[0];
  }
  return faults;
}

}  // namespace yasps
