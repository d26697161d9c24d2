#pragma once

#include <vector>

#include "engine/model/attribute.h"
#include "engine/simulation/stepping/step_kernels.h"

namespace yasps {

// A copy of some targets' values, to go back to.
class TargetValues {
 public:
  TargetValues(Device& device, std::vector<Attribute*> targets) : targets_(std::move(targets)) {
    for (std::size_t k = 0; k < targets_.size(); ++k) copies_.emplace_back(device);
  }

  void save() {
    for (std::size_t k = 0; k < targets_.size(); ++k)
      copies_[k].assign(targets_[k]->values(), targets_[k]->size());
  }
  // Moves the copy this share of the way to the present values.
  void follow(double share) {
    for (std::size_t k = 0; k < targets_.size(); ++k) blend(copies_[k], targets_[k]->values(), share);
  }
  void restore() const {
    for (std::size_t k = 0; k < targets_.size(); ++k)
      copies_[k].device().copy(targets_[k]->overwrite(), copies_[k].data(),
                               copies_[k].size() * sizeof(double));
  }

 private:
  std::vector<Attribute*> targets_;
  std::vector<Buffer<double>> copies_;
};

}  // namespace yasps
