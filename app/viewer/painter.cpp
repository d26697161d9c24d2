#include "app/viewer/render/offscreen_context.h"
#include "app/viewer/render/renderer.h"
#include "app/viewer/viewer.h"

namespace yasps {

Painter make_painter(Simulation& simulation) {
  struct Easel {
    explicit Easel(const Simulation& of)
        : stage(std::make_shared<Stage>(of)),
          size(stage->view.size[0], stage->view.size[1]),
          renderer(std::max(1.0F, static_cast<float>(size.y) / 720)),
          camera(*stage, static_cast<double>(size.x) / size.y),
          look(*stage) {}

    std::shared_ptr<const Stage> stage;
    glm::ivec2 size;
    OffscreenContext context;
    Renderer renderer;
    Camera camera;
    Look look;
  };
  return [easel = std::make_shared<Easel>(simulation), &simulation](const Frame& frame) {
    const ViewSpec& shown = easel->look.view;
    const auto snapshot = std::make_shared<Snapshot>(
        *easel->stage, frame, shown.contacts || shown.pins ? simulation.markers() : Markers());
    easel->renderer.draw(easel->stage, snapshot, easel->camera, easel->look, easel->size);
    return [image = easel->renderer.read()] { return png_bytes(image); };
  };
}

}  // namespace yasps
