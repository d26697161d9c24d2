#pragma once

#include "engine/simulation/constraints/attachment_points.h"
#include "engine/simulation/constraints/link_set.h"

namespace yasps {

// The primitive has an instance for each attached vertex.
class AttachmentSet final : public LinkSet {
 public:
  AttachmentSet(ModelContext& context, const BodyModel& bodies, const LinkDefinition& definition,
                const std::vector<const AttachmentSpec*>& specs, std::string state_name);

  std::string describe(int instance, int tie) const override;
  void report(Frame& frame) const override;

 private:
  struct Row {
    const AttachmentSpec* spec;
    AttachedVertex vertex;
    double mass;  // its share of the lighter body's
    double size;
    double clearance;
  };

  void add_rows(const AttachmentSpec& spec);
  TiedParts parts_of(const Row& row) const;
  // The points' positions, a row each, and their weighted sum.
  std::pair<Matrix, Matrix> add_blend(const std::string& name, Blend AttachedVertex::*member);

  const BodyModel* bodies_;
  std::vector<Row> rows_;
};

}  // namespace yasps
