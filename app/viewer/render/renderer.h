#pragma once

#include <memory>

#include "app/viewer/render/camera.h"
#include "app/viewer/render/gl_objects.h"
#include "app/viewer/render/gui_context.h"
#include "app/viewer/render/image.h"
#include "app/viewer/render/look.h"

namespace yasps {

// Draws snapshots into a picture of its own. Topology goes to the GPU once for each stage, and positions once
// for each snapshot; shaders join the two.
class Renderer {
 public:
  // `scale` is that of text and marks.
  explicit Renderer(float scale = 1);

  void draw(const std::shared_ptr<const Stage>& stage, const std::shared_ptr<const Snapshot>& snapshot,
            const Camera& camera, const Look& look, glm::ivec2 size);
  // Of the last picture.
  GLuint framebuffer() const { return target_.result(); }
  Image read() const;
  int static_uploads() const { return surfaces_.corners.uploads() + rods_.capsules.uploads(); }

 private:
  struct Triangles {
    Triangles();
    GlObject layout{GlObject::Kind::vertex_array};
    GlBuffer corners;
  };
  struct Capsules {
    explicit Capsules(int segments);
    GlObject layout{GlObject::Kind::vertex_array};
    GlBuffer sphere;
    GlBuffer capsules;
  };
  struct Lighting {
    Vec3 direction;
    glm::mat4 to_shadow{1};
    double texel = 0;
  };

  void upload(const Snapshot& snapshot);
  void upload(const Look& look);
  Lighting cast_shadows(const Look& look);
  void set_uniforms(const Camera& camera, const Look& look, const Lighting& lighting,
                    const glm::mat4& projection) const;
  void draw_planes(const Camera& camera, const Look& look, bool ground) const;
  void draw_plane(const Camera& camera, Vec3 point, Vec3 along, Vec3 normal, Color color,
                  bool is_ground) const;
  void draw_bodies(const GlProgram& for_triangles, const GlProgram& for_capsules, bool see_through,
                   const Look& look) const;
  void draw_overlay(const Look& look);
  static void draw(const Triangles& triangles);
  static void draw(const Capsules& capsules);

  float scale_;
  double pixel_ = 0;  // its size at the camera's target
  std::shared_ptr<const Stage> stage_;
  std::shared_ptr<const Snapshot> snapshot_;
  const ScalarField* field_ = nullptr;

  GlProgram triangle_program_{{"body", "surface"}, {"shadow", "body"}};
  GlProgram capsule_program_{{"body", "capsule"}, {"shadow", "body"}};
  GlProgram triangle_depth_program_{{"body", "surface"}, {"depth"}};
  GlProgram capsule_depth_program_{{"body", "capsule"}, {"depth"}};
  GlProgram plane_program_{{"plane"}, {"shadow", "plane"}};
  Triangles surfaces_;
  Triangles cut_;
  Triangles overlay_triangles_;
  Capsules rods_{16};
  Capsules overlay_capsules_{10};
  TexelBuffer positions_{GL_RGBA32F};
  TexelBuffer normals_{GL_RGBA32F};
  TexelBuffer body_colors_{GL_RGBA32F};
  TexelBuffer body_fields_{GL_R32F};
  TexelBuffer field_values_{GL_R32F};
  TexelBuffer overlay_points_{GL_RGBA32F};
  GlObject no_layout_{GlObject::Kind::vertex_array};
  ShadowMap shadow_map_;
  RenderTarget target_;
  std::optional<GuiContext> legend_gui_;
};

}  // namespace yasps
