// The kernels of node_kernels.h, written once for both back ends.

#include "engine/minimizer/node_kernels.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

// Finds one port's node for every instance, by following the port's route of connectivities.
template <int kMostSteps>
struct FollowRoute {
  struct Step {
    const int* indices;
    int arity;
    int slot;
  };
  int count;
  int length;
  Step steps[kMostSteps];
  const int* table;  // from the port's block on
  int* nodes;
  int blocks;
  int stride;

  static FollowRoute of(const PortLookup& lookup) {
    const Port& port = *lookup.port;
    const int blocks = port.attribute->domain().is_uniform() ? 0 : blocks_in(*port.attribute);
    FollowRoute route{lookup.count, 0, {}, lookup.table + port.block, lookup.nodes, blocks, lookup.stride};
    for (const auto& [connectivity, slot] : port.route)
      route.steps[route.length++] = {connectivity->indices(), connectivity->arity(), slot};
    return route;
  }

  YASPS_HD void operator()(int i) const {
    std::size_t instance = i;
    for (int k = 0; k < length; ++k) instance = steps[k].indices[instance * steps[k].arity + steps[k].slot];
    nodes[static_cast<std::size_t>(i) * stride] = table[instance * blocks];
  }
};

YASPS_HD bool same_columns(const BlockRows& matrix, int a, int b) {
  if (matrix.width(a) != matrix.width(b)) return false;
  for (int k = 0; k < matrix.width(a); ++k) {
    if (matrix.columns[matrix.offsets[a] + k] != matrix.columns[matrix.offsets[b] + k]) return false;
  }
  return true;
}

}  // namespace

void write_sequence(Device& device, int count, int width, int first, int stride, int* result) {
  for_each(device, count * width,
           [=] YASPS_HD(int i) { result[i] = first + i / width * stride + i % width; });
}

// Most routes are short. Their loops take little room among a launch's arguments, so many of them fit in one
// launch.
void look_up_ports(Device& device, const std::vector<PortLookup>& lookups) {
  constexpr int kShort = 2;
  std::vector<FollowRoute<kShort>> near;
  std::vector<FollowRoute<Scene::kMaxRoute>> far;
  for (const PortLookup& lookup : lookups) {
    if (lookup.port->route.size() <= kShort) {
      near.push_back(FollowRoute<kShort>::of(lookup));
    } else {
      far.push_back(FollowRoute<Scene::kMaxRoute>::of(lookup));
    }
  }
  run_loops(device, near);
  run_loops(device, far);
}

void write_identity_rows(Device& device, int count, JacobianRows rows) {
  for_each(device, count, [=] YASPS_HD(int i) {
    rows.offsets[i] = rows.columns[i] = i;
    rows.blocks[i] = Mat3::identity();
  });
}

void write_list_rows(const Connectivity& lists, const int* table, int blocks, bool average, int first_node,
                     int first_entry, JacobianRows rows) {
  const int* indices = lists.indices();
  const int* offsets = lists.offsets();
  for_each(lists.from().scene().device(), lists.from().count() * blocks, [=] YASPS_HD(int row) {
    const int begin = offsets[row / blocks];
    const int length = offsets[row / blocks + 1] - begin;
    const int entry = first_entry + begin * blocks + row % blocks * length;
    rows.offsets[first_node + row] = entry;
    for (int k = 0; k < length; ++k) {
      rows.columns[entry + k] = table[indices[begin + k] * blocks + row % blocks];
      rows.blocks[entry + k] = (average ? 1.0 / length : 1.0) * Mat3::identity();
    }
  });
}

void find_leaders(BlockRows jacobian, int nodes, const std::vector<int>& bounds, Buffer<int>& leaders,
                  int* entry_rows) {
  Device& device = leaders.device();
  Buffer<int> runs(device, nodes + 1);
  int* run = runs.data();
  for (std::size_t range = 0; range + 1 < bounds.size(); ++range) {
    const int first = bounds[range];
    for_each(device, bounds[range + 1] - first, [=] YASPS_HD(int i) {
      const int node = first + i;
      run[node] = i == 0 || !same_columns(jacobian, node, node - 1) ? 1 : 0;
      for (int k = jacobian.offsets[node]; k < jacobian.offsets[node + 1]; ++k) entry_rows[k] = node;
    });
  }
  // A flag marks the start of each run. After a scan of the flags, a binary search finds the start of any
  // node's run.
  counts_to_offsets(runs);
  int* leader = leaders.resize(nodes);
  for_each(device, nodes,
           [=] YASPS_HD(int node) { leader[node] = lower_bound_index(run + 1, 0, nodes, run[node + 1]); });
}

void group_by_node(Device& device, const int* nodes, Segment range, int limit, KeyGroups& groups) {
  const KeyGroups::Entries entries = groups.entries(range.end - range.begin);
  for_each(device, range.end - range.begin, [=] YASPS_HD(int i) {
    const int node = nodes[range.begin + i];
    entries.keys[i] = node < 0 ? KeyGroups::kSkip : static_cast<Key>(node);
    entries.members[i] = range.begin + i;
  });
  groups.group(bits_for(limit));
}

void add_transposed_product(Device& device, const KeyGroups& entries, const Mat3* blocks,
                            const int* entry_rows, Vec3* gradient) {
  const Key* columns = entries.keys();
  const int* offsets = entries.offsets();
  const int* members = entries.members();
  sum_segments<Vec3>(
      device, entries.count(), Offsets{offsets},
      [=] YASPS_HD(int /*s*/, int begin, int end, int stride) {
        Vec3 sum;
        for (int k = begin; k < end; k += stride) {
          // Most points of a large body have no force on them.
          const Vec3 above = gradient[entry_rows[members[k]]];
          if (above.x != 0 || above.y != 0 || above.z != 0)
            sum += transposed_times(blocks[members[k]], above);
        }
        return sum;
      },
      [=] YASPS_HD(int s, Vec3 sum) { gradient[columns[s]] += sum; });
}

template <class T>
int first_fault(Device& device, const ChosenInstances& instances, const T* values, int each,
                const int* starts) {
  return reduce(device, instances.count, instances.count, Least{}, [=] YASPS_HD(int i) {
    const int end = starts != nullptr ? starts[(i + 1) * each] : (i + 1) * each;
    int k = instances.has(i) ? (starts != nullptr ? starts[i * each] : i * each) : end;
    while (k < end && is_finite(values[k])) ++k;
    return k < end ? i : instances.count;
  });
}
template int first_fault(Device&, const ChosenInstances&, const double*, int, const int*);
template int first_fault(Device&, const ChosenInstances&, const Vec3*, int, const int*);
template int first_fault(Device&, const ChosenInstances&, const Mat3*, int, const int*);

}  // namespace yasps
