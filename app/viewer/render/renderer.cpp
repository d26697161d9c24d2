#include "app/viewer/render/renderer.h"

#include <algorithm>
#include <glm/gtc/matrix_transform.hpp>

#include "app/viewer/render/legend.h"
#include "app/viewer/render/sketches.h"

namespace yasps {
namespace {

constexpr Color kSky{0.925F, 0.94F, 0.96F, 1};

enum Unit { kPositions = 1, kNormals, kBodyColors, kBodyFields, kField, kShadows };

glm::vec4 to_glm(const Color& color) { return {color[0], color[1], color[2], color[3]}; }

const void* at_offset(std::size_t bytes) {
  return reinterpret_cast<const void*>(bytes);  // NOLINT(performance-no-int-to-ptr)
}

// Triangles of a unit sphere along z, whose halves have a w of 0 and 1.
std::vector<glm::vec4> capsule_triangles(int segments) {
  const int half = segments / 4;
  const auto point = [&](int ring, int segment) {
    const double latitude = kPi / 2 * ((ring > half ? ring - 1 : ring) - half) / half;
    const double longitude = 2 * kPi * segment / segments;
    return glm::vec4(std::cos(latitude) * std::cos(longitude), std::cos(latitude) * std::sin(longitude),
                     std::sin(latitude), ring > half ? 1 : 0);
  };
  std::vector<glm::vec4> points;
  for (int ring = 0; ring <= 2 * half; ++ring) {
    for (int s = 0; s < segments; ++s)
      points.insert(points.end(), {point(ring, s), point(ring, s + 1), point(ring + 1, s + 1), point(ring, s),
                                   point(ring + 1, s + 1), point(ring + 1, s)});
  }
  return points;
}

}  // namespace

Renderer::Triangles::Triangles() {
  glBindVertexArray(layout.name());
  glBindBuffer(GL_ARRAY_BUFFER, corners.name());
  glEnableVertexAttribArray(0);
  glVertexAttribIPointer(0, 4, GL_INT, sizeof(Stage::Corner), nullptr);
}

Renderer::Capsules::Capsules(int segments) {
  glBindVertexArray(layout.name());
  sphere.upload(capsule_triangles(segments));
  glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, 0, nullptr);
  glBindBuffer(GL_ARRAY_BUFFER, capsules.name());
  glVertexAttribIPointer(1, 4, GL_INT, sizeof(Stage::Capsule), nullptr);
  glVertexAttribPointer(2, 4, GL_FLOAT, GL_FALSE, sizeof(Stage::Capsule),
                        at_offset(offsetof(Stage::Capsule, color)));
  glVertexAttribPointer(3, 1, GL_FLOAT, GL_FALSE, sizeof(Stage::Capsule),
                        at_offset(offsetof(Stage::Capsule, radius)));
  for (int attribute = 0; attribute < 4; ++attribute) {
    glEnableVertexAttribArray(attribute);
    glVertexAttribDivisor(attribute, attribute == 0 ? 0 : 1);
  }
}

Renderer::Renderer(float scale) : scale_(scale) {
  for (const GlProgram* program : {&triangle_program_, &capsule_program_, &triangle_depth_program_,
                                   &capsule_depth_program_, &plane_program_}) {
    program->use();
    for (const auto& [name, unit] : {std::pair("positions", kPositions),
                                     {"normals", kNormals},
                                     {"body_colors", kBodyColors},
                                     {"body_fields", kBodyFields},
                                     {"field", kField},
                                     {"shadow_map", kShadows}})
      program->set(name, static_cast<int>(unit));
    program->set("color_map", color_map());
  }
}

void Renderer::draw(const Triangles& triangles) {
  glBindVertexArray(triangles.layout.name());
  glDrawArrays(GL_TRIANGLES, 0, triangles.corners.count());
}

void Renderer::draw(const Capsules& capsules) {
  glBindVertexArray(capsules.layout.name());
  glDrawArraysInstanced(GL_TRIANGLES, 0, capsules.sphere.count(), capsules.capsules.count());
}

void Renderer::upload(const Snapshot& snapshot) {
  std::vector<glm::vec4> points;
  points.reserve(snapshot.positions.size());
  for (const glm::vec3& position : snapshot.positions) points.emplace_back(position, 1);
  positions_.upload(points);
  // Weighted by area; the factor keeps the products of tiny edges within a float.
  const auto factor = static_cast<float>(100 / stage_->size);
  std::vector<glm::vec4> normals(stage_->normal_count);
  for (std::size_t k = 0; k < stage_->corners.size(); k += 3) {
    const auto x = [&](int corner) { return factor * snapshot.positions[stage_->corners[k + corner].slot]; };
    const glm::vec4 normal(glm::cross(x(1) - x(0), x(2) - x(0)), 0);
    for (int corner = 0; corner < 3; ++corner) normals[stage_->corners[k + corner].normal] += normal;
  }
  for (glm::vec4& normal : normals) normal /= std::max(glm::length(normal), 1e-30F);
  normals_.upload(normals);
}

void Renderer::upload(const Look& look) {
  std::vector<Color> colors = look.colors;
  for (std::size_t b = 0; b < colors.size(); ++b) colors[b][3] *= look.shown[b] ? 1 : 0;
  body_colors_.upload(colors);
  const ScalarField* field = snapshot_->field(look.view.field);
  if (field != nullptr && field != field_) field_values_.upload(field->values);
  field_ = field;
  cut_.corners.upload(cut_tets(*stage_, *snapshot_, look));
  for (const auto& [buffer, unit] : {std::pair(&positions_, kPositions),
                                     {&normals_, kNormals},
                                     {&body_colors_, kBodyColors},
                                     {&body_fields_, kBodyFields},
                                     {&field_values_, kField}})
    buffer->bind(unit);
}

Renderer::Lighting Renderer::cast_shadows(const Look& look) {
  const Vec3 east{1, 0, 0};
  Lighting lighting{normalized(stage_->up - 0.35 * east + 0.5 * cross(east, stage_->up))};
  // The map covers what casts shadows, but not so much of a vast floor that the rest is blurred.
  Bounds all;
  Bounds moving;
  for (std::size_t b = 0; b < stage_->bodies.size(); ++b) {
    if (!look.shown[b] || look.colors[b][3] < 1) continue;
    for (const int slot : stage_->bodies[b].slots) {
      const Vec3 x = snapshot_->position(slot) - stage_->origin;
      all = all + Bounds{x, x};
      if (stage_->bodies[b].is_free) moving = moving + Bounds{x, x};
    }
  }
  if (!look.shadows || stage_->planar || !is_finite(all.size())) return lighting;
  const bool is_vast = is_finite(moving.size()) && norm(all.size()) > 6 * norm(moving.size());
  const Vec3 center = (is_vast ? moving : all).center();
  const double radius =
      (is_vast ? 1.5 * norm(moving.size()) : 0.5 * norm(all.size())) + 0.1 * norm(stage_->free_bounds.size());
  const auto r = static_cast<float>(radius);
  const auto depth = static_cast<float>(norm(all.size()) + radius);
  lighting.to_shadow =
      glm::ortho(-r, r, -r, r, -depth, depth) *
      glm::lookAt(to_glm(center), to_glm(center - radius * lighting.direction), to_glm(east));
  lighting.texel = 2 * radius / ShadowMap::kSize;

  shadow_map_.begin();
  for (const GlProgram* program : {&triangle_depth_program_, &capsule_depth_program_}) {
    program->use();
    program->set("projection", lighting.to_shadow);
    program->set("casts_shadows", true);
  }
  glEnable(GL_POLYGON_OFFSET_FILL);
  glPolygonOffset(2, 2);
  draw_bodies(triangle_depth_program_, capsule_depth_program_, false, look);
  glDisable(GL_POLYGON_OFFSET_FILL);
  return lighting;
}

void Renderer::set_uniforms(const Camera& camera, const Look& look, const Lighting& lighting,
                            const glm::mat4& projection) const {
  const std::array<double, 2> range =
      look.view.range.value_or(field_ == nullptr ? std::array{0.0, 1.0} : field_->range);
  for (const GlProgram* program : {&triangle_program_, &capsule_program_, &plane_program_}) {
    program->use();
    program->set("projection", projection);
    program->set("to_shadow", lighting.to_shadow);
    program->set("shadow_texel", lighting.texel);
    program->set("light", lighting.direction);
    program->set("eye", camera.eye() - stage_->origin);
    program->set("up", stage_->up);
    program->set("planar", stage_->planar);
    program->set("unlit", false);
    program->set("field_place", field_ == nullptr ? 0 : (field_->on_cells ? 2 : 1));
    program->set("range", glm::vec2(range[0], range[1]));
  }
}

void Renderer::draw_bodies(const GlProgram& for_triangles, const GlProgram& for_capsules, bool see_through,
                           const Look& look) const {
  const auto [normal, offset] = look.cut_plane(*stage_);
  const glm::vec4 cut(to_glm(normal), offset + dot(normal, stage_->origin));
  glEnable(GL_CLIP_DISTANCE0);
  for_capsules.use();
  for_capsules.set("cut", cut);
  for_capsules.set("see_through", see_through);
  for_capsules.set("least_radius", (stage_->planar ? 1.2 : 0.8) * pixel_);
  draw(rods_);
  for_triangles.use();
  for_triangles.set("cut", cut);
  for_triangles.set("see_through", see_through);
  for_triangles.set("wire", look.view.wireframe && !see_through ? 0.7 : 0.0);
  draw(surfaces_);
  glDisable(GL_CLIP_DISTANCE0);
  for_triangles.set("wire", 0.7);
  draw(cut_);
}

void Renderer::draw_plane(const Camera& camera, Vec3 point, Vec3 along, Vec3 normal, Color color,
                          bool is_ground) const {
  const Vec3 middle = is_ground ? camera.target() : stage_->origin;
  plane_program_.set("center", middle - dot(middle - point, normal) * normal - stage_->origin);
  plane_program_.set("axes", std::array{to_glm(along), to_glm(cross(normal, along))});
  plane_program_.set("reach", is_ground ? 2 * stage_->size + (stage_->planar ? 6 : 2.5) * camera.height()
                                        : 0.9 * stage_->size);
  // A round number of metres, which gives some tens of lines across the scene.
  plane_program_.set("spacing", std::pow(10, std::round(std::log10(stage_->size / 20))));
  plane_program_.set("grid_origin", point - stage_->origin);
  plane_program_.set("plane_color", to_glm(color));
  glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

// The ground lies behind everything, so that it hides nothing from any side. Other planes are see-through.
void Renderer::draw_planes(const Camera& camera, const Look& look, bool ground) const {
  const Stage& stage = *stage_;
  plane_program_.use();
  glBindVertexArray(no_layout_.name());
  if (ground && look.view.ground && (stage.planar || stage.ground < 0))
    draw_plane(camera, stage.planar ? Vec3{} : stage.ground_height * stage.up, {1, 0, 0},
               stage.planar ? Vec3{0, 0, 1} : stage.up, kGroundColor, true);
  for (int p = 0; !stage.planar && p < count_of(stage.planes); ++p) {
    const Plane& plane = stage.planes[p];
    if ((p == stage.ground) != ground || !look.shown[plane.instance] || (ground && !look.view.ground))
      continue;
    const Vec3 point = snapshot_->position(plane.slots[0]);
    draw_plane(camera, point, normalized(snapshot_->position(plane.slots[1]) - point),
               normal_of(plane, *snapshot_), look.colors[plane.instance], ground);
  }
}

void Renderer::draw_overlay(const Look& look) {
  const Overlay overlay = make_overlay(*stage_, *snapshot_, look, pixel_);
  if (overlay.points.empty()) return;
  overlay_points_.upload(overlay.points);
  overlay_points_.bind(kPositions);
  overlay_triangles_.corners.upload(overlay.corners);
  overlay_capsules_.capsules.upload(overlay.capsules);
  triangle_program_.use();
  triangle_program_.set("unlit", true);
  triangle_program_.set("see_through", true);
  triangle_program_.set("loose_color", glm::vec4(0.95, 0.05, 0.1, 0.45));
  draw(overlay_triangles_);
  capsule_program_.use();
  capsule_program_.set("unlit", true);
  capsule_program_.set("see_through", false);
  capsule_program_.set("least_radius", 0.0);
  draw(overlay_capsules_);
}

void Renderer::draw(const std::shared_ptr<const Stage>& stage,
                    const std::shared_ptr<const Snapshot>& snapshot, const Camera& camera, const Look& look,
                    glm::ivec2 size) {
  if (std::exchange(stage_, stage) != stage) {
    surfaces_.corners.upload(stage->corners);
    rods_.capsules.upload(stage->capsules);
    std::vector<float> is_free;
    for (const Stage::Body& body : stage->bodies) is_free.push_back(body.is_free ? 1 : 0);
    body_fields_.upload(is_free);
    snapshot_ = nullptr;
  }
  if (std::exchange(snapshot_, snapshot) != snapshot) {
    upload(*snapshot);
    field_ = nullptr;
  }
  upload(look);
  pixel_ = scale_ * camera.height() / size.y;

  glEnable(GL_DEPTH_TEST);
  glDepthFunc(GL_LEQUAL);
  glDepthMask(GL_TRUE);
  glDisable(GL_BLEND);
  const Lighting lighting = cast_shadows(look);
  shadow_map_.bind(kShadows);
  target_.begin(size);
  glClearColor(kSky[0], kSky[1], kSky[2], 1);
  glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
  set_uniforms(camera, look, lighting,
               camera.projection(stage->origin, stage->size, static_cast<double>(size.x) / size.y));
  glEnable(GL_BLEND);
  glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
  glDepthMask(GL_FALSE);
  draw_planes(camera, look, true);
  glDepthMask(GL_TRUE);
  draw_bodies(triangle_program_, capsule_program_, false, look);
  glDepthMask(GL_FALSE);
  draw_planes(camera, look, false);
  draw_bodies(triangle_program_, capsule_program_, true, look);
  glDisable(GL_DEPTH_TEST);
  draw_overlay(look);
  glActiveTexture(GL_TEXTURE0);
  target_.resolve();

  if (look.view.field.empty()) return;
  if (!legend_gui_) legend_gui_.emplace(scale_);
  draw_legend(*legend_gui_, size, look.view.field,
              field_ == nullptr ? std::nullopt : std::optional(look.view.range.value_or(field_->range)));
}

Image Renderer::read() const {
  const glm::ivec2 size = target_.size();
  const std::ptrdiff_t row = 3L * size.x;
  Image image{size.x, size.y, std::vector<std::uint8_t>(row * size.y)};
  glBindFramebuffer(GL_READ_FRAMEBUFFER, target_.result());
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glReadPixels(0, 0, size.x, size.y, GL_RGB, GL_UNSIGNED_BYTE, image.pixels.data());
  for (int y = 0; y < size.y / 2; ++y)
    std::swap_ranges(image.pixels.begin() + y * row, image.pixels.begin() + (y + 1) * row,
                     image.pixels.end() - (y + 1) * row);
  return image;
}

}  // namespace yasps
