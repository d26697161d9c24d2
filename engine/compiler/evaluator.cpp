// Builds the kernels of computed attributes, and runs those whose inputs have changed.

#include "engine/compiler/evaluator.h"

#include <algorithm>

#include "engine/compiler/list_sum.h"

namespace yasps {

std::optional<Reference> plain_view(const Scene& scene, const Matrix& formula) {
  if (formula[0].op() != Op::input) return std::nullopt;
  const Reference& first = scene.reference(formula[0]);
  if (first.attribute->shape().size() != formula.size()) return std::nullopt;
  for (int k = 0; k < formula.size(); ++k) {
    if (formula[k].op() != Op::input ||
        scene.reference(formula[k]) != Reference{first.attribute, first.route, k}) {
      return std::nullopt;
    }
  }
  return first;
}

Evaluator::Freeze::Freeze(Evaluator& evaluator) : evaluator_(&evaluator) {
  for (auto& [attribute, copy] : evaluator.lagged_)
    copy.assign(evaluator.values(*attribute), attribute->size());
  evaluator.frozen_ = true;
}

Evaluator::Freeze::~Freeze() {
  evaluator_->frozen_ = false;
  if (!evaluator_->lagged_.empty()) evaluator_->thawed_ = evaluator_->scene_->tick();
}

void Evaluator::prepare(const Attribute& attribute) {
  if (attribute.holds_values() || results_.contains(&attribute)) return;
  if (attribute.source() != nullptr) prepare(*attribute.source());
  std::vector<GeneratedKernel> kernels;
  for (const auto& [domain, formula] : attribute.pieces()) {
    const auto view = plain_view(*scene_, formula);
    if (view && view->route.empty() && &view->attribute->domain() == domain) {
      kernels.push_back({nullptr, domain, {{view->attribute, false}}, {}});
    } else {
      KernelBuilder builder(*domain, 1);
      kernels.push_back(
          builder.finish(*jit_, domain->path_of(attribute.name()), {{0, builder.import(formula.entries())}}));
    }
    prepare(kernels.back());
  }
  results_.emplace(&attribute, Result{Buffer<double>(device()), std::move(kernels)});
}

void Evaluator::prepare(const GeneratedKernel& kernel) {
  for (const auto& hoisted : kernel.hoisted) prepare(hoisted->kernel);
  for (const auto& [attribute, lagged] : kernel.attributes) {
    prepare(*attribute);
    // The instances of a dynamic primitive may be others by the time the copy is read.
    if (lagged && !attribute->domain().is_dynamic()) lagged_.try_emplace(attribute, device());
  }
}

Stamp Evaluator::stamp(const GeneratedKernel& kernel) {
  Stamp latest = kernel.domain->stamp();
  for (const auto& hoisted : kernel.hoisted) latest = std::max(latest, stamp(hoisted->kernel));
  for (const auto& [attribute, lagged] : kernel.attributes) {
    latest = std::max({latest, stamp(*attribute), lagged ? thawed_ : 0});
  }
  for (const Connectivity* connectivity : kernel.connectivities)
    latest = std::max(latest, connectivity->stamp());
  return latest;
}

Stamp Evaluator::stamp(const Attribute& attribute) {
  if (attribute.holds_values()) return attribute.stamp();
  Result& result = results_.at(&attribute);
  if (result.checked != scene_->now()) {
    result.checked = scene_->now();
    if (attribute.source() != nullptr) {
      result.changed =
          std::max({stamp(*attribute.source()), attribute.over()->stamp(), attribute.domain().stamp()});
    }
    for (const GeneratedKernel& kernel : result.kernels)
      result.changed = std::max(result.changed, stamp(kernel));
  }
  return result.changed;
}

void Evaluator::compute(const Attribute& attribute, Result& result) {
  double* next = result.values.resize(attribute.size());
  const int width = attribute.shape().size();
  if (attribute.source() != nullptr) {
    sum_over_lists(*attribute.over(), values(*attribute.source()), width,
                   attribute.kind() == Attribute::Kind::mean, next);
  }
  for (const GeneratedKernel& kernel : result.kernels) {
    const std::size_t size = static_cast<std::size_t>(kernel.domain->count()) * width;
    double* part = std::exchange(next, next + size);
    if (stamp(kernel) <= result.computed && attribute.domain().stamp() <= result.computed) continue;
    if (kernel.code == nullptr) {
      device().copy(part, values(*kernel.attributes[0].attribute), size * sizeof(double));
    } else {
      launch(kernel, {as_word(part)});
    }
  }
}

const double* Evaluator::values(const Attribute& attribute) {
  if (attribute.holds_values()) return attribute.values();
  prepare(attribute);
  Result& result = results_.at(&attribute);
  if (const Stamp changed = stamp(attribute); result.computed < changed) {
    compute(attribute, result);
    result.computed = changed;
  }
  return result.values.data();
}

void Evaluator::compute_together(std::span<const Attribute* const> attributes) {
  std::map<const Attribute*, Jit::Launch> bound;
  for (const Attribute* attribute : attributes) {
    if (attribute->kind() != Attribute::Kind::computed) continue;
    prepare(*attribute);
    Result& result = results_.at(attribute);
    if (result.computed < stamp(*attribute) && result.kernels[0].code != nullptr)
      bound[attribute] = bind(result.kernels[0], {as_word(result.values.resize(attribute->size()))});
  }
  // One that another reads has been computed by now.
  std::vector<Jit::Launch> launches;
  for (const Attribute* attribute : attributes) {
    if (!bound.contains(attribute)) continue;
    const Stamp changed = stamp(*attribute);
    if (std::exchange(results_.at(attribute).computed, changed) < changed)
      launches.push_back(std::move(bound[attribute]));
  }
  jit_->launch_together(std::move(launches));
}

std::vector<const double*> Evaluator::compute_together(std::span<const Attribute* const> attributes,
                                                       std::span<const std::uint8_t* const> masks) {
  std::vector<const Attribute*> whole;
  std::vector<Jit::Launch> launches;
  std::vector<const double*> places(attributes.size());
  for (std::size_t k = 0; k < attributes.size(); ++k) {
    const Attribute& attribute = *attributes[k];
    prepare(attribute);
    Result* result = attribute.kind() == Attribute::Kind::computed ? &results_.at(&attribute) : nullptr;
    if (masks[k] == nullptr || result == nullptr || result->kernels[0].code == nullptr ||
        result->computed >= stamp(attribute)) {
      whole.push_back(&attribute);
      continue;
    }
    places[k] = result->values.resize(attribute.size());
    if (std::exchange(result->computed_in_part, stamp(attribute)) < stamp(attribute))
      launches.push_back(bind(result->kernels[0], {as_word(places[k])}, masks[k]));
  }
  jit_->launch_together(std::move(launches));
  compute_together(whole);
  for (std::size_t k = 0; k < attributes.size(); ++k) {
    if (places[k] == nullptr) places[k] = values(*attributes[k]);
  }
  return places;
}

void Evaluator::forget_masks() {
  for (auto& entry : results_) entry.second.computed_in_part = -1;
}

std::vector<double> Evaluator::read(const Attribute& attribute) {
  return download(device(), values(attribute), attribute.size());
}

void Evaluator::launch(const GeneratedKernel& kernel, std::vector<Word> arguments, const std::uint8_t* mask) {
  const Jit::Launch bound = bind(kernel, std::move(arguments), mask);
  jit_->launch(*bound.kernel, bound.count, bound.arguments);
}

Jit::Launch Evaluator::bind(const GeneratedKernel& kernel, std::vector<Word> arguments,
                            const std::uint8_t* mask) {
  if (kernel.domain->count() == 0) return {kernel.code, 0, {}};
  for (const auto& hoisted : kernel.hoisted) {
    if (const Stamp changed = stamp(hoisted->kernel); hoisted->computed < changed) {
      const std::size_t count = hoisted->kernel.domain->count();
      launch(hoisted->kernel, {as_word(hoisted->values.resize(count * hoisted->width))});
      hoisted->computed = changed;
    }
    arguments.push_back(as_word(hoisted->values.data()));
  }
  for (const auto& [attribute, lagged] : kernel.attributes) {
    const auto copy = lagged && frozen_ ? lagged_.find(attribute) : lagged_.end();
    const bool held = copy != lagged_.end() && copy->second.size() > 0;
    arguments.push_back(as_word(held ? copy->second.data() : values(*attribute)));
  }
  for (const Connectivity* connectivity : kernel.connectivities)
    arguments.push_back(as_word(connectivity->indices()));
  arguments.push_back(as_word(mask));
  return {kernel.code, kernel.domain->count(), std::move(arguments)};
}

}  // namespace yasps
