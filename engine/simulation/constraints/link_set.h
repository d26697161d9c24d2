#pragma once

#include "engine/simulation/bodies/body_model.h"
#include "engine/simulation/constraints/tie_set.h"
#include "engine/simulation/context/live_formula.h"

namespace yasps {

// The joints or attachments of one definition.
class LinkSet : public TieSet {
 public:
  void record_forces() final;

 protected:
  // `state_name` is for its entries of the state.
  LinkSet(ModelContext& context, const LinkDefinition& definition, std::string state_name)
      : context_(&context), definition_(&definition), state_name_(std::move(state_name)) {}

  // Before `evaluate`, for each link in turn: its instances of the primitive are at these points.
  // The links of every world come in the same order, and share the formulas of the first `in_world`.
  void add_sites(const LinkSpec& link, int in_world, std::vector<Vec3> points);
  // One of the definition's formulas, which sees `names` and its parameters.
  Matrix evaluate(const Formula& formula, const Scope& names);
  // A constant with a number for each of the primitive's instances.
  Expr add_number(const std::string& name, const std::function<double(int instance)>& value);
  // The same for a Setting, which is taken from the first world. Null gives `fallback`.
  Expr add_setting(const std::string& name, const std::function<const Setting*(int instance)>& setting,
                   double fallback = 0);
  // The tie for each entry of `hold`, and whether the link has not yet let go. `mass` is what it may have to
  // move, and `size` the length that it is true to.
  std::pair<Tie, Expr> holding(const std::function<const LinkSpec&(int instance)>& link, Expr mass,
                               Expr size);
  // Makes the ties on these values, and their energy.
  void tie(const Matrix& values, const std::vector<Tie>& ties, std::span<const TiedParts> parts,
           const char* name);
  // `wrenches` has rows of six numbers for each instance, and each row has a label.
  void report_forces(const History& history, const Matrix& wrenches,
                     std::span<const ImpulseLedger::Label> labels);
  // The mean of each key.
  std::vector<Wrench> read_forces(Segment worlds) const { return ledger_->read_all(worlds); }
  const ImpulseLedger& ledger() const { return *ledger_; }

  ModelContext* context_;
  const LinkDefinition* definition_;
  std::string state_name_;
  Primitive* primitive_ = nullptr;

 private:
  const Attribute* wrenches_ = nullptr;
  Buffer<ImpulseLedger::Label> labels_{context_->device()};
  std::unique_ptr<ImpulseLedger> ledger_;
  SiteRuns sites_;
  std::map<std::string, Matrix> parameters_;
};

}  // namespace yasps
