// Plans and runs the sums of BlockGather. All blocks are in one array: first those that kernels write, and
// then, for each level from the highest down, its merged blocks and its lifted ones.

#include "engine/minimizer/block_gather.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

// Packs two nodes into one key, which sorts by row and then by column.
struct PairCode {
  int bits;

  YASPS_HD Key pack(int row, int column) const {
    return static_cast<Key>(row) << bits | static_cast<Key>(column);
  }
  YASPS_HD NodePair unpack(Key key) const {
    return {static_cast<int>(key >> bits), static_cast<int>(key & ((Key{1} << bits) - 1))};
  }
};

// The Jacobian of one level. For a node of a lower level it acts as the identity.
struct LevelJacobian {
  BlockRows rows;
  int first_node;

  YASPS_HD bool lifts(int node) const { return node >= first_node; }
  YASPS_HD int width(int node) const { return lifts(node) ? rows.width(node) : 1; }
  YASPS_HD int column(int node, int k) const {
    return lifts(node) ? rows.columns[rows.offsets[node] + k] : node;
  }
  YASPS_HD const Mat3& block(int node, int k) const { return rows.blocks[rows.offsets[node] + k]; }
};

// Groups equal pairs, among those from `first` on whose higher node is in `range`. A member of a group is
// twice its block's index, plus one if the block must be transposed to lie in the upper triangle. Nodes from
// `first_led` on are replaced by their leaders; see NodeSpace::leaders.
void group_pairs(const Buffer<NodePair>& all, int first, Segment range, int first_led, const int* leaders,
                 PairCode code, KeyGroups& groups) {
  const NodePair* pairs = all.data() + first;
  const KeyGroups::Entries entries = groups.entries(all.count() - first);
  for_each(all.device(), all.count() - first, [=] YASPS_HD(int i) {
    int row = pairs[i].row;
    int column = pairs[i].column;
    const bool taken =
        lesser(row, column) >= 0 && greater(row, column) >= range.begin && greater(row, column) < range.end;
    if (row >= first_led) row = leaders[row];
    if (column >= first_led) column = leaders[column];
    entries.keys[i] = taken ? code.pack(lesser(row, column), greater(row, column)) : KeyGroups::kSkip;
    entries.members[i] = 2 * (first + i) + (row > column ? 1 : 0);
  });
  groups.group(2 * code.bits);
}

// The first `singles` blocks are stored as floats; see BlockGather::gather.
struct Blocks {
  Mat3* blocks;
  int singles;
};

// Sums whole blocks of a group that group_pairs made. The CPU uses this, and a GPU uses EntrySum.
struct GroupSum {
  const int* members;
  int last_member;
  const Mat3* blocks;
  int singles;  // only on a GPU, which sums by entry

  YASPS_HD Mat3 operator()(int /*group*/, int begin, int end, int stride) const {
    constexpr int kAhead = 24;
    Mat3 sum;
    for (int k = begin; k < end; k += stride) {
      prefetch(blocks + (members[lesser(k + kAhead, last_member)] >> 1));
      const auto* block = reinterpret_cast<const double*>(blocks + (members[k] >> 1));
      // The strides that read the block either as it is or transposed, with no branch.
      const int across = 1 + 2 * (members[k] & 1);
      const int down = 4 - across;
      sum += {{block[0], block[across], block[2 * across]},
              {block[down], block[4], block[down + 2 * across]},
              {block[2 * down], block[2 * down + across], block[8]}};
    }
    return sum;
  }
};

// Gives the range of each group's members. It is empty if neither of the group's nodes is chosen.
struct ChosenGroups {
  const Key* keys;
  const int* offsets;
  PairCode code;
  NodeChoice choice;

  YASPS_HD bool has(int group) const {
    if (choice.has_all()) return true;
    const NodePair pair = code.unpack(keys[group]);
    return choice.has(pair.row) || choice.has(pair.column);
  }
  YASPS_HD Segment operator()(int group) const { return has(group) ? Offsets{offsets}(group) : Segment{}; }
};

struct EntryRange {
  ChosenGroups groups;
  int first;

  YASPS_HD Segment operator()(int s) const { return groups(first + s / 9); }
};

YASPS_HD int mirrored(int entry) { return entry % 3 * 3 + entry / 3; }

// Where a sum goes. It is written to `plain`, and its transpose to `transposed` if that is not null. On the
// diagonal the two places are the same, and get the sum plus its transpose.
struct Places {
  Mat3* plain;
  Mat3* transposed;
};

// Its three operators sum one of a group's nine entries, store such an entry, and store a whole block.
template <class Place>
struct EntrySum {
  GroupSum groups;
  Place place;
  int count;
  ChosenGroups chosen;
  int first = 0;  // the group that entries are counted from

  YASPS_HD double operator()(int s, int begin, int end, int stride) const {
    const Places places = place(first + s / 9);
    const bool both = places.plain == places.transposed;
    const int entry = s % 9;
    const auto term = [&](const auto* block, int member) {
      return both ? block[entry] + block[mirrored(entry)]
                  : block[(member & 1) != 0 ? mirrored(entry) : entry];
    };
    // A group's members ascend, so those in single precision come first. A loop of known length can overlap
    // its loads.
    int split = groups.singles > 0 ? end : begin;
    if (split > begin && groups.members[split - 1] >= 2 * groups.singles)
      split = lower_bound_index(groups.members, begin, end, 2 * groups.singles);
    float single_sum = 0;
    int k = begin;
    for (; k < split; k += stride) {
      const int member = groups.members[k];
      single_sum +=
          term(reinterpret_cast<const float*>(groups.blocks) + std::size_t{9} * (member >> 1), member);
    }
    double sum = single_sum;
    for (; k < end; k += stride)
      sum +=
          term(reinterpret_cast<const double*>(groups.blocks + (groups.members[k] >> 1)), groups.members[k]);
    return sum;
  }

  YASPS_HD void operator()(int s, double sum) const {
    if (!chosen.has(first + s / 9)) return;
    const Places places = place(first + s / 9);
    reinterpret_cast<double*>(places.plain)[s % 9] = sum;
    if (places.transposed != nullptr && places.transposed != places.plain)
      reinterpret_cast<double*>(places.transposed)[mirrored(s % 9)] = sum;
  }

  YASPS_HD void operator()(int s, const Mat3& sum) const {
    if (!chosen.has(s)) return;
    constexpr int kAhead = 8;
    prefetch(place(lesser(s + kAhead, count - 1)).transposed);
    const Places places = place(s);
    if (places.transposed != nullptr) *places.transposed = transpose(sum);
    *places.plain = places.plain == places.transposed ? sum + transpose(sum) : sum;
  }
};

// Sums every group, and writes to place(group). On a GPU nine threads share a block, so that their loads are
// coalesced.
template <class Place>
void sum_groups(Device& device, const KeyGroups& groups, PairCode code, NodeChoice choice, Blocks blocks,
                const Place& place) {
  const ChosenGroups chosen{groups.keys(), groups.offsets(), code, choice};
  EntrySum<Place> sum{{groups.members(), groups.member_count() - 1, blocks.blocks, blocks.singles},
                      place,
                      groups.count(),
                      chosen};
  if (!device.is_cuda()) return sum_segments<Mat3>(device, groups.count(), chosen, sum.groups, sum);
  // A launch needs an integer of memory for each entry, so a large sum is cut into several.
  constexpr int kGroupsInALaunch = 1 << 21;
  for (; sum.first < groups.count(); sum.first += kGroupsInALaunch) {
    sum_segments<double>(device, 9 * lesser(groups.count() - sum.first, kGroupsInALaunch),
                         EntryRange{chosen, sum.first}, sum, sum);
  }
}

struct InOrder {
  Mat3* blocks;

  YASPS_HD Places operator()(int s) const { return {blocks + s, nullptr}; }
};

struct InMatrix {
  Mat3* blocks;
  const int* mirror_places;
  const int* places;

  YASPS_HD Places operator()(int s) const { return {blocks + places[s], blocks + mirror_places[s]}; }
};

// Plans the lift of one level, in two stages. First, blocks between the same two nodes are merged. Then the
// merged blocks are grouped by their nodes' leaders. All blocks of such a group lift to the same pairs of
// lower nodes, which are appended to `all`.
void plan_lift(const NodeSpace& space, int level, BlockGather::Lift& lift, Buffer<NodePair>& all) {
  Device& device = all.device();
  const PairCode code{bits_for(space.size())};
  lift.first_node = space.level_start(level);
  const Segment level_nodes{lift.first_node, space.level_start(level + 1)};
  group_pairs(all, 0, level_nodes, space.size(), nullptr, code, lift.merged);
  lift.first_merged = all.count();
  const Key* merged_keys = lift.merged.keys();
  NodePair* merged = all.extend(lift.first_merged + lift.merged.count()) + lift.first_merged;
  for_each(device, lift.merged.count(), [=] YASPS_HD(int i) { merged[i] = code.unpack(merged_keys[i]); });
  group_pairs(all, lift.first_merged, level_nodes, lift.first_node, space.leaders(), code, lift.groups);
  const LevelJacobian jacobian{space.jacobian(), lift.first_node};
  const int groups = lift.groups.count();
  lift.first_output = all.count();
  lift.outputs = 0;
  if (groups == 0) return;
  const Key* keys = lift.groups.keys();
  int* starts = lift.starts.resize(groups + 1);
  for_each(device, groups, [=] YASPS_HD(int g) {
    const NodePair runs = code.unpack(keys[g]);
    starts[g] = jacobian.width(runs.row) * jacobian.width(runs.column);
  });
  lift.outputs = counts_to_offsets(lift.starts);
  NodePair* outputs = all.extend(lift.first_output + lift.outputs) + lift.first_output;
  for_each(device, groups, [=] YASPS_HD(int g) {
    const NodePair runs = code.unpack(keys[g]);
    const int width = jacobian.width(runs.column);
    for (int k = 0; k < starts[g + 1] - starts[g]; ++k) {
      outputs[starts[g] + k] = {jacobian.column(runs.row, k / width),
                                jacobian.column(runs.column, k % width)};
    }
  });
}

// The terms of a lift. Output (i, j) of a group is Σ J_i' B J_j over its members B. Here J_i is the i-th
// block in the Jacobian's row for B's first node, and J_j the j-th in that for its second.
struct LiftTerms {
  LevelJacobian jacobian;
  PairCode code;
  const Key* merged_keys;
  int first_merged;
  const int* members;
  const Mat3* blocks;

  // A member's J_i' B, and the node whose J_j follows that.
  struct Half {
    Mat3 block;
    int column;
  };
  YASPS_HD Half half(int k, int i) const {
    NodePair nodes = code.unpack(merged_keys[members[k] / 2 - first_merged]);
    Mat3 block = blocks[members[k] / 2];
    if (members[k] % 2 == 1) {
      exchange_values(nodes.row, nodes.column);
      block = transpose(block);
    }
    return {jacobian.lifts(nodes.row) ? transpose(jacobian.block(nodes.row, i)) * block : block,
            nodes.column};
  }
};

void run_lift(Device& device, const NodeSpace& space, const BlockGather::Lift& lift, NodeChoice choice,
              Blocks given) {
  const PairCode code{bits_for(space.size())};
  const LevelJacobian jacobian{space.jacobian(), lift.first_node};
  const int groups = lift.groups.count();
  const Key* keys = lift.groups.keys();
  const ChosenGroups chosen{keys, lift.groups.offsets(), code, choice};
  const LiftTerms terms{jacobian,    code, lift.merged.keys(), lift.first_merged, lift.groups.members(),
                        given.blocks};
  const int* starts = lift.starts.data();
  Mat3* outputs = given.blocks + lift.first_output;
  sum_groups(device, lift.merged, code, choice, given, InOrder{given.blocks + lift.first_merged});
  if (!device.is_cuda()) {
    // A row of a group's outputs shares its first products.
    constexpr int kGroupsInATask = 16;
    return device.for_each_chunk(groups, kGroupsInATask, [&](int /*task*/, int begin, int end) {
      for (int g = begin; g < end; ++g) {
        const int width = jacobian.width(code.unpack(keys[g]).column);
        std::fill(outputs + starts[g], outputs + starts[g + 1], Mat3{});
        for (int k = chosen(g).begin; k < chosen(g).end; ++k) {
          for (int i = 0, output = starts[g]; output < starts[g + 1]; ++i) {
            const LiftTerms::Half half = terms.half(k, i);
            for (int j = 0; j < width; ++j) outputs[output++] += half.block * jacobian.block(half.column, j);
          }
        }
      }
    });
  }
  sum_segments<Mat3>(
      device, lift.outputs,
      [=] YASPS_HD(int output) { return chosen(lower_bound_index(starts + 1, 0, groups, output + 1)); },
      [=] YASPS_HD(int output, int begin, int end, int stride) {
        const int g = lower_bound_index(starts + 1, 0, groups, output + 1);
        const int width = jacobian.width(code.unpack(keys[g]).column);
        Mat3 sum;
        for (int k = begin; k < end; k += stride) {
          const LiftTerms::Half half = terms.half(k, (output - starts[g]) / width);
          sum += half.block * jacobian.block(half.column, (output - starts[g]) % width);
        }
        return sum;
      },
      [=] YASPS_HD(int output, const Mat3& sum) { outputs[output] = sum; });
}

}  // namespace

void BlockGather::plan_blocks(const NodeSpace& space) {
  Device& device = pairs_.device();
  while (count_of(lifts_) < space.levels() - 1)
    lifts_.push_back({0, KeyGroups(device), KeyGroups(device), Buffer<int>(device)});
  for (int level = space.levels() - 1; level > 0; --level) plan_lift(space, level, lifts_[level - 1], pairs_);
  blocks_.resize(pairs_.size());
}

void BlockGather::plan_sums(const NodeSpace& space, bool lasting) {
  Device& device = pairs_.device();

  const int size = space.target_nodes();
  const PairCode code{bits_for(size)};
  group_pairs(pairs_, 0, {0, size}, space.size(), nullptr, code, sums_);

  // Now lay out the whole symmetric matrix. The sums are its upper triangle, in order of row and column. If
  // their mirror images are listed before them, a stable sort by row alone leaves every row's columns
  // ascending. The images of diagonal blocks are given a row beyond the last, and are not used.
  const int sums = sums_.count();
  const Key* keys = sums_.keys();
  Key* rows = rows_.resize(2 * sums);
  int* order = order_.resize(2 * sums);
  for_each(device, 2 * sums, [=] YASPS_HD(int i) {
    const NodePair pair = code.unpack(keys[i % sums]);
    rows[i] = i >= sums ? pair.row : (pair.row == pair.column ? size : pair.column);
    order[i] = i;
  });
  device.sort(rows, order, 2 * sums, code.bits);
  int* places = places_.resize(2 * sums);
  int* columns = matrix_.columns.resize(2 * sums);
  int* offsets = matrix_.offsets.resize(size + 1);
  for_each(device, greater(2 * sums, size + 1), [=] YASPS_HD(int i) {
    if (i <= size) offsets[i] = lower_bound_index<Key>(rows, 0, 2 * sums, i);
    if (i >= 2 * sums) return;
    const NodePair pair = code.unpack(keys[order[i] % sums]);
    if (order[i] >= sums || pair.row != pair.column) places[order[i]] = i;
    if (order[i] >= sums && pair.row == pair.column) places[order[i] - sums] = i;
    columns[i] = order[i] >= sums ? pair.column : pair.row;
  });

  // Reading the exact number of blocks makes the host wait, which pays only for a matrix that lasts.
  matrix_.blocks.resize(lasting ? matrix_.offsets.read(size) : 2 * sums);
  if (!lasting) return;
  pairs_ = Buffer<NodePair>(device);
  for (Lift& lift : lifts_) {
    lift.merged.trim();
    lift.groups.trim();
  }
  sums_.trim();
  rows_ = Buffer<Key>(device);
  order_ = Buffer<int>(device);
}

void BlockGather::gather(const NodeSpace& space, NodeChoice choice, int singles) {
  Device& device = pairs_.device();
  const Blocks blocks{blocks_.data(), singles};
  for (int level = space.levels() - 1; level > 0; --level)
    run_lift(device, space, lifts_[level - 1], choice, blocks);
  sum_groups(device, sums_, {bits_for(space.target_nodes())}, choice, blocks,
             InMatrix{matrix_.blocks.data(), places_.data(), places_.data() + sums_.count()});
}

}  // namespace yasps
