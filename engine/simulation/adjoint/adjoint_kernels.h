#pragma once

// The loops behind the backward pass. They only note what a step decided, and move adjoints about.

#include "engine/simulation/constraints/script_kernels.h"
#include "engine/simulation/contact/contact_model.h"

namespace yasps {

// What an instance's step was like. A flag is 1 or 0.
struct StepFacts {
  StepTimes times;
  StepWeights weights;
  double is_first;  // within the scene's step
  double spins;     // its inertia's base is shifted by a steady turn
  double falls;     // it began the step in free fall
};

void write_step_facts(const ClockView& clocks, const History& history, const std::uint8_t* falling,
                      Device& device, StepFacts* facts);

// The closest points of a contact.
struct ClosestPoints {
  double weights[4];
  Vec3 normal;
  double distance;
};

// All that is discrete about a contact.
struct PairFacts {
  enum Area { kOfVertex, kOfEdge, kOfCap };
  enum Stiffness { kOfFirst, kOfSecond, kOfScene, kOfRule };

  // The changes of the weights that keep to its closest features; zero if there are fewer.
  double slides[2][4];
  double numbers[2];    // of its bodies, within their world
  double first_points;  // how many of its corners are the first body's
  double side;
  double last;  // of friction's StepWeights
  double older;
  double friction;
  double restitution;
  double has_friction_rule;
  double has_restitution_rule;
  double area;       // an Area
  double stiffness;  // a Stiffness
};

// Each array has a row for each contact.
struct PairArrays {
  ClosestPoints* closest;
  PairFacts* facts;
  int* bodies;
  int* followers;    // for each body, the one whose scheme its force follows
  int* area_vertex;  // a slot
  int* area_edge;    // among the edges, of which each world has one more than collide
  int* rules;        // for friction, stiffness and restitution, among the scene's pairs; may be null
};

void write_pair_facts(ContactModel& contact, const SchemeView& schemes, const PairArrays& arrays);
// first, first + 1, ...
void write_sequence(Device& device, int first, int count, int* numbers);

// For each row of friction: its contact, and the force that it had after the last step.
void link_friction_rows(const ContactModel& contact, int* pairs, Vec3* earlier_forces);
// Gives the rows whose step is `kept` the adjoints of their forces, from a list of KeptForce.
void recall_force_adjoints(const ContactModel& contact, const Buffer<Word>& listed, const std::uint8_t* kept,
                           Vec3* adjoints);
// Replaces their entries in that list by the adjoints of their earlier forces.
void list_force_adjoints(const ContactModel& contact, const Vec3* adjoints, const std::uint8_t* kept,
                         Buffer<Word>& listed);

// Takes the adjoints of the rows whose instance is `chosen`, adds them to `to`, and leaves zeros.
void move_chosen_rows(const Attribute& attribute, const Domain& instances, const std::uint8_t* chosen,
                      double* from, double* to);
// The same from held values to their goals.
void move_to_goals(const HeldGoals& held, const std::uint8_t* kept, double* from, Vec3* to);

// A hard tie that is not at a bound of its force is a constraint. This subtracts the adjoint of its spring's
// goal from that of its multiplier; see BackwardPass. `springs` may be null.
void update_multiplier_adjoints(Device& device, const TieArrays& ties, const TieSpring* springs,
                                double* adjoints);
// Seeds the sum of those times value - goal.
void seed_constraints(Device& device, int count, const double* adjoints, double* values, TieSpring* springs);

// From the adjoints of what each instance looked up in a table, adds to those of the table's own values.
void add_to_table(Clocks& clocks, TableView table, const double* looked_up, double* adjoints);

}  // namespace yasps
