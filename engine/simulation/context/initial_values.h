#pragma once

// Evaluates formulas of the model on the host while it is being built, with nothing compiled. That lets the
// shape of the model follow from what its formulas do.

#include "engine/simulation/context/model_context.h"
#include "engine/symbolic/numeric.h"

namespace yasps {

class InitialValues {
 public:
  // If they are `disturbed`, whatever may change during a run is a little off, and the time is the run's end.
  InitialValues(ModelContext& context, bool disturbed) : context_(&context), disturbed_(disturbed) {}

  // For an attribute that has not yet been given its first values, which are those of another.
  void start_as(const Attribute& attribute, const Attribute& other) { starts_[&attribute] = &other; }

  // Some formulas of one domain.
  class Formulas {
   public:
    Formulas(InitialValues& values, const Domain& domain, std::span<const Expr> formulas);
    // The result is valid until the next call.
    std::span<const double> operator()(int instance);

   private:
    struct Step {
      const int* indices;
      int arity;
      int slot;
    };
    struct Input {
      std::vector<Step> route;
      const double* values;
      int stride;
    };

    Formulas(InitialValues& values, const Domain& domain, std::span<const Expr> formulas,
             const std::vector<Expr>& inputs);

    Interpreter interpreter_;
    std::vector<Input> inputs_;
    std::vector<double> numbers_;
  };

 private:
  // Of all its instances. A sum over lists is not finite.
  const std::vector<double>& values_of(const Attribute& attribute);
  const int* indices_of(const Connectivity& connectivity);
  void disturb(const Attribute& attribute, std::vector<double>& values) const;

  ModelContext* context_;
  bool disturbed_;
  std::map<const Attribute*, const Attribute*> starts_;
  std::map<const Attribute*, std::vector<double>> values_;
  std::map<const Connectivity*, std::vector<int>> indices_;
};

}  // namespace yasps
