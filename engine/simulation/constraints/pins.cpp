#include "engine/simulation/constraints/pins.h"

#include <algorithm>
#include <numeric>

#include "engine/simulation/bodies/script.h"
#include "engine/simulation/context/tuning.h"

namespace yasps {

Pins::Pins(ModelContext& context, const BodyModel& bodies)
    : context_(&context),
      bodies_(&bodies),
      keyframes_(context.device()),
      keyframes_of_(context.device()),
      scripted_(context.device()),
      chord_ends_(context.device()),
      held_labels_(context.device()),
      spring_labels_(context.device()) {
  for (const BodySpec& body : context.spec().bodies) {
    const std::span<const Instance> instances = bodies.instances_of(body);
    for (const Instance& instance : body.motion ? instances : instances.first(0)) {
      std::vector<int> all(instance.points.size());
      std::iota(all.begin(), all.end(), 0);
      if (!instance.spec->fixed) add_pin(nullptr, *body.motion, instance, std::move(all));
    }
    for (const PinSpec& pin : body.pins) {
      const std::vector<std::vector<int>> selected =
          select_vertices(context.host(), pin.selection, instances);
      for (const Instance& instance : instances) {
        if (instance.is_free()) add_pin(&pin, pin.motion, instance, selected[instance.number]);
      }
      windows_.push_back({pin.begin, pin.end});
    }
  }
  add_holds();
  if (rows_ == 0) return;
  Mesh& mesh = context.new_mesh("pins");
  add_goals(mesh);
  if (!springs_.empty()) add_ties(mesh);
  list_scripted_points();
  if (has_reactions_)
    held_ledger_ =
        std::make_unique<ImpulseLedger>(context, bodies.history(), "pins/held forces", pins_.size());
}

void Pins::list_scripted_points() {
  double smallest = kInfinity;
  for (const Instance& instance : bodies_->instances()) {
    if (instance.is_free()) smallest = std::min(smallest, instance.size());
  }
  std::vector<ScriptedPoint> points;
  for (const Pin& pin : pins_) {
    if (!pin.motion->moves() || (pin.spec != nullptr && pin.spec->stiffness)) continue;
    for (int k = 0; k < count_of(pin.vertices); ++k)
      points.push_back({pin.slot(k), pin.first_row + k, pin.window(), tuning::kLeastDeviation * smallest});
  }
  scripted_.upload(points);
}

const BodyGroup& Pins::group_of(int slot) const {
  return *(std::ranges::upper_bound(bodies_->groups(), slot, {}, &BodyGroup::first_slot) - 1);
}

void Pins::add_pin(const PinSpec* spec, const MotionSpec& motion, const Instance& instance,
                   std::vector<int> vertices) {
  Pin& pin = pins_.emplace_back(Pin{spec, &motion, &instance, std::move(vertices), rows_, {}});
  rows_ += count_of(pin.vertices);
  for (int k = 0; k < count_of(pin.vertices); ++k) {
    const bool is_tied =
        (spec != nullptr && spec->stiffness) || group_of(pin.slot(k)).direct_target() == nullptr;
    pin.springs.push_back(is_tied ? count_of(springs_) : -1);
    if (is_tied) springs_.push_back({&pin, k});
    has_reactions_ = has_reactions_ || (!is_tied && spec != nullptr);
  }
}

void Pins::add_goals(Mesh& mesh) {
  const HostScope& host = context_->host();
  const Matrix place = Matrix::vector({host.variables().begin() + 2, host.variables().begin() + 5});
  std::map<const MotionSpec*, Matrix> formulas;
  std::vector<FormulaRun> runs;
  for (const Pin& pin : pins_) {
    const auto [entry, is_new] = formulas.try_emplace(pin.motion, place);
    if (const std::optional<Formula>& formula = pin.motion->formula; is_new && formula) {
      host.scope().evaluate_as(*formula, {context_->dimension(), 1});  // for its shape
      const Matrix live = host.evaluate_live(*formula);
      for (int axis = 0; axis < live.size(); ++axis) entry->second[axis] = live[axis];
    }
    runs.push_back(
        {entry->second, count_of(pin.vertices), [&](const Matrix& steady, std::vector<double>& values) {
           const Sites sites = pin.instance->sites(pin.vertices);
           std::ranges::copy(host.evaluate_at(steady, {}, sites.points, sites.center),
                             std::back_inserter(values));
         }});
  }
  Primitive& rows = mesh.add_primitive("goals", rows_);
  goals_ = &add_live(*context_, rows, "motion", runs);
  if (std::ranges::any_of(pins_, [](const Pin& pin) { return pin.motion->formula.has_value(); })) {
    context_->require_finite(*goals_, [this](Clock clock) {
      for (const Pin& pin : pins_) {
        if (pin.window().is_open(clock.time, clock.step))
          Script(context_->host(), *pin.motion, *pin.instance, pin.instance->sites(pin.vertices).points)
              .at(clock);
      }
    });
  }
  if (std::ranges::any_of(pins_, [](const Pin& pin) { return !pin.motion->keyframes.empty(); })) {
    goals_ = &rows.add_computed("goal", add_keyframes(mesh, rows, goals_->stored()));
    context_->evaluator().prepare(*goals_);
  }
}

Matrix Pins::add_keyframes(Mesh& mesh, Primitive& rows, const Matrix& points) {
  std::vector<Keyframe> keyframes;
  std::map<const MotionSpec*, Segment> listed;
  std::vector<Segment> ranges;
  std::vector<Vec3> pivots;
  std::vector<int> pin_of;
  for (const Pin& pin : pins_) {
    const std::vector<Keyframe>& own = pin.motion->keyframes;
    const Segment range{count_of(keyframes), count_of(keyframes) + count_of(own)};
    if (listed.try_emplace(pin.motion, range).second) std::ranges::copy(own, std::back_inserter(keyframes));
    pin_of.insert(pin_of.end(), pin.vertices.size(), count_of(ranges));
    ranges.push_back(listed.at(pin.motion));
    pivots.push_back(pin.instance->spec->translation);
  }
  keyframes_.upload(keyframes);
  keyframes_of_.upload(ranges);
  Primitive& scripts = mesh.add_primitive("scripts", count_of(pins_));
  poses_ = &scripts.add_constant("pose", {4, 3});
  const Connectivity& script = rows.add_connectivity("script", scripts, 1, pin_of);
  const Matrix pose = gather(script, *poses_);
  const Matrix turn(kMatrix3, {pose.entries().begin(), pose.entries().begin() + 9});
  return points + (turn * (points - gather(script, scripts.add_constant("pivot", kVector3, flat(pivots)))) +
                   row(pose, 3));
}

void Pins::add_holds() {
  Device& device = context_->device();
  std::map<const Attribute*, std::vector<HeldRow>> rows;
  for (const Pin& pin : pins_) {
    for (int k = 0; k < count_of(pin.vertices); ++k) {
      const BodyGroup& group = group_of(pin.slot(k));
      if (pin.springs[k] < 0)
        rows[group.direct_target()].push_back(
            {pin.slot(k) - group.first_slot(), pin.first_row + k, pin.window(), false});
    }
  }
  for (const BodyGroup& group : bodies_->groups()) {
    for (const Attribute* target : group.targets()) {
      const std::vector<std::uint8_t> fixed = group.fixed_rows(*target);
      std::vector<HeldRow>& own = rows[target];
      std::ranges::stable_sort(own, {}, &HeldRow::row);
      for (HeldRow& held : own) held.is_fixed = fixed[held.row] != 0;
      Hold hold{{device, fixed}, Buffer<double>(device), {device, own}};
      if (!own.empty()) hold.goals.assign(target->values(), target->size());
      holds_.emplace(target, std::move(hold));
    }
  }
}

void Pins::add_ties(Mesh& mesh) {
  std::vector<int> slots;
  std::vector<int> rows;
  std::vector<double> numbers;
  std::vector<TiedParts> parts;
  for (const auto& [pin, vertex] : springs_) {
    slots.push_back(pin->slot(vertex));
    rows.push_back(pin->first_row + vertex);
    const double size = std::pow(pin->instance->volume, 1.0 / context_->dimension());
    numbers.insert(numbers.end(), {pin->spec->begin, pin->spec->end, pin->spec->stiffness.value_or(0),
                                   pin->instance->mass, tuning::kPinnedWithin * size});
    parts.push_back({bodies_->index_of(*pin->instance), bodies_->index_of(*pin->instance)});
  }
  Primitive& springs = mesh.add_primitive("springs", count_of(slots));
  const Matrix number = springs.add_constant("settings", {5, 1}, numbers);
  const Expr is_open = is_within(*context_, number[0], number[1]);
  const Tie tie = select(
      is_open, select(number[2], Tie::spring(0, number[2]), Tie::hard(*context_, number[3], number[4])), {});
  const Matrix x =
      gather(springs.add_connectivity("point", bodies_->points(), 1, slots), bodies_->position());
  const Matrix goal = gather(springs.add_connectivity("goal", goals_->domain(), 1, rows), goals_->stored());
  // Outside its window, a motion need not be finite.
  Matrix values(kVector3);
  for (int axis = 0; axis < x.size(); ++axis) values[axis] = x[axis] - select(is_open, goal[axis], 0);
  ties_.emplace(*context_, springs, values, std::vector(3, tie), "pins");
  ties_->set_parts(parts);
  spring_forces_ =
      &springs.add_computed("force", Matrix::vector({ties_->force(0), ties_->force(1), ties_->force(2)}));
  context_->evaluator().prepare(*spring_forces_);
  std::vector<ImpulseLedger::Label> labels;
  for (int p = 0; p < count_of(pins_); ++p) {
    for (const int spring : pins_[p].springs) {
      if (spring >= 0) labels.push_back({static_cast<Key>(p), parts[spring].first, spring});
    }
  }
  spring_labels_.upload(labels);
  spring_ledger_ =
      std::make_unique<ImpulseLedger>(*context_, bodies_->history(), "pins/spring forces", pins_.size());
  context_->add_energy(
      {"pins",
       {},
       &springs.add_computed("energy", ties_->energy(values)),
       {Projection::none},
       [this](int k) { return bodies_->describe_point(springs_[k].pin->slot(springs_[k].vertex)); },
       false});
}

void Pins::apply_holds(Minimizer& minimizer) const {
  for (const auto& [target, hold] : holds_)
    minimizer.hold(*target, {hold.held.data(), hold.held.size()},
                   hold.goals.size() == 0 ? nullptr : hold.goals.data());
}

void Pins::hold_in(Minimizer& minimizer) { apply_holds(*minimizers_.emplace_back(&minimizer)); }

const Vec3* Pins::goals_at(double time) {
  context_->peek_at(time);
  if (poses_ != nullptr)
    pose_scripts(keyframes_of_, keyframes_.data(), time, reinterpret_cast<Pose*>(poses_->overwrite()));
  return context_->evaluator().values_as<Vec3>(*goals_);
}

double Pins::deviation(Clock clock, Measure measure) {
  if (scripted_.size() == 0) return 0;
  chord_ends_.assign(goals_at(clock.time), rows_);
  double worst = 0;
  // No whole number of turns brings both of these back to the chord.
  for (const double fraction : {0.381966, 0.707107}) {
    const Vec3* waypoints = goals_at(clock.time - (1 - fraction) * clock.step);
    worst = std::max(
        worst, chord_deviation(scripted_, {bodies_->positions(), waypoints, chord_ends_.data(), fraction,
                                           measure == Measure::in_time, clock.time, clock.step}));
  }
  return is_finite(worst) ? worst : 0;
}

void Pins::aim_at(double time) {
  const Clock clock = context_->clock();
  const Vec3* goals = goals_ != nullptr ? goals_at(time) : nullptr;
  for (auto& [target, hold] : holds_) {
    if (hold.rows.size() == 0) continue;
    hold_rows(hold.rows, clock.time, clock.step, goals, target->shape().size(), hold.held.data(),
              hold.goals.data());
  }
  std::vector<bool> open;
  for (const TimeWindow& window : windows_) open.push_back(window.is_open(clock.time, clock.step));
  if (std::exchange(open_windows_, open) == open) return;
  for (Minimizer* minimizer : minimizers_) apply_holds(*minimizer);
}

std::vector<Vec3> Pins::read_goals() const {
  if (goals_ == nullptr || !open_windows_) return {};
  return download(context_->device(), context_->evaluator().values_as<Vec3>(*goals_), rows_);
}

void Pins::label_held_rows() {
  std::vector<ImpulseLedger::Label> labels;
  for (int p = 0; p < count_of(pins_); ++p) {
    const Pin& pin = pins_[p];
    for (int k = 0; pin.spec != nullptr && k < count_of(pin.vertices); ++k) {
      if (pin.springs[k] >= 0) continue;
      const BodyGroup& group = group_of(pin.slot(k));
      const NodeSpace::Placement place = minimizers_[0]->placement(*group.direct_target());
      labels.push_back({static_cast<Key>(p), bodies_->index_of(*pin.instance),
                        place.first + (pin.slot(k) - group.first_slot()) * place.stride});
    }
  }
  held_labels_.upload(labels);
}

void Pins::record_forces(Averaging averaging) {
  if (spring_ledger_)
    spring_ledger_->record_rows(spring_labels_, context_->evaluator().values(*spring_forces_), 3, averaging);
  if (!held_ledger_) return;
  if (held_labels_.size() == 0) label_held_rows();
  held_ledger_->record_rows(held_labels_, reinterpret_cast<const double*>(minimizers_[0]->reactions()), 3,
                            averaging);
}

void Pins::report(Frame& frame) const {
  if (windows_.empty()) return;
  const std::vector<Vec3> goals = read_goals();
  const std::vector<Ties::Reading> readings = ties_ ? ties_->read() : std::vector<Ties::Reading>();
  for (const Ties::Reading& reading : readings) frame.energies["pins"] += reading.elastic_energy;
  std::vector<Vec3> forces(pins_.size());
  for (const ImpulseLedger* ledger : {held_ledger_.get(), spring_ledger_.get()}) {
    for (const ImpulseLedger::Entry& entry :
         ledger != nullptr ? ledger->read() : std::vector<ImpulseLedger::Entry>())
      forces[entry.key] += entry.mean.force;
  }
  const Clock clock = context_->clock();
  for (std::size_t p = 0; p < pins_.size(); ++p) {
    const Pin& pin = pins_[p];
    if (pin.spec == nullptr || pin.vertices.empty()) continue;
    PinState& state = frame.bodies[bodies_->index_of(*pin.instance)].pins[pin.spec->name];
    if (goals.empty() || !pin.window().is_open(clock.time, clock.step)) continue;
    for (int k = 0; k < count_of(pin.vertices); ++k) {
      state.residual =
          std::max(state.residual, norm(goals[pin.first_row + k] - frame.positions[pin.slot(k)]));
    }
    state.force = forces[p];
  }
}

std::vector<Markers::Arrow> Pins::markers(std::span<const Vec3> positions) const {
  const std::vector<Vec3> goals = read_goals();
  const Clock clock = context_->clock();
  std::vector<Markers::Arrow> arrows;
  for (const Pin& pin : pins_) {
    if (pin.spec == nullptr || !pin.window().is_open(clock.time, clock.step)) continue;
    for (int k = 0; k < count_of(pin.vertices); ++k) {
      const Vec3 point = positions[pin.slot(k)];
      arrows.push_back({point, goals.empty() ? Vec3{} : goals[pin.first_row + k] - point});
    }
  }
  return arrows;
}

std::string Pins::describe(int instance, int /*tie*/) const {
  const auto [pin, vertex] = springs_[instance];
  return text("pin '", pin->spec->name, "' at ", bodies_->describe_point(pin->slot(vertex)));
}

std::string Pins::describe_all() const {
  std::vector<std::string> names;
  for (const Pin& pin : pins_) {
    if (pin.spec != nullptr && pin.spec->stiffness) continue;
    const std::string name = text(pin.spec == nullptr ? "the motion" : "pin '" + pin.spec->name + "'",
                                  " of '", pin.instance->body->name, "'");
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return joined(names, " or ");
}

}  // namespace yasps
