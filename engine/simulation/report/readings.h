#pragma once

#include <map>

#include "engine/simulation/array_name.h"
#include "engine/simulation/constraints/constraints.h"
#include "engine/simulation/contact/contact_model.h"
#include "engine/simulation/report/reading_kernels.h"

namespace yasps {

// The parameters, bodies and joints of a model, as arrays on the device with a row for each world.
class Readings {
 public:
  // `contact` may be null. Throws InputError for a formula that reads a vertex which is not there.
  Readings(ModelContext& context, const BodyModel& bodies, const Constraints& constraints,
           const ContactModel* contact);

  // For all names but those of fields. They throw ModelError for one that is not the scene's.
  RowShape shape(const ArrayName& name);
  void read(const ArrayName& name, double* values);

  // Gives the scene's formulas the present values of the readings that they use.
  void answer_requests();

  // Of each instance in these worlds.
  std::vector<BodyReading> read_instances(Segment worlds);
  // One for each world. It stays in device memory until the next reading.
  const BodyReading* read_body(const std::string& name);

  // The places of a body's instances within a world.
  Segment instances_named(const std::string& name) const;
  // Those of its mesh, or of what collides, in the source's order.
  enum class Mesh { own, collider };
  PointList vertices_of(const std::string& name, Mesh mesh = Mesh::own);

  struct JointPlace {
    DrivenSet* set;
    int joint;         // among that set's in a world
    JointSet* joints;  // the same set, or null for a tendon
  };
  JointPlace joint_named(const std::string& name) const;

 private:
  Weighing weighing();
  WorldSlice in_all_worlds(const std::string& body) const;
  void read_parameter(const std::string& name, double* values);
  void read_of_body(const ArrayName& name, double* values);

  ModelContext* context_;
  const BodyModel* bodies_;
  const ContactModel* contact_;
  const Yielding* yielding_;
  std::map<std::string, JointPlace> joints_;
  std::map<std::pair<std::string, Mesh>, Buffer<int>> vertices_;
  Buffer<BulkMeter::MassEntry> entries_;
  Buffer<int> starts_;
  Buffer<Placement> placements_;
  Buffer<BodyReading> readings_;
  std::pair<std::string, Stamp> last_read_;
};

}  // namespace yasps
