#include "engine/simulation/constraints/attachment_set.h"

#include <algorithm>

#include "engine/symbolic/derivatives.h"
#include "engine/symbolic/traversal.h"

namespace yasps {

AttachmentSet::AttachmentSet(ModelContext& context, const BodyModel& bodies, const LinkDefinition& definition,
                             std::span<const int> places, std::string state_name)
    : LinkSet(context, definition, std::move(state_name)), bodies_(&bodies) {
  for (int world = 0; world < context.world_count(); ++world) {
    context.in_world(world, [&] {
      for (const int place : places)
        add_rows(context.worlds()[world].layout->attachments()[place], world, count_of(places));
    });
  }
  primitive_ = &context.new_mesh("attachments").add_primitive(definition.name, count_of(rows_));
  std::vector<int> slots;
  for (const Row& row : rows_) slots.push_back(row.vertex.slot);
  const Connectivity& vertex = primitive_->add_connectivity("vertex", bodies.points(), 1, slots);
  const Matrix x = gather(vertex, bodies.position());
  std::vector<int> free_sides;
  for (const Row& row : rows_) free_sides.push_back(parts_of(row).first);
  primitive_->belong_to(
      primitive_->add_connectivity("free side", context.clocks().instances(), 1, free_sides));
  const Matrix any_x = primitive_->add_constant("any x", x.shape());  // a variable to differentiate by

  Scope names(&context.scope(definition.built_in));
  names.define("x", any_x);
  names.define_lazily("nearest", [this] { return add_blend("nearest", &AttachedVertex::nearest).second; });
  names.define_lazily("carried", [this] {
    const auto [corners, sum] = add_blend("carried", &AttachedVertex::carried);
    if (!context_->spec().worlds &&
        std::ranges::all_of(rows_, [](const Row& row) { return row.vertex.height == 0; }))
      return sum;
    const Expr height = add_number("height", [this](int r) { return rows_[r].vertex.height; });
    const Matrix normal = context_->call("area_vector", {corners});
    return sum + normal.map([&](Expr e) { return select(height, height * e / norm(normal), 0); });
  });
  names.define("slack", add_number("slack", [&](int r) { return rows_[r].vertex.slack; }));
  names.define("rest_distance", add_number("rest distance", [&](int r) { return rows_[r].vertex.distance; }));
  names.define("clearance", add_number("clearance", [&](int r) { return rows_[r].clearance; }));
  const Matrix values = Matrix::vector(evaluate(definition.hold, names).entries());
  const auto at_x = [&](const Matrix& formula) {
    return Matrix::vector(substitute(formula.entries(), any_x.entries(), x.entries()));
  };
  const Expr mass = add_number("mass", [&](int r) { return rows_[r].mass; });
  const Expr size = add_number("size", [&](int r) { return rows_[r].size; });
  const Tie hold = holding([&](int r) -> const LinkSpec& { return *rows_[r].spec; }, mass, size).first;
  std::vector<TiedParts> parts;
  for (const Row& row : rows_) parts.push_back(parts_of(row));
  tie(at_x(values), std::vector(values.size(), hold), parts, "attachments");
  const Expr energy = ties_->energy(values);
  std::vector<Expr> wrench = at_x(-jacobian({&energy, 1}, any_x.entries())).entries();
  wrench.resize(6);
  // The rows of one attachment are summed, under its first.
  std::vector<ImpulseLedger::Label> labels;
  for (int r = 0; r < count_of(rows_); ++r)
    labels.push_back({static_cast<Key>(rows_[r].first), parts[r].first, r});
  report_forces(bodies.history(), Matrix::vector(wrench), labels);
}

void AttachmentSet::add_rows(const AttachmentSpec& spec, int world, int in_world) {
  const std::vector<AttachedVertex> vertices = find_attached_vertices(*context_, *bodies_, spec, world);
  const ContactSpec& contact = context_->spec().contact;
  const std::array sides{bodies_->named(spec.first, world), bodies_->named(spec.second, world)};
  double mass = kInfinity;
  const double distance = std::min(sides[0][0].contact_distance, sides[1][0].contact_distance);
  double size = distance;
  for (const std::span<const Instance> side : sides) {
    double total = 0;
    for (const Instance& instance : side) total += instance.is_free() ? instance.mass : 0;
    if (total == 0) continue;
    mass = std::min(mass, total);
    size = std::max(size, max_abs(bounds_of(side[0].points).size()));
  }
  if (mass == kInfinity)
    throw InputError(spec.where, "neither side of attachment '", spec.name, "' is free to move");
  const double clearance = spec.collide != false && contact.enabled
                               ? distance + (sides[0][0].body->thickness + sides[1][0].body->thickness) / 2
                               : 0;
  const int first = count_of(rows_);
  std::vector<Vec3> points;
  for (const AttachedVertex& vertex : vertices) {
    rows_.push_back({&spec, vertex, mass / count_of(vertices), size, clearance, first});
    points.push_back(vertex.rest);
  }
  add_sites(spec, in_world, std::move(points));
}

TiedParts AttachmentSet::parts_of(const Row& row) const {
  const int own = bodies_->instance_of()[row.vertex.slot];
  const int other = bodies_->instance_of()[row.vertex.nearest.slots[0]];
  return bodies_->instances()[own].is_free() ? TiedParts{own, other} : TiedParts{other, own};
}

std::pair<Matrix, Matrix> AttachmentSet::add_blend(const std::string& name, Blend AttachedVertex::*member) {
  std::vector<int> slots;
  std::vector<double> weights;
  for (const Row& row : rows_) {
    std::ranges::copy((row.vertex.*member).slots, std::back_inserter(slots));
    std::ranges::copy((row.vertex.*member).weights, std::back_inserter(weights));
  }
  const Matrix corners =
      join(primitive_->add_connectivity(name, bodies_->points(), 4, slots), bodies_->position());
  return {corners, transpose(corners) * primitive_->add_constant(name + " weights", {4, 1}, weights)};
}

std::string AttachmentSet::describe(int instance, int /*tie*/) const {
  return text("attachment '", rows_[instance].spec->name, "' at ",
              bodies_->describe_point(rows_[instance].vertex.slot));
}

void AttachmentSet::report(Segment worlds, std::span<Frame> frames) const {
  const std::vector<Wrench> forces = read_forces(worlds);
  const std::vector<Ties::Reading> readings = ties_->read(worlds);
  for (int r = 0; r < count_of(forces); ++r) {
    Frame& frame = frames[r / ties_->first_of(1)];
    double& energy = frame.energies["attachments"];
    PinState& state = frame.attachments[rows_[r].spec->name];
    double squared_error = 0;
    for (int k = 0; k < ties_->width(); ++k) {
      const Ties::Reading& reading = readings[r * ties_->width() + k];
      squared_error += reading.value * reading.value;
      energy += reading.elastic_energy;
    }
    state.residual = std::max(state.residual, std::sqrt(squared_error));
    state.force += forces[r].force;
  }
}

}  // namespace yasps
