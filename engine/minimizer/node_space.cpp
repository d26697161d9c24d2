// Discovers the attributes that lie between the energies and the targets, numbers their nodes level by level,
// and keeps their Jacobian up to date.

#include "engine/minimizer/node_space.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/minimizer/node_kernels.h"
#include "engine/minimizer/part_runs.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

int node_count(const NodeSpace::Piece& piece) { return piece.domain->count() * blocks_in(*piece.attribute); }

}  // namespace

Stamp route_stamp(const Port& port) {
  Stamp latest = 0;
  for (const Hop& hop : port.route)
    latest = std::max({latest, hop.connectivity->stamp(), hop.connectivity->to().stamp()});
  return latest;
}

NodeSpace::NodeSpace(Evaluator& evaluator, std::vector<Attribute*> targets)
    : evaluator_(&evaluator),
      targets_(std::move(targets)),
      jacobian_(evaluator.device()),
      leaders_(evaluator.device()),
      entry_rows_(evaluator.device()) {
  for (const Attribute* target : targets_) {
    if (target->kind() != Attribute::Kind::data) {
      throw ModelError("'", target->path(), "' cannot be a target: only data attributes can");
    }
    if (!varies_.emplace(target, true).second) throw ModelError("'", target->path(), "' is a target twice");
    tables_.emplace(target, Table{Buffer<int>(evaluator.device())});
  }
}

bool NodeSpace::varies(const Attribute& attribute) const {
  if (const auto known = varies_.find(&attribute); known != varies_.end()) return known->second;
  bool result = attribute.source() != nullptr && varies(*attribute.source());
  for (const Attribute::Piece& piece : attribute.pieces()) {
    for (const Expr node : post_order(piece.formula.entries(), [](Expr e) { return e.op() == Op::frozen; })) {
      result = result || (node.op() == Op::input && varies(*evaluator_->scene().reference(node).attribute));
    }
  }
  return varies_[&attribute] = result;
}

NodeSpace::Placement NodeSpace::placement(const Attribute& target) const {
  if (!placements_.contains(&target)) throw ModelError("'", target.path(), "' is not a target");
  return placements_.at(&target);
}

void NodeSpace::include(const std::vector<Port>& ports) {
  for (const Port& port : ports) include(*port.attribute);
}

const NodeSpace::Table& NodeSpace::include(const Attribute& attribute) {
  if (const auto known = tables_.find(&attribute); known != tables_.end()) return known->second;
  Table table{Buffer<int>(evaluator_->device())};
  if (attribute.source() != nullptr)
    table.top_level = add_piece({&attribute, &attribute.domain(), {}, {}, {}}, nullptr);
  for (const Attribute::Piece& formula : attribute.pieces()) {
    table.top_level =
        std::max(table.top_level, add_piece({&attribute, formula.domain, {}, {}, {}}, &formula));
  }
  numbered_ = -1;
  return tables_.emplace(&attribute, std::move(table)).first->second;
}

// Adds a sum over lists if `formula` is null, and otherwise a plain view or a computed piece. Returns the
// highest level among its nodes.
int NodeSpace::add_piece(Piece piece, const Attribute::Piece* formula) {
  const auto view = formula == nullptr ? std::nullopt : plain_view(evaluator_->scene(), formula->formula);
  int top_level = 0;
  if (formula == nullptr) {
    piece.level = top_level = include(*piece.attribute->source()).top_level + 1;
  } else if (view && varies(*view->attribute)) {
    piece.shown = Port{view->attribute, view->route, 0};
    top_level = include(*view->attribute).top_level;
  } else {
    const Varies test = [this](const Attribute& attribute) { return varies(attribute); };
    const std::string label = piece.domain->path_of(piece.attribute->name());
    piece.jacobian = jacobian_kernel(evaluator_->jit(), *formula, label, test);
    piece.curvature = curvature_kernel(evaluator_->jit(), *formula, label, test);
    evaluator_->prepare(piece.jacobian.kernel);
    evaluator_->prepare(piece.curvature.kernel);
    for (const Port& port : piece.jacobian.ports)
      top_level = std::max(top_level, include(*port.attribute).top_level + 1);
    piece.level = top_level;
  }
  pieces_.push_back(std::move(piece));
  return top_level;
}

Stamp NodeSpace::structure_stamp() const {
  Stamp latest = 0;
  for (const Attribute* target : targets_) latest = std::max(latest, target->domain().stamp());
  for (const Piece& piece : pieces_) {
    latest = std::max({latest, piece.domain->stamp(), piece.shown ? route_stamp(*piece.shown) : 0});
    if (piece.attribute->over() != nullptr) latest = std::max(latest, piece.attribute->over()->stamp());
    for (const Port& port : piece.jacobian.ports) latest = std::max(latest, route_stamp(port));
  }
  return latest;
}

// The targets of one primitive are interleaved, so that an instance's DOFs form one diagonal block.
int NodeSpace::number_targets() {
  placements_.clear();
  row_groups_.clear();
  int next = 0;
  for (const Attribute* leader : targets_) {
    if (placements_.contains(leader)) continue;
    std::vector<const Attribute*> together;
    std::ranges::copy_if(targets_, std::back_inserter(together),
                         [&](const Attribute* t) { return &t->domain() == &leader->domain(); });
    int stride = 0;
    for (const Attribute* target : together) stride += blocks_in(*target);
    int first = next;
    for (const Attribute* target : together) {
      placements_[target] = {first, stride};
      first += blocks_in(*target);
    }
    row_groups_.push_back({leader->domain().count(), stride});
    next += leader->domain().count() * stride;
  }
  return next;
}

void NodeSpace::number_pieces(int next_node) {
  level_starts_ = {0, next_node};
  entries_ = next_node;
  for (int level = 1; std::ranges::any_of(pieces_, [&](const Piece& piece) { return piece.level >= level; });
       ++level) {
    for (Piece& piece : pieces_) {
      if (piece.level != level) continue;
      piece.first_node = next_node;
      piece.first_entry = entries_;
      piece.computed = -1;
      next_node += node_count(piece);
      const Connectivity* lists = piece.attribute->over();
      entries_ += lists != nullptr ? lists->index_count() * blocks_in(*piece.attribute)
                                   : node_count(piece) * count_of(piece.jacobian.ports);
    }
    level_starts_.push_back(next_node);
  }
}

void NodeSpace::fill_tables() {
  Device& device = evaluator_->device();
  std::map<const Attribute*, int*> next;
  for (auto& [attribute, table] : tables_) {
    next[attribute] =
        table.nodes.resize(static_cast<std::size_t>(attribute->domain().count()) * blocks_in(*attribute));
  }
  for (const auto& [target, place] : placements_) {
    write_sequence(device, target->domain().count(), blocks_in(*target), place.first, place.stride,
                   next[target]);
  }
  for (const Piece& piece : pieces_) {
    const int blocks = blocks_in(*piece.attribute);
    int*& nodes = next[piece.attribute];
    if (piece.shown) {
      std::vector<Port> ports(blocks, *piece.shown);
      for (int b = 0; b < blocks; ++b) ports[b].block = b;
      write_nodes({{&ports, piece.domain, nodes}});
    } else if (piece.level > 0) {
      write_sequence(device, piece.domain->count(), blocks, piece.first_node, blocks, nodes);
    } else {
      device.fill(nodes, kNoNode, node_count(piece) * sizeof(int));
    }
    nodes += node_count(piece);
  }
}

void NodeSpace::build_jacobian_pattern() {
  Device& device = evaluator_->device();
  const JacobianRows rows{jacobian_.offsets.resize(size() + 1), jacobian_.columns.resize(entries_),
                          jacobian_.blocks.resize(entries_)};
  write_identity_rows(device, target_nodes(), rows);
  for (const Piece& piece : pieces_) {
    if (piece.level == 0) continue;
    const int blocks = blocks_in(*piece.attribute);
    if (const Connectivity* lists = piece.attribute->over()) {
      write_list_rows(*lists, nodes_of(*piece.attribute->source()), blocks,
                      piece.attribute->kind() == Attribute::Kind::mean, piece.first_node, piece.first_entry,
                      rows);
      continue;
    }
    const int ports = count_of(piece.jacobian.ports);
    write_sequence(device, node_count(piece), 1, piece.first_entry, ports, rows.offsets + piece.first_node);
    std::vector<Port> columns;
    for (int b = 0; b < blocks; ++b) std::ranges::copy(piece.jacobian.ports, std::back_inserter(columns));
    write_nodes({{&columns, piece.domain, rows.columns + piece.first_entry}});
  }
  device.copy(rows.offsets + size(), &entries_, sizeof(int));
  // Runs must not cross from one primitive into the next. Two such nodes may be neighbours in a lone world
  // but never in a batch, so the order of the sums would differ.
  std::vector<int> bounds{0, size()};
  for (const Piece& piece : pieces_) {
    if (piece.level == 0) continue;
    int first = piece.first_node;
    for (const int count : sections_of(*piece.domain))
      bounds.push_back(std::exchange(first, first + count * blocks_in(*piece.attribute)));
  }
  std::ranges::sort(bounds);
  find_leaders(jacobian_.rows(), size(), bounds, leaders_, entry_rows_.resize(entries_));
  compose_lists(bounds);

  entries_by_column_.clear();
  for (int level = 1; level < levels(); ++level) {
    const Segment entries{jacobian_.offsets.read(level_start(level)),
                          jacobian_.offsets.read(level_start(level + 1))};
    group_by_node(device, rows.columns, entries, size(), entries_by_column_.emplace_back(device));
  }
}

// See ComposedJacobian. It is planned on the host, which is too slow to repeat, so it is used only if no
// piece is dynamic.
void NodeSpace::compose_lists(const std::vector<int>& bounds) {
  composed_.reset();
  std::vector<Segment> rows;
  for (const Piece& piece : pieces_) {
    if (piece.domain->is_dynamic()) return;
    const Attribute* source = piece.attribute->source();
    if (source != nullptr && source->kind() == Attribute::Kind::computed && tables_.at(source).top_level > 0)
      rows.push_back({piece.first_node, piece.first_node + node_count(piece)});
  }
  if (rows.empty()) return;
  composed_.emplace(device()).plan(jacobian_, rows);
  Buffer<int> entry_rows(device(), composed_->rows().capacity);
  find_leaders(composed_->rows(), size(), bounds, leaders_, entry_rows.data());
  composed_->update(jacobian_);
}

bool NodeSpace::update_structure() {
  const Stamp stamp = structure_stamp();
  if (stamp <= numbered_) return false;
  number_pieces(number_targets());
  fill_tables();
  build_jacobian_pattern();
  numbered_ = stamp;
  return true;
}

bool NodeSpace::update_jacobian(const TileMasks& awake) {
  bool changed = false;
  for (Piece& piece : pieces_) {
    if (piece.jacobian.ports.empty()) continue;
    const Stamp stamp = evaluator_->stamp(piece.jacobian.kernel);
    if (stamp <= piece.computed) continue;
    // Sleeping parts can be masked out only if the Jacobian depends on the targets. A constant one would not
    // be computed again when such a part wakes.
    const bool varies = piece.computed >= 0 && piece.curvature.kernel.code != nullptr;
    const std::uint8_t* mask = varies ? awake.of(*piece.domain) : nullptr;
    evaluator_->launch(piece.jacobian.kernel, {as_word(jacobian_.blocks.data() + piece.first_entry)}, mask);
    // After a masked launch it does not count as computed, since a part that was left out may wake before
    // anything moves again.
    if (mask == nullptr) piece.computed = stamp;
    changed = true;
  }
  if (changed && composed_) composed_->update(jacobian_);
  return changed;
}

void NodeSpace::write_nodes(const std::vector<PortNodes>& lists) const {
  std::vector<PortLookup> lookups;
  for (const auto& [ports, domain, nodes] : lists) {
    for (int k = 0; k < count_of(*ports) && domain->count() > 0; ++k) {
      const Port& port = (*ports)[k];
      lookups.push_back({&port, nodes_of(*port.attribute), domain->count(), nodes + k, count_of(*ports)});
    }
  }
  look_up_ports(device(), lookups);
}

void NodeSpace::pull_back(int level, Vec3* gradient) const {
  add_transposed_product(evaluator_->device(), entries_by_column_[level - 1], jacobian_.blocks.data(),
                         entry_rows_.data(), gradient);
}

}  // namespace yasps
