#pragma once

#include "engine/simulation/contact/contact_model.h"
#include "engine/simulation/energies/derivative_report.h"

namespace yasps {

// Compares each energy with finite differences, at a seeded perturbation of the present state that inverts
// no element and closes no gap. `contact` may be null.
std::vector<DerivativeReport> check_energies(ModelContext& context, const BodyModel& bodies,
                                             const std::vector<Attribute*>& targets,
                                             const ContactModel* contact);

}  // namespace yasps
