#pragma once

// Masses, rest shapes, joints' frames and the first state are worked out once, by plain code on the host. A
// backward pass gives the derivatives of the loss by those arrays. Their own derivatives by a parameter are
// central differences of the set-up, which takes no step.

#include "engine/simulation/adjoint/costate.h"
#include "engine/simulation/worlds/world_set.h"

namespace yasps {

class SetupDifferences {
 public:
  // About the start that these inputs give. The worlds must have been left; see WorldSet::leave.
  SetupDifferences(WorldSet& worlds, const WorldSet::Inputs& inputs, std::string parameter, bool of_table);

  // The paths of the arrays that change with it. Both throw InputError where the set-up has no derivative.
  std::set<std::string> changing_arrays();
  // Given the costate of each batch at the start. It has a row for each world, or is shaped as the table.
  std::vector<double> gradient(std::span<const Costate> costates);

 private:
  // For each batch, by their paths.
  using Arrays = std::vector<std::map<std::string, std::vector<double>>>;

  // For each world: adjoints · derivatives, and the same sum of their sizes.
  struct Slopes {
    std::vector<double> net;
    double gross = 0;
  };

  // For each of a row's entries: how far it moves, as a multiple of its `direction_`.
  using Shares = std::vector<double>;
  // Is called with a batch, the path of an array, an index in it, its world, and its derivative and its
  // adjoint.
  using TermVisitor = std::function<void(int, const std::string&, std::size_t, int, double, double)>;

  Shares shares_of(Segment entries) const;
  Arrays observe(const Shares& shares, double step);
  // The derivatives as the entries move. Nothing if neither side is a valid scene.
  std::optional<Arrays> differences(const Shares& shares, double step);
  Arrays valid_differences(const Shares& shares, double step);
  void visit_terms(const Arrays& derivatives, const Arrays& adjoints, const TermVisitor& visit) const;
  Slopes slopes_of(const Arrays& derivatives, const Arrays& adjoints) const;
  std::pair<double, Slopes> choose_step(const Arrays& adjoints);
  void add_entries(Segment entries, double step, const Arrays& adjoints, std::vector<double>& gradient);
  void add_group(std::span<const int> entries, double step, const Arrays& adjoints,
                 std::vector<double>& gradient);
  std::optional<std::vector<double>> gradient_by_groups(double step, const Arrays& adjoints);
  void store(int entry, const Slopes& slopes, std::vector<double>& gradient) const;
  [[noreturn]] void refuse(const std::string& cause) const;

  WorldSet* worlds_;
  const WorldSet::Inputs* inputs_;
  std::string name_;
  bool of_table_;
  std::vector<double> values_;
  int width_ = 0;
  int rows_ = 0;                                       // of a matrix or a vector
  std::vector<double> direction_;                      // for each of a row's entries
  std::set<std::string> of_whole_bodies_;              // the arrays that have a row for each instance
  std::map<std::string, std::vector<int>> worlds_of_;  // of the rows of an array, by its batch and its path
};

}  // namespace yasps
