#include "app/viewer/live_run.h"

#include <algorithm>

#include "engine/simulation/contact/start_checks.h"
#include "formats/export/obj_writer.h"
#include "formats/export/output_folder.h"
#include "formats/scene/scene_reader.h"

namespace yasps {
namespace {

using Wall = std::chrono::steady_clock;

// A step that takes longer shows its iterations.
constexpr auto kPatience = std::chrono::milliseconds(400);

bool asks_for_change(const LiveRun::Wishes& wishes) {
  return wishes.quit || wishes.reload || wishes.retune || wishes.reset || wishes.restage;
}

}  // namespace

LiveRun::LiveRun(ViewRequest request, std::function<void()> wake)
    : request_(std::move(request)), wake_(std::move(wake)) {
  wishes_.reload = news_.loading = true;
  thread_ = std::thread([this] { work(); });
}

LiveRun::~LiveRun() {
  wish([](Wishes& wishes) { wishes.quit = true; });
  thread_.join();
}

void LiveRun::wish(const std::function<void(Wishes&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(wishes_);
  changed_.notify_one();
}

LiveRun::Wishes LiveRun::wishes() const {
  const std::scoped_lock lock(mutex_);
  return wishes_;
}

LiveRun::News LiveRun::take_news() {
  const std::scoped_lock lock(mutex_);
  News lasting{.take = news_.take,
               .unfinished = news_.unfinished,
               .loading = news_.loading,
               .stepping = news_.stepping,
               .runnable = news_.runnable};
  return std::exchange(news_, std::move(lasting));
}

void LiveRun::tell(const std::function<void(News&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(news_);
  wake_();
}

void LiveRun::fail(Failure failure) {
  tell([&](News& news) { news.failure = std::move(failure); });
}

void LiveRun::work() {
  while (true) {
    std::unique_lock lock(mutex_);
    const auto is_urgent = [&] {
      return asks_for_change(wishes_) || (runnable_ && (wishes_.refresh || wishes_.frames > 0 ||
                                                        wishes_.iterations > 0 || wishes_.settlings > 0));
    };
    changed_.wait(lock, [&] { return is_urgent() || (runnable_ && wishes_.playing); });
    // It plays no faster than real time.
    changed_.wait_until(lock, next_frame_, is_urgent);
    const Wishes wanted = wishes_;
    if (wanted.quit) break;
    wishes_.reload = wishes_.retune = wishes_.reset = wishes_.refresh = wishes_.restage = false;
    lock.unlock();

    try {
      carry_out(wanted);
    } catch (const StartError& error) {
      fail({error.what(), error.where(), std::make_shared<SimplexMesh>(error.offending())});
    } catch (const InputError& error) {
      fail({error.what(), error.where()});
    } catch (const std::bad_alloc&) {
      fail({"out of memory; use coarser meshes or fewer instances"});
    } catch (const std::exception& error) {
      fail({error.what()});
    }
    tell([](News& news) { news.loading = news.stepping = false; });
  }
  simulation_.reset();
}

std::optional<std::map<std::string, double>> LiveRun::changes_for(const Tunings& tunings) const {
  if (!runnable_) return std::nullopt;
  std::map<std::string, double> changes;
  for (const auto& [path, original] : originals_) {
    const double wanted = tunings.contains(path) ? tunings.at(path) : original;
    if (wanted == (applied_.contains(path) ? applied_.at(path) : original)) continue;
    if (!parameters_.contains(path) || simulation_->fixed_use(parameters_.at(path)) != nullptr)
      return std::nullopt;
    changes[parameters_.at(path)] = wanted;
  }
  return changes;
}

// A new value of a parameter waits for the step to end, so that the scene runs on while a slider is dragged.
bool LiveRun::interrupts(const Wishes& wishes) const {
  return wishes.quit || wishes.reload || wishes.reset || (wishes.retune && !changes_for(wishes.tunings));
}

void LiveRun::carry_out(const Wishes& wanted) {
  if (wanted.reload) {
    load(wanted);
  } else if (wanted.retune) {
    retune(wanted);
  }
  if (!runnable_) return;
  if (wanted.restage) restage(wanted);
  if (wanted.reset) {
    simulation_->reset();
    start_take();
    fail({});
  }
  if (wanted.reset || wanted.refresh || wanted.restage) return send_frame();
  const bool advances = wanted.playing || wanted.frames > 0 || wanted.iterations > 0;
  if (!wanted.reload && (advances || wanted.settlings > 0)) step(wanted, !advances);
}

void LiveRun::start_take() {
  tell([&](News& news) {
    news.take = ++take_;
    news.frames.clear();
  });
}

void LiveRun::restage(const Wishes& wanted) {
  stage_ = std::make_shared<const Stage>(*simulation_, wanted.first_world, wanted.worlds);
  tell([&](News& news) {
    news.stage = stage_;
    const int first = stage_->worlds.first + stage_->grid.first();
    const int count = stage_->grid.count();
    news.notes.push_back(count == 1 ? text("showing world ", first)
                                    : text("showing worlds ", first, " to ", first + count - 1));
    news.take = ++take_;
    news.frames.clear();
  });
}

void LiveRun::retune(const Wishes& wanted) {
  const std::optional<std::map<std::string, double>> changes = changes_for(wanted.tunings);
  if (!changes || !drives_.serves(wanted.targets)) return load(wanted);
  for (const auto& [path, parameter] : parameters_) {
    if (!changes->contains(parameter)) continue;
    simulation_->write({ArrayName::Of::parameter, parameter}, std::vector{changes->at(parameter)});
    applied_[path] = changes->at(parameter);
  }
  tell([&](News& news) {
    news.notes.push_back(text("changed at frame ", simulation_->furthest_frame()));
    news.failure = Failure();
  });
  settle_after_change();
}

void LiveRun::settle_after_change() {
  if (stage_->time.is_static())
    wish([](Wishes& wishes) { wishes.settlings = wishes.targets.empty() ? 1 : JointDrives::kStaticStrides; });
}

LiveRun::Built LiveRun::build(const std::vector<std::string>& overrides, const JointDrives& drives) {
  SceneSpec spec = read_scene(request_.scene, overrides);
  spec.time.frames = request_.frames.value_or(spec.time.frames);
  spec.takes_handles = spec.solver.traces = true;
  tell([&](News& news) { news.files = spec.files; });
  if (!device_) {
    device_ = open_device(request_.backend, request_.threads, request_.device);
    jit_ = std::make_unique<Jit>(*device_);
    tell([&](News& news) { news.notes.push_back("computing on " + device_->name()); });
  }
  Built built{nullptr, find_sliders(spec), make_parameters_of_sliders(spec), drives};
  drives.install(spec);
  built.simulation = std::make_unique<Simulation>(std::move(spec), *jit_, [this](const std::string& warning) {
    tell([&](News& news) { news.warnings.push_back(warning); });
  });
  return built;
}

// A changed mass, size or count builds the scene anew, and so does a joint that is driven for the first time
// or let go. The JIT still has its kernels.
void LiveRun::load(const Wishes& wanted) {
  tell([](News& news) { news.loading = true; });
  std::vector<std::string> overrides = request_.overrides;
  if (!wanted.reload) std::ranges::copy(assignments_of(wanted.tunings), std::back_inserter(overrides));
  try {
    Built fresh = build(
        overrides, runnable_ && !wanted.reload ? JointDrives(*simulation_, wanted.targets) : JointDrives());
    const bool same_motion =
        runnable_ && fresh.simulation->spec().fingerprint == simulation_->spec().fingerprint;
    adopt(std::move(fresh), wanted, runnable_ && (!wanted.reload || same_motion));
  } catch (const StartError&) {
    // With no good scene to keep, the bodies are shown where they would start.
    if (runnable_) throw;
    overrides.emplace_back("contact.enabled=false");
    adopt(build(overrides, {}), wanted, false);
    runnable_ = false;
    tell([](News& news) { news.runnable = false; });
    throw;
  }
  fail({});
}

void LiveRun::adopt(Built fresh, const Wishes& wanted, bool may_continue) {
  const bool from_file = wanted.reload;
  auto stage = std::make_shared<const Stage>(*fresh.simulation, wanted.first_world, wanted.worlds);
  const bool continues = may_continue && stage->grid.first() == stage_->grid.first() &&
                         stage->grid.count() == stage_->grid.count() &&
                         fresh.simulation->take_over(*simulation_);
  simulation_ = std::move(fresh.simulation);
  parameters_ = std::move(fresh.parameters);
  drives_ = std::move(fresh.drives);
  applied_ = from_file ? Tunings() : wanted.tunings;
  std::vector<JointSlider> joints;
  if (from_file) {
    joints = find_joint_sliders(*simulation_);
    wish([](Wishes& wishes) { wishes.targets.clear(); });
    originals_.clear();
    for (const Slider& slider : fresh.sliders) originals_[slider.path] = slider.original;
  }
  simulation_->observe([this](const NewtonRecord& record) { after_iteration(record); });
  simulation_->monitor([this](const StepProgress&) {
    const std::scoped_lock lock(mutex_);
    if (interrupts(wishes_)) throw Interrupted();
  });
  stage_ = std::move(stage);
  runnable_ = true;
  tell([&](News& news) {
    news.stage = stage_;
    news.runnable = true;
    if (from_file) {
      news.sliders = std::move(fresh.sliders);
      news.joints = std::move(joints);
    }
    news.notes.push_back(from_file ? "loaded " + request_.scene.string()
                                   : (continues ? text("changed at frame ", simulation_->furthest_frame())
                                                : "this change moves the bodies, so they start again"));
    if (continues) return;
    news.take = ++take_;
    news.frames.clear();
  });
  if (continues) settle_after_change();
  send_frame();
}

void LiveRun::step(const Wishes& wanted, bool settles) {
  next_frame_ = Wall::now() +
                std::chrono::microseconds(std::lround(1e6 * std::min(stage_->time.at_frame(1), 1.0 / 24)));
  last_shown_ = Wall::now();
  by_iteration_ = !wanted.playing && wanted.frames == 0 && wanted.iterations > 0;
  trace_.clear();
  tell([](News& news) { news.stepping = true; });
  wish([&](Wishes& wishes) {
    wishes.settlings = settles ? wishes.settlings - 1 : 0;
    wishes.frames = std::max(wishes.frames - 1, 0);
    wishes.iterations = by_iteration_ ? std::max(wishes.iterations - 1, 0) : 0;
  });
  const auto forget_iterations = [&] { tell([](News& news) { news.unfinished = nullptr; }); };
  try {
    std::vector<Handle> handles;
    for (const Handle& handle : wanted.take == take_ ? wanted.handles : std::vector<Handle>())
      handles.push_back(stage_->grid.in_world(handle));
    simulation_->set_handles(handles);
    drives_.aim(*simulation_, wanted.targets);
    settles ? simulation_->settle() : simulation_->advance();
    name_failures();
    if (simulation_->furthest_frame() == stage_->time.frames && wanted.handles.empty())
      wish([](Wishes& wishes) { wishes.playing = false; });
    send_frame();
  } catch (const Interrupted&) {
    forget_iterations();
  } catch (const std::exception&) {
    forget_iterations();
    wish([](Wishes& wishes) {
      wishes.playing = false;
      wishes.frames = wishes.iterations = wishes.settlings = 0;
    });
    throw;
  }
}

void LiveRun::name_failures() {
  has_failed_.resize(simulation_->world_count());
  for (int world = 0; world < simulation_->world_count(); ++world) {
    const std::string& error = simulation_->error(world);
    if (!error.empty() && !has_failed_[world])
      tell([&](News& news) {
        news.warnings.push_back(text("world ", stage_->worlds.first + world, " has failed: ", error));
      });
    has_failed_[world] = !error.empty();
  }
  if (std::ranges::count(has_failed_, false) == 0)
    throw SolverError("all worlds have failed; see the warnings");
}

void LiveRun::after_iteration(const NewtonRecord& record) {
  trace_.push_back(record);
  if (by_iteration_ || Wall::now() - last_shown_ > kPatience) {
    const auto snapshot = std::make_shared<Snapshot>(*stage_, simulation_->positions());
    snapshot->frame = simulation_->frame_number() + 1;
    snapshot->time = stage_->time.at_frame(snapshot->frame);
    snapshot->trace = trace_;
    snapshot->fields = last_sent_->fields;
    snapshot->joints = last_sent_->joints;
    tell([&](News& news) { news.unfinished = snapshot; });
    last_shown_ = Wall::now();
  }
  std::unique_lock lock(mutex_);
  if (by_iteration_) {
    changed_.wait(lock, [&] {
      return interrupts(wishes_) || wishes_.playing || wishes_.frames > 0 || wishes_.iterations > 0;
    });
    by_iteration_ = wishes_.iterations > 0;
    int& asked = by_iteration_ ? wishes_.iterations : wishes_.frames;
    asked = std::max(asked - 1, 0);
  }
  if (interrupts(wishes_)) throw Interrupted();
}

void LiveRun::send_frame() {
  const Wishes wanted = wishes();
  const Frame frame = stage_->grid.frame(
      *simulation_, wanted.fields || (wanted.take != take_ && !stage_->view.field.empty()));
  last_sent_ = std::make_shared<const Snapshot>(*stage_, frame, stage_->grid.markers(*simulation_));
  tell([&](News& news) {
    news.frames.emplace_back(last_sent_,
                             FrameRecord{frame.number, frame.contacts, frame.statistics, frame.energies});
    news.unfinished = nullptr;
  });
  // A run that has started over would write over the frames of the one that was being recorded.
  if (wanted.recording.empty() || wanted.take != take_) return;
  try {
    std::filesystem::create_directories(wanted.recording);
    write_file_atomically(wanted.recording / OutputFolder::frame_name(frame.number, ".obj"),
                          obj_text(stage_->grid.surfaces(*simulation_), frame.positions));
  } catch (const std::system_error& error) {
    wish([](Wishes& wishes) { wishes.recording.clear(); });
    fail({text("the recording has stopped: ", error.what())});
  }
}

}  // namespace yasps
