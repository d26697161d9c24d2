#pragma once

// MJCF's geoms: what they look like, what they meet, and what they weigh.

#include "formats/robot/mjcf_element.h"
#include "formats/robot/shapes.h"

namespace yasps::robot {

class MjcfGeoms {
 public:
  MjcfGeoms(const MjcfDocument& document, Files& files, Model& model);

  // Gives a link the geom's pieces, and returns its inertia if it `weighs`. `frame` is the one that it is
  // written in. Throws InputError.
  Inertia add(const MjcfElement& geom, const Pose& frame, bool weighs, Link& link);
  // A link of its own, unless the plane meets nothing.
  std::optional<Link> plane(const MjcfElement& geom, const Pose& frame) const;

 private:
  // With no mesh yet.
  std::optional<Piece> colliding_piece(const MjcfElement& geom) const;
  std::optional<Color> color_of(const MjcfElement& geom) const;
  MjcfElement asset_of(const MjcfElement& geom) const;
  SimplexMesh read_asset(const MjcfElement& asset);
  Inertia add_mesh(const MjcfElement& geom, const Pose& frame, bool weighs, Link& link);
  Inertia mesh_inertia(const MjcfElement& geom, const MjcfElement& asset, const SimplexMesh& mesh) const;
  std::pair<Solid, Pose> fitted_solid(const MjcfElement& geom);
  Inertia add_solid(const MjcfElement& geom, const std::pair<Solid, Pose>& placed, const Pose& frame,
                    Link& link) const;

  const MjcfDocument* document_;
  Files* files_;
  Model* model_;
  std::map<std::string, const XmlElement*> meshes_;
  std::map<std::string, const XmlElement*> materials_;
  std::set<std::string> paired_;  // geoms that a <pair> names
};

}  // namespace yasps::robot
