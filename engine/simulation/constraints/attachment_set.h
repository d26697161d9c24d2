#pragma once

#include "engine/simulation/constraints/attachment_points.h"
#include "engine/simulation/constraints/link_set.h"

namespace yasps {

// The primitive has an instance for each attached vertex.
class AttachmentSet final : public LinkSet {
 public:
  // `places` are among the scene's attachments.
  AttachmentSet(ModelContext& context, const BodyModel& bodies, const LinkDefinition& definition,
                std::span<const int> places, std::string state_name);

  std::string describe(int instance, int tie) const override;
  void report(Segment worlds, std::span<Frame> frames) const override;

 private:
  struct Row {
    const AttachmentSpec* spec;
    AttachedVertex vertex;
    double mass;  // its share of the lighter body's
    double size;
    double clearance;
    int first;  // row of its attachment
  };

  void add_rows(const AttachmentSpec& spec, int world, int in_world);
  TiedParts parts_of(const Row& row) const;
  // The points' positions, a row each, and their weighted sum.
  std::pair<Matrix, Matrix> add_blend(const std::string& name, Blend AttachedVertex::*member);

  const BodyModel* bodies_;
  std::vector<Row> rows_;
};

}  // namespace yasps
