#pragma once

#include "engine/simulation/bodies/body_model.h"
#include "engine/simulation/frame.h"
#include "engine/simulation/links/ties.h"

namespace yasps {

// The joints or attachments of one definition, as one primitive: launches do not grow with their number.
class LinkSet {
 public:
  virtual ~LinkSet() = default;
  LinkSet(const LinkSet&) = delete;
  LinkSet& operator=(const LinkSet&) = delete;

  Ties& ties() { return *ties_; }
  // Sets the ties for the end of a step.
  virtual void aim(Clock clock) = 0;
  virtual void end_step(Clock /*clock*/) { ties_->end_step(); }
  virtual void transfer(StateArchive archive) { ties_->transfer(archive); }
  // What a tie fails to do, for messages.
  virtual std::string describe(int instance, int tie) const = 0;
  // The ties must have been measured.
  virtual void report(Frame& frame) const = 0;

 protected:
  LinkSet(ModelContext& context, const LinkDefinition& definition)
      : context_(&context), definition_(&definition) {}

  // Before `evaluate`, for each link in turn: its instances of the primitive are at these points.
  void add_sites(const LinkSpec& link, std::vector<Vec3> points);
  // One of the definition's formulas, which sees `names` and its parameters.
  Matrix evaluate(const Formula& formula, const Scope& names);
  // Makes the ties on these values, and their energy.
  void tie(const Matrix& values, const char* name);
  // A tie for one entry of `hold`. `mass` is what it may have to move, and `size` the length that it is true
  // to.
  static Tie holding(const LinkSpec& link, Clock clock, double mass, double size);
  static Tie hard(Clock clock, double inertia, double size);

  ModelContext* context_;
  const LinkDefinition* definition_;
  Primitive* primitive_ = nullptr;
  std::optional<Ties> ties_;

 private:
  SiteRuns sites_;
  std::map<std::string, Matrix> parameters_;
};

}  // namespace yasps
