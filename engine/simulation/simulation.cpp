#include "engine/simulation/simulation.h"

#include <algorithm>

#include "engine/simulation/bodies/moved_centers.h"
#include "engine/simulation/contact/contact_notes.h"
#include "engine/simulation/energies/body_energies.h"
#include "engine/simulation/energies/energy_check.h"
#include "engine/simulation/energies/user_primitives.h"
#include "engine/simulation/report/field_report.h"
#include "engine/simulation/report/frame_report.h"
#include "engine/simulation/time/stepper.h"

namespace yasps {

// In the order in which they are built.
class Simulation::Parts {
 public:
  Parts(SceneSpec scene, Jit& jit, Warn warn)
      : spec(std::move(scene)),
        context(spec, jit, std::move(warn)),
        bodies(context),
        energies(context, bodies),
        primitives(context, bodies),
        fields(context, bodies, energies, primitives),
        stepper(context, bodies, energies, primitives) {
    State& state = context.state();
    state.add("frame", frame);
    state.add("totals/steps", totals.steps);
    state.add("totals/newton iterations", totals.newton_iterations);
    state.add("totals/linear iterations", totals.linear_iterations);
    state.add("totals/unconverged steps", totals.unconverged_steps);
    state.add("totals/retried steps", totals.retried_steps);
    state.add("totals/simulate", totals.simulate);
    state.add("totals/assemble", totals.assemble);
    state.add("totals/solve", totals.solve);
    state.add("totals/collide", totals.collide);
    state.add("totals/line search", totals.line_search);
  }

  // Runs `steps`, which start from the snapshot. If that throws, the state is as it was before.
  void undo_on_failure(const std::function<void()>& steps) {
    context.state().copy_to(frame_start);
    try {
      steps();
    } catch (...) {
      context.state().restore(frame_start);
      context.set_clock({spec.time.at_frame(frame), spec.time.dt});
      throw;
    }
  }

  SceneSpec spec;
  ModelContext context;
  BodyModel bodies;
  BodyEnergies energies;
  UserPrimitives primitives;
  FieldReport fields;
  Stepper stepper;
  int frame = 0;
  State::Snapshot frame_start;
  State::Snapshot step_start;
  StepStatistics last_frame;
  StepStatistics totals;
};

Simulation::Simulation(SceneSpec spec, Jit& jit, Warn warn)
    : parts_(std::make_unique<Parts>(std::move(spec), jit, std::move(warn))) {}

Simulation::~Simulation() = default;

void Simulation::monitor(StepMonitor monitor) { parts_->stepper.monitor(std::move(monitor)); }

void Simulation::advance() {
  Parts& parts = *parts_;
  const TimeSpec& time = parts.spec.time;
  StepStatistics frame;
  parts.undo_on_failure([&] {
    for (int substep = 1; substep <= time.substeps; ++substep) {
      const double end = (static_cast<double>(parts.frame) * time.substeps + substep) * time.dt;
      if (substep > 1) parts.context.state().copy_to(parts.step_start);
      const StepStatistics step =
          parts.stepper.step({end, time.dt}, substep > 1 ? parts.step_start : parts.frame_start);
      frame += step;
      std::ranges::copy(step.trace, std::back_inserter(frame.trace));
    }
  });
  parts.totals += frame;
  parts.last_frame = std::move(frame);
  ++parts.frame;
}

int Simulation::frame_number() const { return parts_->frame; }

SavedState Simulation::save() { return parts_->context.state().save(); }

void Simulation::restore(const SavedState& state) {
  if (state.contains(kCentersMayDiffer)) {
    // Version 1 lacks what later ones have added, which starts as in a new run.
    SavedState whole = state;
    whole.merge(save());
    restore_about_present_centers(whole, parts_->bodies, parts_->context.state());
  } else {
    parts_->context.state().restore(state);
  }
  parts_->context.set_clock({parts_->spec.time.at_frame(parts_->frame), parts_->spec.time.dt});
}

bool Simulation::take_over(Simulation& earlier) {
  const SavedState start = save();
  const std::vector<Vec3> before = earlier.positions();
  try {
    restore(earlier.save());
    const double round_off = 1e-12 * max_abs(bounds_of(before).size());
    const auto agree = [&](Vec3 a, Vec3 b) { return max_abs(a - b) <= round_off; };
    if (std::ranges::equal(parts_->bodies.rest_points(), earlier.parts_->bodies.rest_points(), agree) &&
        std::ranges::equal(positions(), before, agree) && parts_->stepper.can_start())
      return true;
  } catch (const ModelError&) {  // its state has another shape
  }
  restore(start);
  return false;
}

void Simulation::set_handles(const std::vector<Handle>& handles) {
  if (parts_->stepper.constraints().handles() == nullptr) throw ModelError("this scene takes no handles");
  parts_->stepper.constraints().handles()->set(handles);
}

void Simulation::settle() {
  const TimeSpec& time = parts_->spec.time;
  if (!time.is_static()) throw ModelError("only a static scene can settle");
  parts_->undo_on_failure([&] {
    parts_->last_frame = parts_->stepper.step({time.at_frame(parts_->frame), time.dt}, parts_->frame_start);
  });
}

void Simulation::observe(NewtonObserver observer) { parts_->stepper.observe(std::move(observer)); }

std::vector<Vec3> Simulation::positions() const { return parts_->bodies.read_positions(); }

Markers Simulation::markers() {
  const std::vector<Vec3> x = positions();
  Markers markers{{}, parts_->stepper.constraints().pins().markers(x)};
  ContactModel* contact = parts_->stepper.contact();
  if (contact != nullptr) markers.contacts = contact->arrows();
  return markers;
}

std::vector<Plane> Simulation::planes() const {
  std::vector<Plane> planes;
  for (const Instance& instance : parts_->bodies.instances()) {
    if (instance.is_plane())
      planes.push_back(
          {parts_->bodies.index_of(instance), {instance.slots[0], instance.slots[1], instance.slots[2]}});
  }
  return planes;
}

Frame Simulation::frame(bool with_fields) {
  Frame frame;
  frame.number = parts_->frame;
  frame.time = parts_->spec.time.at_frame(parts_->frame);
  frame.statistics = parts_->last_frame;
  report_state(parts_->context, parts_->bodies, parts_->stepper.contact(), frame);
  parts_->stepper.constraints().report(frame);
  if (with_fields) frame.fields = parts_->fields.fields();
  return frame;
}

const SceneSpec& Simulation::spec() const { return parts_->spec; }
std::vector<Surface> Simulation::surfaces() const { return surfaces_of(parts_->bodies); }
CellMesh Simulation::cells() const { return parts_->fields.mesh(); }
const StepStatistics& Simulation::totals() const { return parts_->totals; }

int Simulation::dofs() const {
  int total = parts_->stepper.minimizer().dofs();
  for (const Instance& instance : parts_->bodies.instances())
    total -= instance.body->motion ? 3 * count_of(instance.points) : 0;
  return total;
}

int Simulation::count_crossings() {
  ContactModel* contact = parts_->stepper.contact();
  return contact == nullptr ? 0 : count_of(contact->broad_phase().find_crossings(parts_->bodies.positions()));
}

std::vector<std::string> Simulation::pairs_left_out() {
  const ContactModel* contact = parts_->stepper.contact();
  return describe_pairs_left_out(parts_->spec, parts_->bodies,
                                 contact == nullptr ? nullptr : &contact->pair_table());
}

std::vector<DerivativeReport> Simulation::check_derivatives() {
  return check_energies(parts_->context, parts_->bodies, parts_->stepper.minimizer().targets(),
                        parts_->stepper.contact());
}

}  // namespace yasps
