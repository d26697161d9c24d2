#include "engine/simulation/bodies/rod_frames.h"

#include <algorithm>

#include "engine/simulation/bodies/rod_sections.h"

namespace yasps {
namespace {

Matrix unit(const Matrix& v) { return v / norm(v); }

Matrix three_of(const Matrix& values, int first) {
  return Matrix::vector({values[first], values[first + 1], values[first + 2]});
}

bool reads_section(const SceneSpec& spec, const EnergyDefinition& energy) {
  std::vector<const Formula*> formulas{&energy.energy};
  if (energy.positive) formulas.push_back(&*energy.positive);
  for (const Bindings* list : {&energy.let, &energy.memory.state, &energy.memory.update, &energy.fields}) {
    for (const auto& binding : *list) formulas.push_back(&binding.second);
  }
  const auto reads = [&](const std::string& name) {
    return (energy.built_in || !spec.defines(name)) &&
           std::ranges::count(energy.parameters, name, &ParameterDefinition::name) == 0 &&
           std::ranges::count(energy.let, name, &Bindings::value_type::first) == 0 &&
           std::ranges::any_of(formulas, [&](const Formula* formula) { return formula->mentions(name); });
  };
  return energy.over == "bends" && (reads("twist") || reads("directors"));
}

// About the rod's own axis.
double gyration_radius(const BodySpec& body) {
  return body.section ? std::hypot(body.section->width, body.thickness) / std::sqrt(12.0)
                      : body.thickness / std::sqrt(8.0);
}

// The frame of an edge that is now between these ends. Round-off would tilt the normal over many steps.
Matrix frame_at(const Matrix& ends, const Matrix& tangent, const Matrix& normal) {
  const Matrix now = unit(row(ends, 1) - row(ends, 0));
  const Matrix carried = transported(normal, tangent, now);
  return stack_rows(std::array{now, unit(carried - Matrix(dot(carried, now)) * now)});
}

// See RodFrames::section. `frames` and `angles` have a row for each edge.
Matrix section_of(const Matrix& x, const Matrix& frames, const Matrix& angles, const Matrix& signs,
                  Expr reference) {
  const std::array tangents{unit(row(x, 1) - row(x, 0)), unit(row(x, 2) - row(x, 1))};
  const Matrix middle = unit(tangents[0] + tangents[1]);
  // Both reference normals go along with their edges, and then to the vertex between them.
  std::array<Matrix, 2> normals;
  for (int k = 0; k < 2; ++k) {
    const Matrix now =
        transported(three_of(frames, 6 * k + 3), Matrix(signs[k]) * three_of(frames, 6 * k), tangents[k]);
    normals[k] = transported(now, tangents[k], middle);
  }
  const Matrix aside = cross(middle, normals[0]);
  // The angle between them is the one that is nearest to that of the last step.
  const Matrix change =
      rotation(-reference) * Matrix::vector({dot(normals[0], normals[1]), dot(aside, normals[1])});
  const Expr twist =
      reference + operation(Op::atan2, {change[1], change[0]}) + signs[1] * angles[1] - signs[0] * angles[0];
  const Matrix directors =
      transpose(rotation(signs[0] * angles[0] + twist / 2)) * stack_rows(std::array{normals[0], aside});
  std::vector<Expr> entries = directors.entries();
  entries.push_back(twist);
  return Matrix::vector(entries);
}

}  // namespace

Matrix transported(const Matrix& v, const Matrix& from, const Matrix& to) {
  return v - Matrix(dot(to, v) / max(1 + dot(from, to), 1e-12)) * (from + to);
}

bool RodFrames::twists(const SceneSpec& spec, const Instance& instance) {
  return spec.dimension == 3 && instance.body->thickness > 0 && !instance.shape->mesh.edges.empty() &&
         std::ranges::any_of(instance.body->energies, [&](const EnergyUse& use) {
           return reads_section(spec, spec.definitions.energies.at(use.type));
         });
}

RodFrames::RodFrames(ModelContext& context, const std::vector<Instance>& instances, const Attribute& position,
                     const Attribute& rest, const History& history)
    : context_(&context), instances_(&instances), history_(&history), firsts_(instances.size()) {
  Mesh& mesh = context.new_mesh("rods");
  add_edges(mesh, position.domain());
  add_bends(mesh, position.domain());
  rest_section_ = &bends_->add_computed(
      "rest section",
      section_of(join(*corners_, rest), join(*bend_edges_, *rest_frames_), Matrix(Shape{2, 1}), *signs_, 0));
  rest_twist_ = &bends_->add_computed("rest twist", rest_section_->stored()[6]);
  context.evaluator().prepare(*rest_twist_);
  add_updates(position);
  context.state().add("rods/angles", *target_);
  context.state().add(kStateName, *frames_);
  context.state().add("rods/past angles", *past_);
  context.state().add("rods/reference twist", *reference_);
}

void RodFrames::add_edges(Mesh& mesh, Domain& points) {
  const int in_world = context_->clocks().in_world();
  rest_normals_ = by_world<Vec3>(*context_, [&](int world, std::vector<Vec3>& normals) {
    for (const Instance& instance : std::span(*instances_).subspan(world * in_world, in_world)) {
      if (twists(context_->spec(), instance))
        std::ranges::copy(rest_normals(context_->worlds()[world].layout->host(), instance),
                          std::back_inserter(normals));
    }
  });
  std::vector<int> slots;
  std::vector<Vec3> frames;
  std::vector<Vec3> places;
  std::vector<double> radii;
  std::vector<double> masses;
  for (int i = 0; i < count_of(*instances_); ++i) {
    const Instance& instance = (*instances_)[i];
    if (i < in_world ? !twists(context_->spec(), instance) : firsts_[i % in_world].edge < 0) continue;
    firsts_[i].edge = count_of(owners_);
    double total = 0;
    for (const auto& [a, b] : instance.shape->mesh.edges) {
      const Vec3 along = instance.points[b] - instance.points[a];
      const std::size_t e = owners_.size() - firsts_[i].edge;
      slots.insert(slots.end(), {instance.slots[a], instance.slots[b]});
      frames.insert(frames.end(), {normalized(along), rest_normals_[owners_.size()]});
      places.push_back(instance.points[a] + along / 2);
      radii.push_back(gyration_radius(*instance.body));
      total += masses.emplace_back(norm(along) * (e < instance.densities.size() ? instance.densities[e] : 1));
      owners_.push_back(i);
    }
    for (double& mass : std::span(masses).subspan(firsts_[i].edge)) mass *= instance.mass / total;
  }
  edges_ = &mesh.add_primitive("edges", count_of(owners_));
  ends_ = &edges_->add_connectivity("ends", points, 2, slots);
  edges_->belong_to(*ends_);
  target_ = &edges_->add_data("twist", kScalar);
  frames_ = &edges_->add_constant("frames", {2, 3}, flat(frames));
  rest_frames_ = &edges_->add_constant("rest frames", {2, 3}, flat(frames));
  past_ = &edges_->add_constant("past", {2, 3});
  places_ = &edges_->add_constant("places", kVector3, flat(places));
  radius_ = &edges_->add_constant("radius", kScalar, radii);
  mass_ = &edges_->add_constant("mass", kScalar, masses);
  angle_ = target_->value() / *radius_;
}

void RodFrames::add_bends(Mesh& mesh, Domain& points) {
  std::map<const BodyShape*, std::vector<RodBend>> by_shape;
  std::vector<int> slots;
  std::vector<int> edges;
  std::vector<double> signs;
  for (std::size_t i = 0; i < firsts_.size(); ++i) {
    if (firsts_[i].edge < 0) continue;
    const Instance& instance = (*instances_)[i];
    const auto [entry, is_new] = by_shape.try_emplace(instance.shape.get());
    if (is_new) entry->second = rod_bends(instance.shape->mesh.edges);
    firsts_[i].bend = count_of(edges) / 2;
    for (const RodBend& bend : entry->second) {
      for (const int corner : bend.corners) slots.push_back(instance.slots[corner]);
      for (const int edge : bend.edges) edges.push_back(firsts_[i].edge + edge);
      signs.insert(signs.end(), bend.signs.begin(), bend.signs.end());
    }
  }
  bends_ = &mesh.add_primitive("bends", count_of(edges) / 2);
  corners_ = &bends_->add_connectivity("corners", points, 3, slots);
  bends_->belong_to(*corners_);
  bend_edges_ = &bends_->add_connectivity("edges", *edges_, 2, edges);
  signs_ = &bends_->add_constant("signs", {2, 1}, signs);
  reference_ = &bends_->add_constant("reference twist", kScalar);
}

Matrix RodFrames::section(const Matrix& x, const Connectivity& bend) const {
  const Matrix angles =
      Matrix::vector({gather(*bend_edges_, angle_, 0)[0], gather(*bend_edges_, angle_, 1)[0]});
  return section_of(x, gather(bend, join(*bend_edges_, *frames_)), gather(bend, angles),
                    gather(bend, *signs_), gather(bend, *reference_)[0]);
}

void RodFrames::add_updates(const Attribute& position) {
  const Matrix ends = join(*ends_, position);
  next_frames_ = &context_->add_update(*frames_, frame_at(ends, row(*frames_, 0), row(*frames_, 1)));
  next_reference_ =
      &context_->add_update(*reference_, section_of(join(*corners_, position), join(*bend_edges_, *frames_),
                                                    Matrix(Shape{2, 1}), *signs_, reference_->value()[0])[6]);
  const Matrix past = *past_;
  const Expr now = target_->value()[0];
  const Expr rate =
      context_->spec().time.is_static()
          ? 0
          : (now - history_->base(*ends_, std::array{past[0], past[1], past[2]})) / history_->step(*ends_);
  context_->add_update(*past_, Matrix::vector({now, past[0], past[1], rate, past[3], past[4]}));
  if (!context_->spec().time.is_static()) add_spin_energy(rate);

  static_assert(sizeof(Quaternion) == 4 * sizeof(double));
  turns_ = &context_->clocks().instances().add_constant("turn of rods", {4, 1});
  const Matrix quaternion = *turns_;
  const Matrix axis = three_of(quaternion, 1);
  const auto turned = [&](const Matrix& v) {
    return v + Matrix(2 / squared_norm(quaternion)) * cross(axis, Matrix(quaternion[0]) * v + cross(axis, v));
  };
  turned_frames_ = &edges_->add_computed("turned frames",
                                         frame_at(ends, turned(row(*frames_, 0)), turned(row(*frames_, 1))));
}

void RodFrames::add_spin_energy(Expr rate) {
  const Expr half_mass = mass_->value()[0] / 2;
  spin_energy_ = &edges_->add_computed("spin energy", half_mass * pow(past_->value()[3], 2));
  std::vector<std::vector<int>> edges_of(instances_->size());
  for (int edge = 0; edge < count_of(owners_); ++edge) edges_of[owners_[edge]].push_back(edge);
  Domain& instances = context_->clocks().instances();
  spin_gain_ = &instances.reduction(
      instances.add_lists("edges of rods", *edges_, edges_of),
      edges_->add_computed("spin gain", half_mass * rate * rate - spin_energy_->value()[0]),
      Attribute::Kind::sum);
  for (const Attribute* attribute : {spin_energy_, spin_gain_}) context_->evaluator().prepare(*attribute);
}

RodFrames::EdgeView RodFrames::view(const Connectivity& edge) const {
  const Expr radius = gather(edge, *radius_)[0];
  const Matrix frame = gather(edge, *frames_);
  const Matrix rest = gather(edge, *rest_frames_);
  return {gather(edge, angle_)[0],
          radius,
          gather(edge, *past_)[0] / radius,
          three_of(frame, 0),
          three_of(frame, 3),
          three_of(rest, 0),
          three_of(rest, 3)};
}

const Attribute& RodFrames::add_inertia(const Attribute* damping) const {
  const Matrix past = *past_;
  const Expr now = target_->value()[0];
  Expr squared;
  if (damping != nullptr) {
    squared = gather(*ends_, *damping)[0] * pow(now - frozen(now), 2);
  } else {
    const Expr step = history_->step(*ends_);
    const Expr predicted = history_->base(*ends_, std::array{past[0], past[1], past[2]}) +
                           step * history_->base(*ends_, std::array{past[3], past[4], past[5]});
    squared = pow((now - predicted) / step, 2);
  }
  return edges_->add_computed("inertia", mass_->value()[0] / 2 * squared);
}

const Attribute& RodFrames::add_mass_norm() const {
  const Expr now = target_->value()[0];
  return edges_->add_computed("mass norm", mass_->value()[0] / 2 * pow(now - frozen(now), 2));
}

std::string RodFrames::describe(int edge) const {
  return text("edge ", edge - firsts_[owners_[edge]].edge, " of '", (*instances_)[owners_[edge]].spec->name,
              "'");
}

void RodFrames::seat(const std::vector<Vec3>& positions) {
  std::vector<Vec3> frames;
  for (const Instance& instance : *instances_) {
    if (first_edge(instance) < 0) continue;
    const std::vector<Edge>& edges = instance.shape->mesh.edges;
    std::vector<Vec3> points;
    for (const int slot : instance.slots) points.push_back(positions[slot]);
    const auto at_rest = std::span(rest_normals_).subspan(first_edge(instance), edges.size());
    const std::vector<Vec3> normals = std::ranges::equal(flat(points), flat(instance.points))
                                          ? std::vector(at_rest.begin(), at_rest.end())
                                          : relaxed_normals(instance, at_rest, points);
    for (std::size_t e = 0; e < edges.size(); ++e)
      frames.insert(frames.end(), {normalized(points[edges[e][1]] - points[edges[e][0]]), normals[e]});
  }
  frames_->set(flat(frames));
  target_->set(std::vector<double>(target_->size()));
  past_->set(std::vector<double>(past_->size()));
  for (const Attribute* twist : {rest_twist_, next_reference_})
    context_->assign_together({&reference_, 1}, {&twist, 1}, nullptr);
}

void RodFrames::start(const std::vector<Vec3>& positions) {
  seat(positions);
  if (context_->spec().time.is_static()) return;
  std::vector<double> past;
  for (const Instance& instance : *instances_) {
    if (first_edge(instance) < 0) continue;
    for (const auto& [a, b] : instance.shape->mesh.edges) {
      const Vec3 tangent = normalized(positions[instance.slots[b]] - positions[instance.slots[a]]);
      const double spin = instance.is_free() ? dot(instance.spec->angular_velocity, tangent) : 0;
      past.insert(past.end(), 3, 0);
      past.insert(past.end(), 3, spin * gyration_radius(*instance.body));
    }
  }
  past_->set(past);
}

void RodFrames::catch_up(const std::uint8_t* chosen) {
  context_->assign_together(std::array{frames_, reference_}, std::array{next_frames_, next_reference_},
                            chosen);
}

void RodFrames::follow(const Quaternion* turns, const std::uint8_t* chosen) {
  context_->device().copy(turns_->overwrite(), turns, turns_->size() * sizeof(double));
  context_->assign_together({&frames_, 1}, {&turned_frames_, 1}, chosen);
  context_->assign_together({&reference_, 1}, {&next_reference_, 1}, chosen);
}

}  // namespace yasps
