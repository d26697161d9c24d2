// Groups the instances by the row that they read, so that each row can sum its own adjoints.

#include "engine/compiler/row_scatter.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

struct DeviceRoute {
  int hops = 0;
  const int* indices[Scene::kMaxRoute] = {};
  int arities[Scene::kMaxRoute] = {};

  YASPS_HD int operator()(int row) const {
    for (int k = 0; k < hops; ++k) row = indices[k][static_cast<std::size_t>(row) * arities[k]];
    return row;
  }
};

// Entry i * routes + which is for instance i. All instances see the one row of a domain that is uniform.
void list_ends(Device& device, int count, const Route& route, bool is_uniform, int which, int routes,
               KeyGroups::Entries entries) {
  DeviceRoute follow;
  for (const Hop& hop : route) {
    follow.indices[follow.hops] = hop.connectivity->indices() + hop.slot;
    follow.arities[follow.hops++] = hop.connectivity->arity();
  }
  for_each(device, count, [=] YASPS_HD(int i) {
    entries.keys[i * routes + which] = is_uniform ? 0 : static_cast<Key>(follow(i));
    entries.members[i * routes + which] = i * routes + which;
  });
}

struct RowLayout {
  const double* rows;
  int width;
  int routes;
  int each;  // of the components
  const int* components;
  int adjoint_width;
};

void add_in_place(Device& device, int count, RowLayout from, double* adjoints) {
  for_each(device, count, [=] YASPS_HD(int i) {
    const auto row = static_cast<std::size_t>(i);
    for (int c = 0; c < from.each; ++c)
      adjoints[row * from.adjoint_width + from.components[c]] += from.rows[row * from.width + c];
  });
}

void add_grouped(Device& device, const KeyGroups& groups, RowLayout from, double* adjoints) {
  const Key* keys = groups.keys();
  const int* offsets = groups.offsets();
  const int* members = groups.members();
  sum_segments<double>(
      device, groups.count() * from.each,
      [=] YASPS_HD(int s) {
        return Segment{offsets[s / from.each], offsets[s / from.each + 1]};
      },
      [=] YASPS_HD(int s, int begin, int end, int stride) {
        const double* column = from.rows + s % from.each;
        double total = 0;
        for (int k = begin; k < end; k += stride) {
          total += column[static_cast<std::size_t>(members[k] / from.routes) * from.width +
                          members[k] % from.routes * from.each];
        }
        return total;
      },
      [=] YASPS_HD(int s, double total) {
        adjoints[keys[s / from.each] * from.adjoint_width + from.components[s % from.each]] += total;
      });
}

void list_memberships(const Connectivity& lists, KeyGroups& groups) {
  const int* indices = lists.indices();
  const int* offsets = lists.offsets();
  const int count = lists.from().count();
  const KeyGroups::Entries entries = groups.entries(lists.index_count());
  for_each(lists.from().scene().device(), lists.index_count(), [=] YASPS_HD(int k) {
    entries.keys[k] = static_cast<Key>(indices[k]);
    entries.members[k] = lower_bound_index(offsets, 0, count, k + 1) - 1;
  });
  groups.group(bits_for(lists.to().count()));
}

}  // namespace

RowScatter::RowScatter(const Domain& from, Outflow outflow)
    : from_(&from),
      outflow_(std::move(outflow)),
      components_(from.scene().device(), outflow_.components),
      by_row_(from.scene().device()) {}

void RowScatter::plan() {
  Stamp changed = from_->stamp();
  for (const Route& route : outflow_.routes) {
    for (const Hop& hop : route) changed = std::max(changed, hop.connectivity->stamp());
  }
  if (std::exchange(planned_, changed) == changed) return;
  const Domain& to = outflow_.quantity.attribute->domain();
  const int routes = count_of(outflow_.routes);
  const KeyGroups::Entries entries = by_row_.entries(from_->count() * routes);
  for (int k = 0; k < routes; ++k)
    list_ends(components_.device(), from_->count(), outflow_.routes[k], to.is_uniform(), k, routes, entries);
  by_row_.group(bits_for(to.count()));
  if (!from_->is_dynamic()) by_row_.trim();
}

void RowScatter::add(const double* rows, int width, double* adjoints) {
  const Attribute& attribute = *outflow_.quantity.attribute;
  const RowLayout layout{rows + outflow_.first,     width,
                         count_of(outflow_.routes), components_.count(),
                         components_.data(),        attribute.shape().size()};
  if (&attribute.domain() == from_ && outflow_.routes == std::vector<Route>(1))
    return add_in_place(components_.device(), from_->count(), layout, adjoints);
  plan();
  add_grouped(components_.device(), by_row_, layout, adjoints);
}

void add_to_members(const Attribute& total, const double* total_adjoints, double* member_adjoints,
                    KeyGroups& groups, Stamp& planned) {
  const Connectivity& lists = *total.over();
  if (std::exchange(planned, lists.stamp()) != lists.stamp()) list_memberships(lists, groups);
  const int width = total.shape().size();
  const bool averages = total.kind() == Attribute::Kind::mean;
  const int* starts = lists.offsets();
  const Key* keys = groups.keys();
  const int* offsets = groups.offsets();
  const int* owners = groups.members();
  for_each(total.domain().scene().device(), groups.count(), [=] YASPS_HD(int g) {
    for (int k = offsets[g]; k < offsets[g + 1]; ++k) {
      const double share = averages ? 1.0 / (starts[owners[k] + 1] - starts[owners[k]]) : 1;
      const double* own = total_adjoints + static_cast<std::size_t>(owners[k]) * width;
      for (int c = 0; c < width; ++c) member_adjoints[keys[g] * width + c] += share * own[c];
    }
  });
}

void add_gathered(Hop into, const double* totals, int width, double* adjoints) {
  const Domain& from = into.connectivity->from();
  const int* indices = into.connectivity->indices() + into.slot;
  const std::size_t arity = into.connectivity->arity();
  for_each(from.scene().device(), from.count() * width, [=] YASPS_HD(int k) {
    adjoints[k] += totals[static_cast<std::size_t>(indices[k / width * arity]) * width + k % width];
  });
}

void add_scaled(Device& device, std::size_t size, double scale, const double* from, double* to) {
  for_each(device, static_cast<int>(size), [=] YASPS_HD(int k) { to[k] += scale * from[k]; });
}

void fill_with(Device& device, std::size_t size, double value, double* to) {
  for_each(device, static_cast<int>(size), [=] YASPS_HD(int k) { to[k] = value; });
}

}  // namespace yasps
