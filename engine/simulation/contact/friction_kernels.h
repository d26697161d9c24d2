#pragma once

// The loops behind LaggedFriction.

#include "engine/collision/narrow_phase.h"
#include "engine/simulation/bodies/history.h"

namespace yasps {

// A row of the friction primitive. Its slip is tangents · Σ weights[i] (x[i] - previous[i]) - lead.
struct FrictionTerms {
  double weights[4];
  Vec3 tangents[2];
  double lead[2];  // the slip of the step's base, less the slip that gives the force of the step before
  double creep;    // the slip below which the force is less than its bound
  double bound;    // friction coefficient x normal force
  // See brake_reversals. The brake's energy is (brake · slip - braked_slip)² / 2.
  double brake[2];
  double braked_slip;
  double braking;

  // `move` is the sum above.
  YASPS_HD Vec3 slip(Vec3 move) const {
    return {dot(tangents[0], move) - lead[0], dot(tangents[1], move) - lead[1], 0};
  }
};

// The contact that a row was made from.
struct Rubbing {
  int bodies[2];
  int side;
  Key key;
};

struct FrictionRows {
  int count;
  int* corners;
  FrictionTerms* terms;
  Rubbing* pairs;
};

// The friction force of a pair at the end of the last step.
struct KeptForce {
  Key key;
  int instance;  // a free one
  int unused;
  Vec3 force;

  YASPS_HD bool operator<(const KeptForce& other) const { return key < other.key; }
  YASPS_HD bool operator==(const KeptForce& other) const { return key == other.key; }
};

// By ascending key.
struct KeptForces {
  int count;
  const KeptForce* forces;
};

// Friction's next rows: those of `earlier` that have no chosen body, and then the contacts that have one, and
// friction.
struct FrictionSources {
  int count;
  const Contact* contacts;
  const double* normal_forces;
  PairTable::View table;
  const std::uint8_t* chosen;  // null means all
  FrictionRows earlier;
  bool lists_idle;  // those whose coefficient is zero get rows too, since they have a derivative by it

  YASPS_HD bool is_chosen(const int* bodies) const {
    return chosen == nullptr || chosen[bodies[0]] != 0 || chosen[bodies[1]] != 0;
  }
};

// The weights by which both bodies of a contact may extrapolate. Scenery has no scheme of its own.
YASPS_HD inline StepWeights shared_weights(const Contact& contact, const PairTable::View& table,
                                           const SchemeView& schemes) {
  const int free = table.free_of(contact.bodies);
  Scheme scheme = Scheme::blend;
  for (const int body : contact.bodies) {
    if (table.bodies[body].movable) scheme = lesser(scheme, schemes.scheme_of(body));
    if (table.bodies[body].moves())
      scheme = lesser(scheme, schemes.past_of(body).shared_with(schemes.past_of(free)));
  }
  return schemes.times_of(free).weights(scheme);
}

// What a new row's slip is measured from.
struct SlipOrigins {
  SchemeView schemes;
  History::Past past;
  KeptForces kept;
  double slip_velocity;  // zero if it is automatic
};

// Numbers those rows, and returns how many there are.
int rank_rubbing(const FrictionSources& sources, Buffer<int>& ranks);
// Also sets the flags of their bodies in `rubs`.
void write_friction_rows(Device& device, const FrictionSources& sources, const SlipOrigins& origins,
                         const int* ranks, FrictionRows rows, std::uint8_t* rubs);

// Positions at the start of the time step, before a Newton step, after all of it, and after the part taken.
struct NewtonPath {
  const Vec3* previous;
  const Vec3* start;
  const Vec3* end;
  const Vec3* taken;
};

// Sliding friction has no curvature along the slip, so Newton's step overshoots the narrow band of sticking
// and the line search stalls. A contact that the last step would have reversed gets a spring along its slip,
// at rest where it now is, as stiff as friction's secant; it fades as the contact stops heading for rest.
// This is the primal-dual Newton method of Chan, Golub and Mulet (1999), and it moves no minimum.
void brake_reversals(const Buffer<Rubbing>& rubbing, PairTable::View table, const int* corners,
                     NewtonPath path, FrictionTerms* terms);

// Lists the rows' forces, in their own order.
void list_forces(const Buffer<Rubbing>& rubbing, const Vec3* forces, PairTable::View table,
                 Buffer<KeptForce>& listed);

}  // namespace yasps
