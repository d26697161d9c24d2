#include "formats/scene/fit_reader.h"

#include <algorithm>

namespace yasps {
namespace {

FitParameter read_fit_parameter(const std::string& name, const SourceLocation& where, const YamlNode* bounds,
                                const SceneSpec& spec, const Numbers& numbers) {
  if (const std::vector<std::string> known = spec.parameter_names(); std::ranges::count(known, name) == 0) {
    throw InputError(where, "there is no parameter '", name, "'; ",
                     known.empty() ? text("add `parameters: {", name, ": 1}`, and use it in the scene")
                                   : suggestion(name, known));
  }
  const Fields fields(bounds, "fit_parameter");
  FitParameter parameter{name, where};
  if (const auto* node = fields["min"]) parameter.min = numbers.number(*node);
  if (const auto* node = fields["max"]) parameter.max = numbers.number(*node);
  if (!(parameter.min < parameter.max)) throw InputError(where, "`min` must be below `max`");
  return parameter;
}

}  // namespace

FitSpec read_fit(const YamlNode& node, const SceneSpec& spec, const Numbers& numbers) {
  const Fields fields(&node, "fit");
  FitSpec fit{node.where()};
  if (const YamlNode* listed = fields["parameters"]; listed != nullptr && listed->is_list()) {
    for (const YamlNode::Pointer& item : listed->items) {
      if (std::ranges::count(fit.parameters, read_word(*item), &FitParameter::name) > 0)
        throw InputError(item->where(), "'", read_word(*item), "' is listed twice");
      fit.parameters.push_back(read_fit_parameter(read_word(*item), item->where(), nullptr, spec, numbers));
    }
  } else {
    for (const YamlNode::Entry& entry : entries_of(listed))
      fit.parameters.push_back(read_fit_parameter(entry.key, entry.where, entry.value.get(), spec, numbers));
  }
  if (const auto* formula = fields["loss"]) fit.loss = read_formula(*formula);
  if (const auto* formula = fields["final_loss"]) fit.final_loss = read_formula(*formula);
  if (!fit.loss && !fit.final_loss)
    throw InputError(node.where(), "`fit` needs a `loss`, a `final_loss` or both");
  if (const auto* count = fields["max_tries"]) fit.max_tries = numbers.integer(*count, 1);
  if (const auto* share = fields["tolerance"]) fit.tolerance = numbers.positive(*share);
  return fit;
}

}  // namespace yasps
