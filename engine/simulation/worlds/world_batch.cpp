#include "engine/simulation/worlds/world_batch.h"

#include <algorithm>

#include "engine/simulation/adjoint/backward_pass.h"
#include "engine/simulation/bodies/rod_frames.h"
#include "engine/simulation/bodies/saved_frames.h"
#include "engine/simulation/easing/seating.h"
#include "engine/simulation/worlds/saved_values.h"

namespace yasps {
namespace {

ModelContext& with_parameters_of(WorldBatch* earlier, ModelContext& context) {
  if (earlier != nullptr) {
    context.parameters().set_values(earlier->context().parameters().values());
    if (earlier->context().is_differentiable()) context.make_differentiable();
  }
  return context;
}

}  // namespace

WorldBatch::WorldBatch(const SceneSpec& spec, std::span<const WorldValues> worlds, SharedSetup& shared,
                       Jit& jit, Warn warn, WorldBatch* earlier, Purpose purpose)
    : purpose_(purpose),
      context_(spec, worlds, shared, jit, std::move(warn)),
      bodies_(with_parameters_of(earlier, context_)),
      energies_(context_, bodies_),
      primitives_(context_, bodies_),
      fields_(context_, bodies_, energies_, primitives_),
      controller_(context_),
      objective_(context_),
      stepper_(context_, bodies_, energies_, primitives_, purpose),
      readings_(context_, bodies_, stepper_.constraints(), stepper_.contact()),
      report_(context_, bodies_, readings_, stepper_.contact()),
      frames_(worlds.size()),
      chosen_(context_.device()) {
  ease_apart(std::vector<std::uint8_t>(worlds.size(), 1));
  if (ContactModel* contact = stepper_.contact()) contact->record_forces();
  context_.state().copy_to(start_);
}

WorldBatch::~WorldBatch() = default;

BackwardPass& WorldBatch::backward() {
  if (!backward_) {
    backward_ = std::make_unique<BackwardPass>(
        stepper_, readings_,
        BackwardPass::Extras{&controller_.updates(), &objective_.updates(), objective_.total()});
  }
  return *backward_;
}

void WorldBatch::ease_apart(std::span<const std::uint8_t> worlds) {
  if (stepper_.contact() == nullptr) return;
  std::optional<EasedStart> eased = ease_start(context_, bodies_, *stepper_.contact(), worlds);
  if (!eased) return;
  try {
    editor().put(eased->positions, eased->moved);
    seat_bodies(context_, bodies_, *stepper_.contact(), std::bind_front(&StateEditor::put, &editor()),
                *eased);
    context_.warn(eased->note(bodies_));
  } catch (const ModelError&) {  // a body cannot move so; the check of the start names it
    editor().put(eased->before, eased->moved);
  }
}

StateEditor& WorldBatch::editor() {
  if (!editor_) editor_.emplace(context_, bodies_, stepper_, readings_);
  return *editor_;
}

int WorldBatch::dofs_in_world() {
  int total = stepper_.minimizer().dofs() / count();
  for (const Instance& instance : bodies_.instances_in(0))
    total -= instance.body->motion ? 3 * count_of(instance.points) : 0;
  return total;
}

const std::uint8_t* WorldBatch::by_instance(std::span<const std::uint8_t> worlds) {
  if (std::ranges::count(worlds, 0) == 0) return nullptr;
  std::vector<std::uint8_t> flags;
  for (const std::uint8_t flag : worlds) flags.insert(flags.end(), context_.clocks().in_world(), flag);
  chosen_.upload(flags);
  return chosen_.data();
}

void WorldBatch::set_clocks() {
  std::vector<Clock> clocks;
  for (const int frame : frames_)
    clocks.push_back({context_.spec().time.at_frame(frame), context_.spec().time.dt});
  context_.clocks().set(clocks);
}

void WorldBatch::mark() {
  context_.state().copy_to(mark_);
  marked_frames_ = frames_;
}

void WorldBatch::undo() {
  frames_ = marked_frames_;
  put_back(mark_, {});
  context_.clocks().take_work();
}

// An empty list means all worlds.
void WorldBatch::put_back(const State::Snapshot& snapshot, std::span<const std::uint8_t> worlds) {
  stepper_.jump([&] {
    context_.state().restore(snapshot, State::Extent::all, by_instance(worlds));
    set_clocks();
  });
}

void WorldBatch::stop(const std::vector<WorldError>& errors, std::vector<std::uint8_t>& running,
                      Outcome& outcome) {
  if (errors.empty()) return;
  std::vector<std::uint8_t> failed(count());
  for (const WorldError& error : errors) {
    failed[error.world] = 1;
    running[error.world] = 0;
    outcome.errors.push_back(error);
  }
  stepper_.jump([&] { context_.state().restore(mark_, State::Extent::all, by_instance(failed)); });
}

void WorldBatch::take_step(int substep, std::vector<std::uint8_t>& running, Outcome& outcome,
                           std::vector<TapedRound>* tape) {
  const TimeSpec& time = context_.spec().time;
  std::vector<StepControl::Order> orders(count());
  for (int world = 0; world < count(); ++world) {
    const int taken = running[world] != 0 ? substep : 0;
    orders[world] = {{(static_cast<double>(frames_[world]) * time.substeps + taken) * time.dt, time.dt},
                     false,
                     running[world] == 0};
  }
  if (Handles* handles = stepper_.constraints().handles()) {
    for (const int world : handles->held_worlds()) orders[world].is_rough = true;
  }
  if (substep > 1) context_.state().copy_to(step_start_);
  stop(stepper_.step(orders, substep > 1 ? step_start_ : mark_, tape), running, outcome);
  outcome.statistics += stepper_.statistics();
  std::ranges::copy(stepper_.statistics().trace, std::back_inserter(outcome.statistics.trace));
}

void WorldBatch::collect_work(Outcome& outcome) {
  if (!outcome.errors.empty()) stepper_.jump([this] { set_clocks(); });
  outcome.work = context_.clocks().take_work();
  if (count() > 1) return;
  // The iterations that look ahead are counted only on the host.
  outcome.work[0].newton_iterations = static_cast<int>(outcome.statistics.newton_iterations);
  outcome.work[0].linear_iterations = outcome.statistics.linear_iterations;
}

// A world that has failed is back at the start of the frame.
void WorldBatch::finish_tape(std::span<const std::uint8_t> running, TapedFrame& tape) {
  std::vector<std::uint8_t> stopped;
  for (const std::uint8_t runs : running) {
    tape.running.insert(tape.running.end(), context_.clocks().in_world(), runs);
    stopped.insert(stopped.end(), context_.clocks().in_world(), runs == 0 ? 1 : 0);
  }
  for (TapedStep& step : tape.steps) {
    for (TapedRound& round : step.rounds) round.leave_out(stopped);
  }
  tape.parameters = context_.parameters().values();
  tape.end.emplace(context_);
}

WorldBatch::Outcome WorldBatch::advance(std::span<const std::uint8_t> worlds, TapedFrame* tape) {
  std::vector running(worlds.begin(), worlds.end());
  Outcome outcome;
  for (int substep = 1; substep <= context_.spec().time.substeps; ++substep) {
    TapedStep* step = tape != nullptr ? &tape->steps.emplace_back() : nullptr;
    take_step(substep, running, outcome, step != nullptr ? &step->rounds : nullptr);
    if (context_.spec().update.empty()) continue;
    if (step != nullptr) step->end.emplace(context_);
    stop(controller_.update(readings_, by_instance(running)), running, outcome);
  }
  if (context_.spec().fit) stop(objective_.add_frame(readings_, by_instance(running)), running, outcome);
  if (tape != nullptr) finish_tape(running, *tape);
  for (int world = 0; world < count(); ++world) frames_[world] += running[world];
  collect_work(outcome);
  return outcome;
}

WorldBatch::Outcome WorldBatch::settle(std::span<const std::uint8_t> worlds) {
  std::vector running(worlds.begin(), worlds.end());
  Outcome outcome;
  take_step(0, running, outcome, nullptr);
  collect_work(outcome);
  return outcome;
}

void WorldBatch::require_valid(const std::uint8_t* chosen) {
  if (const std::vector<WorldError> errors = context_.find_errors(chosen, false); !errors.empty())
    context_.rethrow(errors[0]);
}

void WorldBatch::reset(std::span<const std::uint8_t> worlds) {
  for (int world = 0; world < count(); ++world) frames_[world] = worlds[world] != 0 ? 0 : frames_[world];
  put_back(start_, worlds);
  if (!context_.parameters().have_changed()) return;
  const std::uint8_t* chosen = by_instance(worlds);
  context_.start_state(chosen);
  context_.start_elements(chosen);
  require_valid(chosen);
  if (!stepper_.place_scripts(chosen)) return;
  ease_apart(worlds);
  require_start(worlds);
}

SavedState WorldBatch::save() {
  SavedState saved = context_.state().save();
  for (int world = 0; world < count(); ++world) {
    save_number(saved[world], "frame", frames_[world]);
    save_values(saved[world], placed(world));
  }
  return saved;
}

void WorldBatch::restore(std::span<const SavedWorld* const> worlds) {
  for (int world = 0; world < count(); ++world) {
    if (worlds[world] != nullptr) frames_[world] = saved_number<int>(*worlds[world], "frame");
    if (frames_[world] < 0) throw ModelError("its 'frame' is damaged");
  }
  if (worlds[0] == nullptr || !worlds[0]->contains(kOfVersion1) || count() > 1) {
    return stepper_.jump([&] {
      context_.state().restore(worlds);
      set_clocks();
    });
  }
  // Version 1 lacks what later ones have added, which starts as in a new run.
  SavedWorld whole = *worlds[0];
  whole.merge(context_.state().save()[0]);
  chosen_.upload(std::vector<std::uint8_t>(bodies_.instances().size(), 1));
  stepper_.jump(
      [&] {
        const std::array restored{&std::as_const(whole)};
        context_.state().restore(restored);  // which also checks every size
        rescale_saved_frames(bodies_, whole);
        context_.state().restore(restored);
        if (bodies_.rods() != nullptr && !worlds[0]->contains(RodFrames::kStateName))
          bodies_.rods()->seat(bodies_.read_positions());
        set_clocks();
      },
      chosen_.data());
}

RowShape WorldBatch::shape(const ArrayName& name) {
  if (name.of == ArrayName::Of::loss) {
    if (objective_.total() == nullptr) throw ModelError("the scene has no `fit`, and so no loss");
    return {};
  }
  if (name.of != ArrayName::Of::field) return readings_.shape(name);
  return fields_.shape(name.quantity, readings_.instances_named(name.owner));
}

void WorldBatch::read(const ArrayName& name, double* values) {
  if (name.of != ArrayName::Of::field && name.of != ArrayName::Of::loss) return readings_.read(name, values);
  readings_.answer_requests();
  if (name.of == ArrayName::Of::loss)
    return context_.device().copy(values, context_.evaluator().values(*objective_.total()),
                                  count() * sizeof(double));
  fields_.read(name.quantity, readings_.instances_named(name.owner), {0, count()}, values);
}

void WorldBatch::assign(const std::string& parameter, const double* values) {
  context_.parameters().assign(parameter, values);
  require_valid(nullptr);
}

void WorldBatch::write(const ArrayName& name, const double* values) {
  if (name.of == ArrayName::Of::field) throw ModelError("a field cannot be set");
  if (name.of == ArrayName::Of::loss) throw ModelError("the loss cannot be set");
  if (name.of == ArrayName::Of::state) {
    Attribute& state = context_.parameters().state(name.owner);
    context_.device().copy(state.overwrite(), values, state.size() * sizeof(double));
    return require_valid(nullptr);
  }
  editor().write(name, values);
}

std::vector<Frame> WorldBatch::frames(Segment worlds, bool with_fields) {
  std::vector<Frame> frames(worlds.end - worlds.begin);
  report_.report(worlds, frames);

  for (const auto& entry : context_.spec().state) {
    const Attribute& state = context_.parameters().state(entry.first);
    const std::size_t width = state.shape().size();
    const std::vector<double> values =
        download(context_.device(), state.values() + width * worlds.begin, width * frames.size());
    for (std::size_t k = 0; k < frames.size(); ++k)
      frames[k].state[entry.first].assign(&values[k * width], &values[k * width] + width);
  }
  if (with_fields) readings_.answer_requests();
  for (int world = worlds.begin; world < worlds.end; ++world) {
    Frame& frame = frames[world - worlds.begin];
    frame.number = frames_[world];
    frame.time = context_.spec().time.at_frame(frame.number);
    if (with_fields) frame.fields = fields_.fields(world);
  }
  stepper_.constraints().report(worlds, frames);
  return frames;
}

Markers WorldBatch::markers(int world) {
  Markers markers{{},
                  stepper_.constraints().pins().markers(
                      world, bodies_.read_points(bodies_.positions(), {world, world + 1}))};
  if (ContactModel* contact = stepper_.contact()) markers.contacts = contact->arrows(world);
  return markers;
}

Modes WorldBatch::modes(int world, int count) {
  if (!vibrations_) vibrations_.emplace(context_, bodies_, stepper_);
  set_clocks();
  return vibrations_->find(world, count, fields_.mesh().slots);
}

int WorldBatch::count_crossings() {
  ContactModel* contact = stepper_.contact();
  return contact == nullptr ? 0 : count_of(contact->broad_phase().find_crossings(bodies_.positions()));
}

}  // namespace yasps
