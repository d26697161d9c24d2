#pragma once

// The readings as formulas. Readings measures the same with fixed kernels.

#include "engine/simulation/adjoint/contact_formulas.h"
#include "engine/simulation/adjoint/motion_formulas.h"
#include "engine/simulation/report/readings.h"

namespace yasps {

class ReadingFormulas {
 public:
  // It explains the readings that the scene's formulas use. `contact` may be null.
  ReadingFormulas(ModelContext& context, const BodyModel& bodies, Readings& readings,
                  const MotionFormulas& motions, const ContactFormulas* contact, Explanations& explanations);

  // An attribute that is laid out as that array. Throws ModelError for one that has no gradient.
  const Attribute& of(const ArrayName& name);

  // A force is a mean over the scene's step, so its adjoint goes back through the impulses of ImpulseLedger.
  // These are their updates. All are linear, so their values are never needed.
  const Updates& ledgers() const { return ledgers_; }

 private:
  const Attribute& add_of_body(const ArrayName& name, const std::string& label);
  const Attribute& add_of_points(const std::string& body, const Attribute& by_slot, const std::string& label);
  const Attribute& add_contact_force(Segment instances, const std::string& label);
  Matrix of_joint(const ArrayName& name, const std::string& label);
  Matrix mean_force(Domain& domain, const Matrix& force, const std::string& label);
  // From each world to one of the instances that it has of a domain.
  const Connectivity& pick(Domain& domain, int own, const std::string& label);
  std::vector<int> slots_of(const std::string& body);

  ModelContext* context_;
  const BodyModel* bodies_;
  Readings* readings_;
  const MotionFormulas* motions_;
  const ContactFormulas* contact_;
  Explanations* explanations_;
  Mesh* mesh_;
  const Attribute* placements_;
  std::map<std::string, const Attribute*> known_;
  Updates ledgers_;
};

}  // namespace yasps
