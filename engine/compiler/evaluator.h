#pragma once

// Gives the values of any attribute, computing each only when something that it reads has changed.

#include <map>
#include <optional>
#include <vector>

#include "engine/compiler/kernel_builder.h"

namespace yasps {

template <class T>
Word as_word(const T* address) {
  return reinterpret_cast<Word>(address);
}

// If `formula` is just one whole attribute at the end of a route, the reference to its first entry.
std::optional<Reference> plain_view(const Scene& scene, const Matrix& formula);

class Evaluator {
 public:
  // While one exists, whatever formulas read under constant() keeps the values it had.
  class Freeze {
   public:
    explicit Freeze(Evaluator& evaluator);
    ~Freeze();
    Freeze(const Freeze&) = delete;
    Freeze& operator=(const Freeze&) = delete;

   private:
    Evaluator* evaluator_;
  };

  Evaluator(Scene& scene, Jit& jit) : scene_(&scene), jit_(&jit) {}

  Scene& scene() const { return *scene_; }
  Jit& jit() const { return *jit_; }
  Device& device() const { return jit_->device(); }

  // Requests kernels ahead of their use, so that many compile at once.
  void prepare(const Attribute& attribute);
  void prepare(const GeneratedKernel& kernel);

  // Device memory, valid until the scene next changes.
  const double* values(const Attribute& attribute);
  template <class T>
  const T* values_as(const Attribute& attribute) {
    return reinterpret_cast<const T*>(values(attribute));
  }
  std::vector<double> read(const Attribute& attribute);
  // Computes these side by side, ahead of `values`.
  void compute_together(std::span<const Attribute* const> attributes);
  // The same, but only in the tiles of each one's mask (see kTileSize), unless that is null. Returns where
  // the values are. Those in other tiles may be old, so the next call of `values` computes all. A mask may
  // gain tiles only after something that the attribute reads has changed, or after `forget_masks`.
  std::vector<const double*> compute_together(std::span<const Attribute* const> attributes,
                                              std::span<const std::uint8_t* const> masks);
  void forget_masks();

  void launch(const GeneratedKernel& kernel, std::vector<Word> arguments, const std::uint8_t* mask = nullptr);
  // Computes what the kernel reads, and completes its arguments. They are valid until the scene next changes.
  Jit::Launch bind(const GeneratedKernel& kernel, std::vector<Word> arguments,
                   const std::uint8_t* mask = nullptr);
  // When anything that the kernel reads last changed.
  Stamp stamp(const GeneratedKernel& kernel);

 private:
  struct Result {
    Buffer<double> values;
    std::vector<GeneratedKernel> kernels;  // for each piece; one with no code copies its attribute
    Stamp computed = -1;
    Stamp computed_in_part = -1;
    Stamp changed = 0;
    Stamp checked = -1;
  };

  Stamp stamp(const Attribute& attribute);
  void compute(const Attribute& attribute, Result& result);

  Scene* scene_;
  Jit* jit_;
  std::map<const Attribute*, Result> results_;
  std::map<const Attribute*, Buffer<double>> lagged_;
  bool frozen_ = false;
  Stamp thawed_ = 0;
};

}  // namespace yasps
