#pragma once

// A barrier holds surfaces a little apart, so a body that is pressed in by a stated depth feels too great a
// force. That matters where the depth is not large beside the contact distance, and only the solution can
// tell. So an equilibrium with the automatic distance is found again with a narrower one, until closing
// the gaps altogether would hardly change the forces.

#include "engine/simulation/bodies/body_model.h"
#include "engine/simulation/contact/load_kernels.h"

namespace yasps {

class Narrowing {
 public:
  // What is known of one instance.
  struct Search {
    // As wide as the rest, so that a saved state has no padding.
    enum class Phase : std::int64_t { never, fresh, trying, done };

    Phase phase;
    double load;       // the sum of its normal forces, when they were last measured
    double gap;        // the mean of its gaps then, weighted by their forces
    double stiffness;  // the change of the load with that gap; infinite if it is not known
  };

  static bool suits(const SceneSpec& spec) { return spec.time.is_static() && !spec.contact.distance; }

  Narrowing(ModelContext& context, const BodyModel& bodies);

  // For each instance, the share of its contact distance that is in use.
  const double* shares() const { return shares_.data(); }
  // Goes back to the whole distance, since a narrow one would cut the step's move into many. Returns whether
  // any share has changed.
  bool begin_step();
  // After a solve. Returns whether any share has changed. Of the clocks that are `solving`, only those with
  // such a body then stay so.
  bool adjust(ContactForces forces);

 private:
  Clocks* clocks_;
  Buffer<double> shares_;
  Buffer<Search> searches_;
  KeyGroups forces_by_body_;
  Buffer<BodyLoad> loads_;
  Buffer<double> weighted_gaps_;  // each contact's force times its gap
  Buffer<BodyLoad> works_;        // their sums by body
  Buffer<std::uint8_t> changed_;
};

}  // namespace yasps
