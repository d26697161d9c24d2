// Lays out the output of the derivative kernels, launches them, and sums their gradients by node.

#include "engine/minimizer/term_set.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "engine/base/error.h"
#include "engine/device/parallel.h"
#include "engine/minimizer/block_tiles.h"
#include "engine/minimizer/node_kernels.h"

namespace yasps {
namespace {

// A merged kernel needs no Jacobian, so its tiles are passed in the Jacobian's arguments. runtime/merge.h has
// these numbers too.
constexpr int kTiles = 6;
constexpr int kTileCount = 7;
static_assert(kTiles == kJacobianOffsets && kTileCount == kJacobianBlocks);

// Writes the two nodes of each Hessian block of each instance. One loop takes up to kCapacity of a term's
// pairs of ports.
struct PairNodes {
  static constexpr int kCapacity = 64;
  int count;
  int ports;
  int pairs;
  int listed;
  const int* port_nodes;
  NodePair* result;
  std::uint8_t listed_ports[kCapacity][2];

  YASPS_HD void operator()(int i) const {
    const int* nodes = port_nodes + i * ports;
    for (int k = 0; k < listed; ++k)
      result[i * pairs + k] = {nodes[listed_ports[k][0]], nodes[listed_ports[k][1]]};
  }
};

void list_pairs(const TermSet::Term& term, const int* port_nodes, NodePair* result,
                std::vector<PairNodes>& loops) {
  const int pairs = count_of(term.derivatives->pairs);
  for (int first = 0; first < pairs; first += PairNodes::kCapacity) {
    PairNodes loop{term.count(),
                   count_of(term.derivatives->ports),
                   pairs,
                   lesser(pairs - first, PairNodes::kCapacity),
                   port_nodes,
                   result + first,
                   {}};
    for (int k = 0; k < loop.listed; ++k)
      std::tie(loop.listed_ports[k][0], loop.listed_ports[k][1]) = term.derivatives->pairs[first + k];
    loops.push_back(loop);
  }
}

// A fused kernel lifts its own blocks through the Jacobian. This appends the pairs of nodes that it writes to
// `all`, and gives `offsets` the place at which those of each original pair begin.
void expand_fused(const Buffer<NodePair>& fused, BlockRows jacobian, Buffer<int>& offsets,
                  Buffer<NodePair>& all) {
  const NodePair* pairs = fused.data();
  int* starts = offsets.resize(fused.size() + 1);
  for_each(all.device(), fused.count(), [=] YASPS_HD(int i) {
    starts[i] = pairs[i].row < 0 || pairs[i].column < 0
                    ? 0
                    : jacobian.width(pairs[i].row) * jacobian.width(pairs[i].column);
  });
  const std::size_t first = all.size();
  NodePair* lifted = all.extend(first + counts_to_offsets(offsets)) + first;
  for_each(all.device(), fused.count(), [=] YASPS_HD(int i) {
    for (int k = 0; k < starts[i + 1] - starts[i]; ++k) {
      const int width = jacobian.width(pairs[i].column);
      lifted[starts[i] + k] = {jacobian.columns[jacobian.offsets[pairs[i].row] + k / width],
                               jacobian.columns[jacobian.offsets[pairs[i].column] + k % width]};
    }
  });
}

void drop_ports(Buffer<int>& ports, NodeChoice kept) {
  int* nodes = ports.data();
  for_each(ports.device(), ports.count(), [=] YASPS_HD(int i) {
    if (nodes[i] >= 0 && !kept.has(nodes[i])) nodes[i] = kNoNode;
  });
}

// Reserves `each` entries for every instance: advances `total`, and returns its old value. The limit leaves
// two bits of an index free for flags; see merge_tiles.
int reserve(int& total, int instances, std::size_t each) {
  const std::size_t next = total + instances * each;
  if (next > std::numeric_limits<int>::max() / 4)
    throw std::runtime_error("the Hessian has more than 2^29 blocks");
  return std::exchange(total, static_cast<int>(next));
}

}  // namespace

TermSet::TermSet(Device& device, bool lasting)
    : lasting_(lasting),
      port_nodes_(device),
      port_gradients_(device),
      ports_by_node_(device),
      fused_pairs_(device),
      fused_starts_(device),
      merged_places_(device),
      hessian_(device) {}

void TermSet::add(const Term& term) {
  // Energies come before curvature terms, so that the ports which have gradients are one range. Among the
  // energies, those that may write floats come first, as BlockGather::gather needs.
  const auto rank = [](const Term& each) { return each.piece != nullptr ? 2 : (each.has_single() ? 0 : 1); };
  terms_.insert(std::ranges::upper_bound(terms_, rank(term), {}, rank), term);
  planned_ = -1;
}

void TermSet::clear() {
  terms_.clear();
  planned_ = -1;
}

void TermSet::write_pairs(const NodeSpace& space, int most_pairs, NodeChoice kept) {
  Device& device = port_nodes_.device();
  NodePair* all = hessian_.pairs().resize(most_pairs);
  std::vector<NodeSpace::PortNodes> ports;
  for (const Term& term : terms_)
    ports.push_back(
        {&term.derivatives->ports, term.derivatives->kernel.domain, port_nodes_.data() + term.first_port});
  space.write_nodes(ports);
  if (!kept.has_all()) drop_ports(port_nodes_, kept);
  std::vector<PairNodes> loops;
  int pairs = 0;
  for (Term& term : terms_) {
    const DerivativeKernel& derivatives = *term.derivatives;
    if (!derivatives.fused) term.first_pair = pairs;
    NodePair* own = (derivatives.fused ? fused_pairs_.data() : all) + term.first_pair;
    list_pairs(term, port_nodes_.data() + term.first_port, own, loops);
    const int each = count_of(derivatives.pairs);
    if (derivatives.merged) {
      run_loops(device, std::exchange(loops, {}));
      term.tiles = list_tiles(term.domain(), worlds_);
      pairs += merge_tiles(device, term.tiles, own, each, merged_places_.data() + term.first_place);
    } else if (!derivatives.fused) {
      pairs += term.count() * each;
    }
  }
  run_loops(device, loops);
  hessian_.pairs().extend(first_fused_block_ = pairs);
  if (fused_pairs_.size() > 0) expand_fused(fused_pairs_, space.jacobian(), fused_starts_, hessian_.pairs());
}

bool TermSet::plan_blocks(const NodeSpace& space, bool outdated, NodeChoice kept) {
  Stamp stamp = 0;
  for (const Term& term : terms_) {
    stamp = std::max(stamp, term.derivatives->kernel.domain->stamp());
    for (const Port& port : term.derivatives->ports) stamp = std::max(stamp, route_stamp(port));
  }
  if (stamp <= planned_ && !outdated) return false;

  int ports = 0;
  int energy_ports = 0;
  int pairs = 0;
  int fused_pairs = 0;
  int places = 0;
  for (Term& term : terms_) {
    const std::size_t each = term.derivatives->pairs.size();
    term.planned_count = term.count();
    term.first_port = reserve(ports, term.count(), term.derivatives->ports.size());
    term.first_pair = reserve(term.derivatives->fused ? fused_pairs : pairs, term.count(), each);
    term.first_place = reserve(places, term.count(), term.derivatives->merged ? each : 0);
    term.steady_since = -1;
    if (term.piece == nullptr) energy_ports = ports;
  }
  port_nodes_.resize(ports);
  port_gradients_.resize(energy_ports);
  fused_pairs_.resize(fused_pairs);
  merged_places_.resize(places);
  write_pairs(space, pairs, kept);
  hessian_.plan_blocks(space);
  planned_ = stamp;
  new_blocks_ = true;
  return true;
}

void TermSet::plan_sums(const NodeSpace& space) {
  Device& device = port_nodes_.device();
  group_by_node(device, port_nodes_.data(), {0, port_gradients_.count()}, space.size(), ports_by_node_);
  if (lasting_) {
    ports_by_node_.trim();
    port_nodes_ = Buffer<int>(device);
  }
  hessian_.plan_sums(space, lasting_);
}

void TermSet::launch(Evaluator& evaluator, const NodeSpace& space, int level, const Vec3* gradient,
                     bool project, const TileMasks& masks, bool single) {
  std::vector<Jit::Launch> launches;
  if (level == 0) singles_ = 0;
  for (Term& term : terms_) {
    if ((term.piece == nullptr ? 0 : term.piece->level) != level) continue;
    std::vector<Word> arguments(kKernelArguments);
    if (project) std::memcpy(&arguments[kMode], &term.mode, sizeof(Word));
    if (term.piece == nullptr) {
      arguments[kGradient] = as_word(port_gradients_.data() + term.first_port);
    } else {
      arguments[kWeights] = as_word(gradient + term.piece->first_node);
    }
    arguments[kHessian] =
        as_word(hessian_.blocks() + (term.derivatives->fused ? first_fused_block_ : term.first_pair));
    const bool is_single = single && term.has_single();
    if (is_single && evaluator.device().is_cuda()) {
      arguments[kHessian] =
          as_word(reinterpret_cast<float*>(hessian_.blocks()) + std::size_t{9} * term.first_pair);
      singles_ = term.first_pair + term.count() * count_of(term.derivatives->pairs);
    }
    if (term.derivatives->fused) {
      arguments[kPairNodes] = as_word(fused_pairs_.data() + term.first_pair);
      arguments[kPairStarts] = as_word(fused_starts_.data() + term.first_pair);
      arguments[kJacobianOffsets] = as_word(space.jacobian().offsets);
      arguments[kJacobianBlocks] = as_word(space.jacobian().blocks);
    }
    if (term.derivatives->merged) {
      arguments[kPairStarts] = as_word(merged_places_.data() + term.first_place);
      arguments[kTiles] = as_word(term.tiles.data());
      arguments[kTileCount] = term.tiles.size() - 1;
    }
    launches.push_back(evaluator.bind(is_single ? term.derivatives->single : term.derivatives->kernel,
                                      arguments, masks.of(term.domain())));
    if (const GeneratedKernel& steady = term.derivatives->steady_hessian; steady.code != nullptr) {
      const Stamp stamp = evaluator.stamp(steady);
      if (stamp <= term.steady_since && project == term.steady_projected) continue;
      launches.push_back(evaluator.bind(steady, arguments));
      term.steady_since = stamp;
      term.steady_projected = project;
    }
    new_blocks_ = new_blocks_ || (term.count() > 0 && !term.derivatives->pairs.empty());
  }
  evaluator.jit().launch_together(std::move(launches));
}

void TermSet::launch_gradients(Evaluator& evaluator, const TileMasks& masks) {
  std::vector<Jit::Launch> launches;
  for (const Term& term : terms_) {
    if (term.piece != nullptr) continue;
    std::vector<Word> arguments(kKernelArguments);
    arguments[kGradient] = as_word(port_gradients_.data() + term.first_port);
    const GeneratedKernel& alone = term.derivatives->gradient_alone;
    launches.push_back(evaluator.bind(alone.code != nullptr ? alone : term.derivatives->kernel, arguments,
                                      masks.of(term.domain())));
  }
  evaluator.jit().launch_together(std::move(launches));
}

void TermSet::gather_hessian(const NodeSpace& space, bool new_jacobian, NodeChoice choice) {
  if (!new_blocks_ && !new_jacobian) return;
  hessian_.gather(space, choice, singles_);
  new_blocks_ = !choice.has_all();
}

void TermSet::add_gradient(Vec3* gradient, NodeChoice choice) const {
  const Key* nodes = ports_by_node_.keys();
  const int* offsets = ports_by_node_.offsets();
  const int* members = ports_by_node_.members();
  const Vec3* parts = port_gradients_.data();
  sum_segments<Vec3>(
      port_gradients_.device(), ports_by_node_.count(),
      [=] YASPS_HD(int s) {
        return choice.has(static_cast<int>(nodes[s])) ? Offsets{offsets}(s) : Segment{};
      },
      [=] YASPS_HD(int /*s*/, int begin, int end, int stride) {
        Vec3 sum;
        for (int k = begin; k < end; k += stride) sum += parts[members[k]];
        return sum;
      },
      [=] YASPS_HD(int s, Vec3 sum) { gradient[nodes[s]] += sum; });
}

int TermSet::first_faulty_block(const Term& term, const ChosenInstances& instances) {
  Device& device = port_nodes_.device();
  const int pairs = count_of(term.derivatives->pairs);
  if (term.derivatives->fused) {
    return first_fault(device, instances, hessian_.blocks() + first_fused_block_, pairs,
                       fused_starts_.data() + term.first_pair);
  }
  const Mat3* blocks = hessian_.blocks() + term.first_pair;
  return term.derivatives->merged
             ? find_merged_fault(instances, blocks, merged_places_.data() + term.first_place, pairs)
             : first_fault(device, instances, blocks, pairs);
}

std::optional<TermSet::Fault> TermSet::find_fault(const NodeSpace& space, ChosenInstances choice) {
  Device& device = port_nodes_.device();
  Buffer<int> nodes(device);
  for (const Term& term : terms_) {
    choice.count = term.planned_count;
    choice.ports = count_of(term.derivatives->ports);
    // The nodes of fixed primitives were freed after planning, so they are looked up again. For dynamic ones
    // the planned nodes are used, since those primitives may have changed since.
    if (lasting_) {
      nodes.resize(static_cast<std::size_t>(term.count()) * choice.ports);
      space.write_nodes({{&term.derivatives->ports, &term.domain(), nodes.data()}});
    }
    choice.nodes = lasting_ ? nodes.data() : port_nodes_.data() + term.first_port;
    int instance = choice.count;
    if (term.piece == nullptr)
      instance = first_fault(device, choice, port_gradients_.data() + term.first_port, choice.ports);
    if (instance == choice.count && !term.derivatives->pairs.empty() && !(singles_ > 0 && term.has_single()))
      instance = first_faulty_block(term, choice);
    if (instance < choice.count) return Fault{term.attribute, instance};
  }
  return std::nullopt;
}

}  // namespace yasps
