#include <unistd.h>

#include <future>
#include <mutex>

#include "app/viewer/render/offscreen_context.h"
#include "app/viewer/render/renderer.h"
#include "app/viewer/viewer.h"
#include "engine/spec/host_scope.h"

namespace yasps {
namespace {

// A world, with a camera that is aimed at its present state.
struct Subject {
  Subject(const Simulation& of, int world)
      : stage(std::make_shared<Stage>(of, world)),
        camera(*stage, static_cast<double>(stage->view.size[0]) / stage->view.size[1]),
        look(*stage) {}

  std::shared_ptr<const Snapshot> snapshot(Simulation& of, int world, const Frame& frame) const {
    return std::make_shared<Snapshot>(*stage, frame,
                                      look.view.contacts || look.view.pins ? of.markers(world) : Markers());
  }

  std::shared_ptr<const Stage> stage;
  Camera camera;
  Look look;
};

// It is made, used and destroyed with its context current.
struct Easel {
  explicit Easel(const ViewSpec& view)
      : size(view.size[0], view.size[1]), renderer(std::max(1.0F, static_cast<float>(size.y) / 720)) {}

  Image draw(const Subject& subject, const std::shared_ptr<const Snapshot>& snapshot) {
    renderer.draw(subject.stage, snapshot, subject.camera, subject.look, size);
    return renderer.read();
  }

  glm::ivec2 size;
  OffscreenContext context;
  Renderer renderer;
};

// A new thread has no OpenGL context that `work` could displace. Dear ImGui has one current context for the
// whole process, so the studios take turns.
void on_own_thread(const std::function<void()>& work) {
  // A forked child lacks the driver's threads, and would wait for them for ever.
  static const pid_t kDrawingProcess = getpid();
  if (getpid() != kDrawingProcess)
    throw std::runtime_error(
        "OpenGL does not work in a process that was forked from one that had drawn; start the process "
        "afresh, as multiprocessing's \"spawn\" does");
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::async(std::launch::async, work).get();
}

SceneSpec scene_of_world(const SceneSpec& scene, int world) {
  SceneSpec alone = scene;
  if (!alone.worlds) return alone;
  alone.worlds->first += world;
  alone.worlds->count = 1;
  // A scene holds the placements of its first world.
  if (world > 0 && alone.lay_out) {
    LayoutSpec layout = alone.lay_out(alone, std::make_shared<HostScope>(alone));
    alone.bodies = std::move(layout.bodies);
    alone.joints = std::move(layout.joints);
    alone.attachments = std::move(layout.attachments);
  }
  return alone;
}

// An easel whose context is current on no thread between pictures.
class Studio {
 public:
  Studio(Simulation& simulation, Jit& jit) : simulation_(&simulation), jit_(&jit) {
    on_own_thread([this] {
      easel_ = std::make_unique<Easel>(simulation_->spec().view);
      easel_->context.release();
    });
  }
  ~Studio() {
    try {
      on_own_thread([this] {
        easel_->context.make_current();
        easel_.reset();
      });
    } catch (const std::exception&) {
      // Without its context, freeing the easel would delete the objects of whichever is current.
      std::ignore = easel_.release();
    }
  }
  Studio(const Studio&) = delete;
  Studio& operator=(const Studio&) = delete;

  Image take_picture(int world) {
    const Frame frame = std::move(simulation_->frames(world, 1, !simulation_->spec().view.field.empty())[0]);
    const Subject& subject = subject_for(world);
    const std::shared_ptr<const Snapshot> snapshot = subject.snapshot(*simulation_, world, frame);
    Image image;
    on_own_thread([&] {
      easel_->context.make_current();
      const std::unique_ptr<const OffscreenContext, void (*)(const OffscreenContext*)> release(
          &easel_->context, [](const OffscreenContext* context) { context->release(); });
      image = easel_->draw(subject, snapshot);
    });
    return image;
  }

 private:
  // The world may have moved on, so its start is built again. Worlds that are placed alike share a subject.
  const Subject& subject_for(int world) {
    if (simulation_->fixed_use(kWorldName) == nullptr) world = 0;
    if (!subjects_.contains(world))
      subjects_.try_emplace(world, Simulation(scene_of_world(simulation_->spec(), world), *jit_), 0);
    return subjects_.at(world);
  }

  Simulation* simulation_;
  Jit* jit_;
  std::unique_ptr<Easel> easel_;
  std::map<int, Subject> subjects_;
};

}  // namespace

Painter make_painter(Simulation& simulation, const std::vector<int>& worlds) {
  const auto easel = std::make_shared<Easel>(simulation.spec().view);
  std::map<int, Subject> subjects;
  for (const int world : worlds) subjects.try_emplace(world, simulation, world);
  return [easel, subjects = std::move(subjects), &simulation](int world, const Frame& frame) {
    const Subject& subject = subjects.at(world);
    return [image = easel->draw(subject, subject.snapshot(simulation, world, frame))] {
      return png_bytes(image);
    };
  };
}

Photographer make_photographer(Simulation& simulation, Jit& jit) {
  return
      [studio = std::make_shared<Studio>(simulation, jit)](int world) { return studio->take_picture(world); };
}

}  // namespace yasps
