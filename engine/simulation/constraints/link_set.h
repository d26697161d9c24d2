#pragma once

#include "engine/simulation/bodies/body_model.h"
#include "engine/simulation/constraints/tie_set.h"

namespace yasps {

// The joints or attachments of one definition.
class LinkSet : public TieSet {
 protected:
  // `state_name` is for its entries of the state.
  LinkSet(ModelContext& context, const LinkDefinition& definition, std::string state_name)
      : context_(&context), definition_(&definition), state_name_(std::move(state_name)) {}

  // Before `evaluate`, for each link in turn: its instances of the primitive are at these points.
  void add_sites(const LinkSpec& link, std::vector<Vec3> points);
  // One of the definition's formulas, which sees `names` and its parameters.
  Matrix evaluate(const Formula& formula, const Scope& names);
  // A constant with a number for each of the primitive's instances.
  Expr add_number(const std::string& name, const std::function<double(int instance)>& value);
  // The tie for each entry of `hold`, and whether the link has not yet let go. `mass` is what it may have to
  // move, and `size` the length that it is true to.
  std::pair<Tie, Expr> holding(const std::function<const LinkSpec&(int instance)>& link, Expr mass,
                               Expr size);
  // Makes the ties on these values, and their energy.
  void tie(const Matrix& values, const std::vector<Tie>& ties, std::span<const TiedParts> parts,
           const char* name);

  ModelContext* context_;
  const LinkDefinition* definition_;
  std::string state_name_;
  Primitive* primitive_ = nullptr;

 private:
  SiteRuns sites_;
  std::map<std::string, Matrix> parameters_;
};

}  // namespace yasps
