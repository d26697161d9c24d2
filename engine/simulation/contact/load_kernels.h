#pragma once

// The loops that turn the forces of single contacts into those on bodies.

#include "engine/simulation/bodies/impulse_ledger.h"
#include "engine/simulation/contact/friction_kernels.h"

namespace yasps {

// One normal or friction force. Point i takes weights[i] times it, and the first body's points come first.
struct PointForce {
  const int* slots;
  const double* weights;
  const int* bodies;
  Vec3 force;
  bool is_friction;

  // Where it acts on the first body. The first weight is below 1 only within an edge.
  YASPS_HD int first_points() const { return weights[0] < 1 && weights[1] > 0 ? 2 : 1; }
  YASPS_HD Vec3 place(const Vec3* x) const {
    return first_points() == 2 ? weights[0] * x[slots[0]] + weights[1] * x[slots[1]] : x[slots[0]];
  }
};

struct FrictionForces {
  int count = 0;
  const Rubbing* pairs = nullptr;
  const int* corners = nullptr;
  const FrictionTerms* terms = nullptr;
  const Vec3* forces = nullptr;
};

// The normal forces, and then friction's. With `rebounds`, the normal parts of those follow, and then the
// rest.
struct ContactForces {
  int normals;
  const Contact* contacts;
  const double* normal_forces;
  FrictionForces friction;
  PairTable::View table;
  const Vec3* positions;
  const Vec3* rebounds = nullptr;  // for each contact
  // At the start of the step, of the points and of the bodies. Without them no Approach is measured.
  const Vec3* start_velocities = nullptr;
  const BulkMotion* start_motions = nullptr;

  YASPS_HD int count() const { return (rebounds == nullptr ? 1 : 3) * normals + friction.count; }
  // A contact that did not rebound has no such force.
  YASPS_HD bool is_void(int i) const {
    const int rebound = i - normals - friction.count;
    return rebound >= 0 && squared_norm(rebounds[rebound % normals]) == 0;
  }
  YASPS_HD PointForce operator[](int i) const {
    if (i < normals)
      return {contacts[i].vertices, contacts[i].weights, contacts[i].bodies,
              normal_forces[i] * contacts[i].normal, false};
    const int row = i - normals;
    if (row >= friction.count) {
      const Contact& contact = contacts[(row - friction.count) % normals];
      const Vec3 force = rebounds[&contact - contacts];
      const Vec3 normal = dot(force, contact.normal) * contact.normal;
      const bool is_friction = row - friction.count >= normals;
      return {contact.vertices, contact.weights, contact.bodies, is_friction ? force - normal : normal,
              is_friction};
    }
    return {friction.corners + 4 * row, friction.terms[row].weights, friction.pairs[row].bodies,
            friction.forces[row], true};
  }
};

// What other bodies exert on one.
struct BodyLoad {
  Vec3 force;
  double magnitude = 0;  // the sum of the single forces' sizes

  YASPS_HD BodyLoad operator+(const BodyLoad& other) const {
    return {force + other.force, magnitude + other.magnitude};
  }
};

// The most that friction could exert on a body, and the sum of each contact's part of that times its place.
struct Grip {
  double bound = 0;
  Vec3 moment;

  YASPS_HD Grip operator+(const Grip& other) const { return {bound + other.bound, moment + other.moment}; }
};

// How fast a body was meeting others at the start of the step. Each is a sum over its contacts, weighted by
// their forces, and is relative to the other body's point.
struct Approach {
  double points = 0;  // of its own point, along the normal
  double center = 0;  // of its centre of mass, along the normal
  double speed = 0;   // of its centre of mass, in any direction

  YASPS_HD Approach operator+(const Approach& other) const {
    return {points + other.points, center + other.center, speed + other.speed};
  }
};

// How a body is touched. Forces are sums of the normal ones' sizes.
struct BodyTouch {
  double force = 0;
  double hard_force = 0;   // of the pairs in which neither yields
  double gap_work = 0;     // the sum of each force times its gap
  bool is_driven = false;  // by a scripted body
  Grip present;            // with the present normal forces; contact with itself counts too
  Grip lagged;
  Approach approach;

  YASPS_HD BodyTouch operator+(const BodyTouch& other) const {
    return {force + other.force,          hard_force + other.hard_force, gap_work + other.gap_work,
            is_driven || other.is_driven, present + other.present,       lagged + other.lagged,
            approach + other.approach};
  }
};

// For the bodies that the table says are awake. `touches` is left alone if it is empty.
void sum_loads(const ContactForces& forces, KeyGroups& groups, Buffer<BodyLoad>& loads,
               Buffer<BodyTouch>& touches);

// A term for each force on each of its two bodies, whose key is (body x bodies in a world + the other body's
// place among those) x 2, plus one for friction. Torques are about the bodies' centres in `motions`; with
// none they are zero.
void write_pair_terms(Device& device, const ContactForces& forces, const BulkMotion* motions,
                      ImpulseLedger& ledger);
// Joins the bodies that are still being given impulses of their contacts in earlier steps. Those are equal
// and opposite only if both have one scheme.
void join_recent_pairs(const ImpulseLedger& pairs, int in_world, IslandJoiner joiner);
// A term for each of its points, whose key is twice the place of its slot in BodyModel::slots, plus one for
// friction.
void write_vertex_terms(Device& device, const ContactForces& forces, const int* instance_of,
                        const int* place_of, ImpulseLedger& ledger);

}  // namespace yasps
