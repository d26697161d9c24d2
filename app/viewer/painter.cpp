#include "app/viewer/render/offscreen_context.h"
#include "app/viewer/render/renderer.h"
#include "app/viewer/viewer.h"

namespace yasps {

Painter make_painter(Simulation& simulation, const std::vector<int>& worlds) {
  struct Subject {
    Subject(const Simulation& of, int world, glm::ivec2 size)
        : stage(std::make_shared<Stage>(of, world)),
          camera(*stage, static_cast<double>(size.x) / size.y),
          look(*stage) {}

    std::shared_ptr<const Stage> stage;
    Camera camera;
    Look look;
  };
  struct Easel {
    Easel(const Simulation& of, const std::vector<int>& worlds)
        : size(of.spec().view.size[0], of.spec().view.size[1]),
          renderer(std::max(1.0F, static_cast<float>(size.y) / 720)) {
      for (const int world : worlds) subjects.try_emplace(world, of, world, size);
    }

    glm::ivec2 size;
    OffscreenContext context;
    Renderer renderer;
    std::map<int, Subject> subjects;
  };
  return [easel = std::make_shared<Easel>(simulation, worlds), &simulation](int world, const Frame& frame) {
    Subject& subject = easel->subjects.at(world);
    const ViewSpec& shown = subject.look.view;
    const auto snapshot = std::make_shared<Snapshot>(
        *subject.stage, frame, shown.contacts || shown.pins ? simulation.markers(world) : Markers());
    easel->renderer.draw(subject.stage, snapshot, subject.camera, subject.look, easel->size);
    return [image = easel->renderer.read()] { return png_bytes(image); };
  };
}

}  // namespace yasps
