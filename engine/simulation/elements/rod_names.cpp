// The names that a formula over `bends` has for the section of a rod.

#include "engine/simulation/bodies/rod_frames.h"
#include "engine/simulation/elements/element_names.h"

namespace yasps {
namespace {

// From each element to the same bend among those of the frames.
const Connectivity& connect_to_frames(const ElementSet& bends, const RodFrames* rods) {
  std::vector<int> rows;
  for (std::size_t i = 0; i < bends.instances().size(); ++i) {
    const Instance& instance = *bends.instances()[i];
    thickness_of(instance);
    if (rods == nullptr || rods->first_bend(instance) < 0) {
      throw ModelError(
          "'", instance.spec->name,
          "' does not twist; that takes three dimensions, and an energy such as `rod_bending` among its own");
    }
    for (const int row : bends.sites()[i].rows) rows.push_back(rods->first_bend(instance) + row);
  }
  return bends.primitive().add_connectivity("section", rods->bends(), 1, rows);
}

}  // namespace

void ElementNames::define_section() const {
  if (!is_hidden("width")) {
    define_measure("width", [](RestCorners, const Instance& instance) {
      return instance.body->section ? instance.body->section->width : 0;
    });
  }
  // No formula can write this name. Its rows are the section now and at rest.
  scope_->define_lazily("(sections)", [set = elements_] {
    const RodFrames* rods = set->bodies_->rods();
    const Connectivity& bend = connect_to_frames(*set, rods);
    return stack_rows(std::array{rods->section(set->gathered(set->bodies_->position()), bend),
                                 gather(bend, rods->rest_section().stored())});
  });
  for (const int when : {0, 1}) {
    const auto define = [&](const std::string& name, Shape shape, int first) {
      if (is_hidden(name)) return;
      scope_->define_lazily(name, [*this, when, shape, first] {
        const std::vector<Expr> section = row(value_of("(sections)"), when).entries();
        return Matrix(shape, {section.begin() + first, section.begin() + first + shape.size()});
      });
    };
    define(when == 0 ? "directors" : "rest_directors", {2, 3}, 0);
    define(when == 0 ? "twist" : "rest_twist", kScalar, 6);
  }
}

}  // namespace yasps
