#include "engine/simulation/constraints/pins.h"

#include <algorithm>
#include <numeric>

#include "engine/simulation/context/tuning.h"
#include "engine/spec/fixed_uses.h"

namespace yasps {

HeldAxes Pins::Pin::axes() const {
  if (spec == nullptr || spec->axes.empty()) return kWhollyHeld;
  HeldAxes held = 0;
  for (const int axis : spec->axes) held |= held_axis(axis);
  return held;
}

Pins::Pins(ModelContext& context, const BodyModel& bodies)
    : context_(&context),
      bodies_(&bodies),
      keyframes_(context.device()),
      keyed_scripts_(context.device()),
      scripted_(context.device()),
      chord_starts_(context.device()),
      chord_ends_(context.device()),
      held_labels_(context.device()),
      spring_labels_(context.device()),
      held_nodes_(context.device()),
      held_forces_(context.device()),
      counting_axes_(context.device()) {
  for (int world = 0; world < context.world_count(); ++world)
    context.in_world(world, [&] { add_world(world); });
  add_holds();
  if (rows_ == 0) {
    add_twist_holds();  // of fixed rods
    return;
  }
  Mesh& mesh = context.new_mesh("pins");
  counting_axes_.zero(rows_);
  add_goals(mesh);
  if (!springs_.empty()) add_ties(mesh);
  add_yielding();
  add_twist_holds();
  list_scripted_points();
  if (has_reactions_)
    held_ledger_ =
        std::make_unique<ImpulseLedger>(context, bodies.history(), "pins/held forces", pins_.size());
}

void Pins::add_world(int world) {
  if (context_->worlds()[world].repeats) {
    const std::size_t each = pins_.size() / world;
    for (std::size_t k = 0; k < each; ++k) {
      const Pin twin = pins_[pins_.size() - each];
      add_pin(twin.spec, *twin.motion, twin.instance[context_->clocks().in_world()], twin.vertices);
    }
    return;
  }
  const std::vector<BodySpec>& specs = context_->worlds()[world].layout->bodies();
  for (int b = 0; b < count_of(specs); ++b) {
    const BodySpec& body = specs[b];
    const std::span<const Instance> instances = bodies_->instances_of(b, world);
    for (const Instance& instance : body.motion ? instances : instances.first(0)) {
      std::vector<int> all(instance.points.size());
      std::iota(all.begin(), all.end(), 0);
      add_pin(nullptr, *body.motion, instance, std::move(all));
    }
    for (const PinSpec& pin : body.pins) {
      const std::vector<std::vector<int>> selected = select_vertices(*context_, pin.selection, instances);
      for (const Instance& instance : instances) {
        if (instance.is_free()) add_pin(&pin, pin.motion, instance, selected[instance.number]);
      }
      has_pins_ = true;
      has_windows_ = has_windows_ || is_finite(pin.begin) || is_finite(pin.end);
    }
  }
}

std::span<const Pins::Pin> Pins::pins_of(Segment worlds) const {
  const std::size_t each = pins_.size() / context_->world_count();
  return std::span(pins_).subspan(worlds.begin * each, (worlds.end - worlds.begin) * each);
}

void Pins::list_scripted_points() {
  std::vector<ScriptedPoint> points;
  for (int world = 0; world < context_->world_count(); ++world) {
    double smallest = kInfinity;
    for (const Instance& instance : bodies_->instances_in(world)) {
      if (instance.is_free()) smallest = std::min(smallest, instance.size());
    }
    for (const Pin& pin : pins_of({world, world + 1})) {
      if (!pin.motion->moves() || pin.instance->spec->fixed || (pin.spec != nullptr && pin.spec->stiffness))
        continue;
      for (int k = 0; k < count_of(pin.vertices); ++k) {
        points.push_back({pin.instance->yields() ? -1 : pin.slot(k), pin.first_row + k, pin.window(),
                          tuning::kLeastDeviation * smallest, bodies_->index_of(*pin.instance), pin.axes()});
      }
    }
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
    if (is_tied) springs_.push_back({count_of(pins_) - 1, k});
    has_reactions_ = has_reactions_ || (!is_tied && spec != nullptr);
    has_held_axes_ = has_held_axes_ || (!is_tied && !is_wholly_held(pin.axes()));
  }
}

void Pins::add_goals(Mesh& mesh) {
  const HostScope& host = context_->host();
  const Matrix place = Matrix::vector({host.variables().begin() + 2, host.variables().begin() + 5});
  const std::size_t in_world = pins_of({0, 1}).size();
  std::map<const MotionSpec*, Matrix> formulas;
  std::vector<FormulaRun> runs;
  std::vector<int> owners;
  for (const Pin& pin : pins_) {
    // A formula is live, so every world shares that of the first.
    const MotionSpec* motion = pins_[runs.size() % in_world].motion;
    const auto [entry, is_new] = formulas.try_emplace(motion, place);
    if (const std::optional<Formula>& formula = motion->formula; is_new && formula) {
      host.scope().evaluate_as(*formula, {context_->dimension(), 1});  // for its shape
      const Matrix live = host.evaluate_live(*formula);
      for (int axis = 0; axis < live.size(); ++axis) entry->second[axis] = live[axis];
      has_live_scripts_ =
          has_live_scripts_ || (pin.spec == nullptr && !names_reached(context_->spec(), *formula).empty());
    }
    runs.push_back({&host, entry->second, count_of(pin.vertices),
                    [&](const Matrix& steady, std::vector<double>& values) {
                      const Sites sites = pin.instance->sites(pin.vertices);
                      std::ranges::copy(host.evaluate_at(steady, {}, sites.points, sites.center),
                                        std::back_inserter(values));
                    }});
    owners.insert(owners.end(), pin.vertices.size(), bodies_->index_of(*pin.instance));
  }
  Primitive& rows = mesh.add_primitive("goals", rows_);
  rows.belong_to(rows.add_connectivity("instance", context_->clocks().instances(), 1, owners));
  goals_ = &add_live(*context_, rows, "motion", runs);
  if (std::ranges::any_of(pins_, [](const Pin& pin) { return pin.motion->formula.has_value(); }))
    check_goals(rows);
  if (std::ranges::any_of(pins_, [](const Pin& pin) { return !pin.motion->keyframes.empty(); })) {
    goals_ = &rows.add_computed("goal", add_keyframes(mesh, rows, goals_->stored()));
    context_->evaluator().prepare(*goals_);
  }
  if (std::ranges::any_of(pins_, [](const Pin& pin) { return pin.motion->animation != nullptr; })) {
    goals_ = &rows.add_computed("goal or animation", add_animations(rows, goals_->stored()));
    context_->evaluator().prepare(*goals_);
  }
}

Matrix Pins::add_animations(Primitive& rows, const Matrix& others) {
  std::vector<double> flags;
  for (const Pin& pin : pins_) {
    const Animation* animation = pin.motion->animation.get();
    flags.insert(flags.end(), pin.vertices.size(), animation != nullptr ? 1 : 0);
    if (animation == nullptr) continue;
    players_.try_emplace(animation, context_->device(), *animation)
        .first->second.add(pin.motion->playback, *pin.instance, bodies_->index_of(*pin.instance),
                           pin.vertices, pin.first_row);
  }
  animated_ = &rows.add_constant("animation", kVector3, std::vector<double>(3 * flags.size()));
  const Expr is_animated = rows.add_constant("is animated", kScalar, flags).value()[0];
  Matrix goals = others;
  for (int axis = 0; axis < context_->dimension(); ++axis)
    goals[axis] = select(is_animated, animated_->value()[axis], others[axis]);
  return goals;
}

void Pins::add_yielding() {
  std::vector<Yielding::Script> scripts;
  for (const Pin& pin : pins_) {
    if (pin.instance->yields()) scripts.push_back({pin.instance, pin.first_row});
  }
  if (!scripts.empty()) yielding_.emplace(*context_, *bodies_, scripts, *goals_);
}

void Pins::add_twist_holds() {
  std::vector<TwistHolds::Pin> pins;
  for (int p = 0; p < count_of(pins_); ++p) {
    if (pins_[p].spec != nullptr) pins.push_back({pins_[p].spec, pins_[p].instance, pins_[p].vertices, p});
  }
  twist_holds_.emplace(*context_, *bodies_, pins, poses_);
}

void Pins::check_goals(Primitive& rows) {
  const Attribute* checked = goals_;
  // Outside its window, a motion need not be finite.
  if (has_windows_) {
    std::vector<double> windows;
    for (const Pin& pin : pins_) {
      for (std::size_t k = 0; k < pin.vertices.size(); ++k)
        windows.insert(windows.end(), {pin.window().begin, pin.window().end});
    }
    const Matrix window = rows.add_constant("window", {2, 1}, windows);
    const Expr is_open = is_within(*context_, window[0], window[1]);
    checked = &rows.add_computed("check of the motion",
                                 goals_->stored().map([&](Expr e) { return select(is_open, e, 0); }));
  }
  context_->require_finite(
      *checked, true, [this](const HostScope& /*host*/, Clock clock, int /*world*/, int row) {
        const Pin& pin = *(std::ranges::upper_bound(pins_, row, {}, &Pin::first_row) - 1);
        throw InputError(pin.motion->formula.value().where, "the motion is not finite at X = ",
                         text_of(pin.instance->points[pin.vertices[row - pin.first_row]]),
                         ", t = ", clock.time);
      });
}

Matrix Pins::add_keyframes(Mesh& mesh, Primitive& rows, const Matrix& points) {
  std::vector<Keyframe> keyframes;
  std::map<const MotionSpec*, Segment> listed;
  std::vector<KeyedScript> ranges;
  std::vector<Vec3> pivots;
  std::vector<int> pin_of;
  for (const Pin& pin : pins_) {
    const std::vector<Keyframe>& own = pin.motion->keyframes;
    const Segment range{count_of(keyframes), count_of(keyframes) + count_of(own)};
    if (listed.try_emplace(pin.motion, range).second) std::ranges::copy(own, std::back_inserter(keyframes));
    pin_of.insert(pin_of.end(), pin.vertices.size(), count_of(ranges));
    ranges.push_back({listed.at(pin.motion), bodies_->index_of(*pin.instance)});
    pivots.push_back(pin.instance->spec->translation);
  }
  keyframes_.upload(keyframes);
  keyed_scripts_.upload(ranges);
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
            {pin.slot(k) - group.first_slot(), pin.first_row + k,
             // A script that is fixed stays where it starts.
             pin.instance->spec->fixed ? TimeWindow{kInfinity, kInfinity} : pin.window(), false,
             bodies_->index_of(*pin.instance), pin.spec == nullptr, pin.axes()});
    }
  }
  for (const BodyGroup& group : bodies_->groups()) {
    for (const Attribute* target : group.targets()) {
      const std::vector<std::uint8_t> fixed = group.fixed_rows(*target);
      std::vector<HeldRow>& own = rows[target];
      std::ranges::stable_sort(own, {}, &HeldRow::row);
      for (HeldRow& held : own) {
        held.is_fixed = fixed[held.row] != 0;
        // A script that yields is only placed.
        if (held.is_script && !held.is_fixed) held.window = {kInfinity, kInfinity};
      }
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
  std::vector<double> axes;
  std::vector<TiedParts> parts;
  std::vector<const Setting*> stiffnesses;
  for (const auto& [index, vertex] : springs_) {
    const Pin* pin = &pins_[index];
    if (pin->instance->world == 0) stiffnesses.push_back(setting_in(pin->spec->stiffness));
    slots.push_back(pin->slot(vertex));
    rows.push_back(pin->first_row + vertex);
    const double size = std::pow(pin->instance->volume, 1.0 / context_->dimension());
    numbers.insert(numbers.end(),
                   {pin->spec->begin, pin->spec->end, pin->instance->mass, tuning::kPinnedWithin * size});
    for (int axis = 0; axis < 3; ++axis) axes.push_back(holds_axis(pin->axes(), axis) ? 1 : 0);
    parts.push_back({bodies_->index_of(*pin->instance), bodies_->index_of(*pin->instance)});
  }
  Primitive& springs = mesh.add_primitive("springs", count_of(slots));
  const Connectivity& point = springs.add_connectivity("point", bodies_->points(), 1, slots);
  springs.belong_to(point);
  const Matrix number = springs.add_constant("settings", {4, 1}, numbers);
  const Expr stiffness = add_settings(*context_, springs, "stiffness", stiffnesses);
  const Expr is_open = is_within(*context_, number[0], number[1]);
  const Tie tie = select(
      is_open, select(stiffness, Tie::spring(0, stiffness), Tie::hard(*context_, number[2], number[3])), {});
  const Matrix x = gather(point, bodies_->position());
  const Matrix goal = gather(springs.add_connectivity("goal", goals_->domain(), 1, rows), goals_->stored());
  // Outside its window, a motion need not be finite.
  Matrix values(kVector3);
  for (int axis = 0; axis < x.size(); ++axis) values[axis] = x[axis] - select(is_open, goal[axis], 0);
  std::vector<Tie> ties(3, tie);
  if (std::ranges::count(axes, 0) > 0) {
    const Matrix holds = springs.add_constant("axes", kVector3, axes);
    for (int axis = 0; axis < 3; ++axis) ties[axis] = select(holds[axis], tie, {});
  }
  ties_.emplace(*context_, springs, values, ties, "pins");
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
       [this](int k) { return bodies_->describe_point(pins_[springs_[k].pin].slot(springs_[k].vertex)); },
       false});
}

void Pins::apply_holds(Minimizer& minimizer) const {
  for (const auto& [target, hold] : holds_)
    minimizer.hold(*target, {hold.held.data(), hold.held.size()},
                   hold.goals.size() == 0 ? nullptr : hold.goals.data());
  twist_holds_->hold_in(minimizer);
}

void Pins::hold_in(Minimizer& minimizer) {
  if (has_held_axes_) minimizer.allow_held_axes();
  apply_holds(*minimizers_.emplace_back(&minimizer));
}

const Vec3* Pins::present_goals() const {
  if (goals_ == nullptr) return nullptr;
  if (poses_ != nullptr)
    pose_scripts(keyed_scripts_, keyframes_.data(), context_->clocks().time().values(),
                 reinterpret_cast<Pose*>(poses_->overwrite()));
  for (auto& entry : players_)
    entry.second.play(context_->clocks().time().values(), reinterpret_cast<Vec3*>(animated_->overwrite()));
  return context_->evaluator().values_as<Vec3>(*goals_);
}

void Pins::raise_deviations(const Clock* spans, Measure measure, double* deviations) {
  if (scripted_.size() == 0) return;
  Clocks& clocks = context_->clocks();
  if (yielding_) {
    clocks.look_at(spans, 0);
    chord_starts_.assign(present_goals(), rows_);
  }
  clocks.look_at(spans, 1);
  chord_ends_.assign(present_goals(), rows_);
  // No whole number of turns brings both of these back to the chord.
  for (const double fraction : {0.381966, 0.707107}) {
    clocks.look_at(spans, fraction);
    const Vec3* waypoints = present_goals();
    yasps::raise_deviations(scripted_,
                            {bodies_->positions(), chord_starts_.data(), waypoints, chord_ends_.data(),
                             fraction, measure == Measure::in_time, spans, clocks.view().groups.root_of},
                            deviations);
  }
}

void Pins::aim() {
  const Vec3* goals = present_goals();
  for (auto& [target, hold] : holds_) {
    if (hold.rows.size() > 0)
      hold_rows(hold.rows, context_->clocks().view().clocks, goals, target->shape().size(), hold.held.data(),
                hold.goals.data(), counting_axes_.data());
  }
  twist_holds_->aim();
  if (std::exchange(has_aimed_, true) && !has_windows_) return;
  for (Minimizer* minimizer : minimizers_) apply_holds(*minimizer);
}

std::vector<HeldGoals> Pins::held_goals() const {
  std::vector<HeldGoals> all;
  for (const auto& [target, hold] : holds_) {
    if (hold.rows.size() > 0) all.push_back({target, goals_, &hold.rows, counting_axes_.data()});
  }
  twist_holds_->list_goals(all);
  return all;
}

std::vector<double> Pins::played_values() const {
  std::vector<double> values;
  const auto add = [&](Vec3 v) { values.insert(values.end(), {v.x, v.y, v.z}); };
  for (const Pin& pin : pins_) {
    for (const Keyframe& keyframe : pin.motion->keyframes) {
      for (const Vec3 v : {Vec3{keyframe.time, keyframe.radians, 0}, keyframe.translation, keyframe.axis})
        add(v);
    }
    if (!pin.motion->animation) continue;
    const InstanceSpec& placed = *pin.instance->spec;
    for (const Vec3 v : {Vec3{pin.motion->playback.speed, pin.motion->playback.delay, 0}, placed.linear.x,
                         placed.linear.y, placed.linear.z, placed.translation})
      add(v);
  }
  return values;
}

void Pins::place_scripts(const std::uint8_t* chosen) {
  for (const BodyGroup& group : bodies_->groups()) {
    if (!group.members()[0].instance->body->motion) continue;
    const Hold& hold = holds_.at(group.direct_target());
    const Vec3* goals = present_goals();
    place_rows(hold.rows, chosen, goals, reinterpret_cast<Vec3*>(group.direct_target()->overwrite()));
  }
}

std::vector<Vec3> Pins::read_goals(Segment worlds) const {
  const std::size_t each = rows_ / context_->world_count();
  return download(context_->device(), present_goals() + worlds.begin * each,
                  (worlds.end - worlds.begin) * each);
}

void Pins::label_held_rows() {
  std::vector<HeldNode> nodes;
  std::vector<ImpulseLedger::Label> labels;
  for (int p = 0; p < count_of(pins_); ++p) {
    const Pin& pin = pins_[p];
    for (int k = 0; pin.spec != nullptr && k < count_of(pin.vertices); ++k) {
      if (pin.springs[k] >= 0) continue;
      const BodyGroup& group = group_of(pin.slot(k));
      const NodeSpace::Placement place = minimizers_[0]->placement(*group.direct_target());
      labels.push_back({static_cast<Key>(p), bodies_->index_of(*pin.instance), count_of(nodes)});
      nodes.push_back({pin.first_row + k, place.first + (pin.slot(k) - group.first_slot()) * place.stride});
    }
  }
  held_labels_.upload(labels);
  held_nodes_.upload(nodes);
}

void Pins::record_forces() {
  if (spring_ledger_)
    spring_ledger_->record_rows(spring_labels_, context_->evaluator().values(*spring_forces_), 3);
  if (!held_ledger_) return;
  if (held_labels_.size() == 0) label_held_rows();
  share_reactions(held_nodes_, counting_axes_.data(), minimizers_[0]->reactions(),
                  held_forces_.resize(held_nodes_.size()));
  held_ledger_->record_rows(held_labels_, reinterpret_cast<const double*>(held_forces_.data()), 3);
}

void Pins::report(Segment worlds, std::span<Frame> frames) const {
  if (yielding_) yielding_->report(worlds, frames);
  if (!has_pins_ || rows_ == 0) return;
  const std::vector<Vec3> goals = read_goals(worlds);
  const std::vector<Ties::Reading> readings = ties_ ? ties_->read(worlds) : std::vector<Ties::Reading>();
  for (std::size_t k = 0; k < readings.size(); ++k)
    frames[k / (readings.size() / frames.size())].energies["pins"] += readings[k].elastic_energy;
  const std::span<const Pin> pins = pins_of(worlds);
  std::vector<Vec3> forces(pins.size());
  for (const ImpulseLedger* ledger : {held_ledger_.get(), spring_ledger_.get()}) {
    const std::vector<Wrench> means = ledger != nullptr ? ledger->read_all(worlds) : std::vector<Wrench>();
    for (std::size_t p = 0; p < means.size(); ++p) forces[p] += means[p].force;
  }
  for (std::size_t p = 0; p < pins.size(); ++p) {
    const Pin& pin = pins[p];
    if (pin.spec == nullptr || pin.vertices.empty()) continue;
    Frame& frame = frames[pin.instance->world - worlds.begin];
    PinState& state =
        frame.bodies[bodies_->index_of(*pin.instance) % frame.bodies.size()].pins[pin.spec->name];
    if (!is_acting(pin, frame.time)) continue;
    for (int k = 0; k < count_of(pin.vertices); ++k) {
      const Vec3 lag = goals[pin.first_row - pins[0].first_row + k] -
                       frame.positions[bodies_->point_rows().own(pin.slot(k))];
      state.residual = std::max(state.residual, norm(held_part(pin.axes(), lag)));
    }
    state.force = forces[p];
  }
}

bool Pins::is_acting(const Pin& pin, double time) const {
  const TimeSpec& spec = context_->spec().time;
  return (time > 0 || (spec.is_static() && has_aimed_)) && pin.window().is_open(time, spec.dt);
}

std::vector<Markers::Arrow> Pins::markers(int world, std::span<const Vec3> positions) const {
  if (rows_ == 0) return {};
  const std::vector<Vec3> goals = read_goals({world, world + 1});
  const std::span<const Pin> pins = pins_of({world, world + 1});
  const Clock clock = context_->clocks().read(world * context_->clocks().in_world());
  std::vector<Markers::Arrow> arrows;
  for (const Pin& pin : pins) {
    if (pin.spec == nullptr || !pin.window().is_open(clock.time, clock.step)) continue;
    for (int k = 0; k < count_of(pin.vertices); ++k) {
      const Vec3 point = positions[bodies_->point_rows().own(pin.slot(k))];
      arrows.push_back(
          {point, is_acting(pin, clock.time)
                      ? held_part(pin.axes(), goals[pin.first_row - pins[0].first_row + k] - point)
                      : Vec3{}});
    }
  }
  return arrows;
}

std::string Pins::describe(int instance, int /*tie*/) const {
  const Pin& pin = pins_[springs_[instance].pin];
  return text("pin '", pin.spec->name, "' at ", bodies_->describe_point(pin.slot(springs_[instance].vertex)));
}

std::string Pins::describe_all() const {
  std::vector<std::string> names;
  for (const Pin& pin : pins_of({0, 1})) {
    if (pin.instance->spec->fixed || (pin.spec != nullptr && pin.spec->stiffness)) continue;
    const std::string name = text(pin.spec == nullptr ? "the motion" : "pin '" + pin.spec->name + "'",
                                  " of '", pin.instance->body->name, "'");
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return joined(names, " or ");
}

}  // namespace yasps
