#pragma once

#include "engine/simulation/frame.h"
#include "engine/simulation/report/readings.h"

namespace yasps {

// Both are in the world's own numbering.
std::vector<Surface> surfaces_of(const BodyModel& bodies, int world);
std::vector<Plane> planes_of(const BodyModel& bodies);

class FrameReport {
 public:
  // `contact` may be null.
  FrameReport(ModelContext& context, const BodyModel& bodies, Readings& readings, const ContactModel* contact)
      : context_(&context),
        bodies_(&bodies),
        readings_(&readings),
        contact_(contact),
        groups_(context.device()),
        totals_(context.device()) {}

  // Fills in the bodies, energies and contacts of a frame for each of these worlds.
  void report(Segment worlds, std::span<Frame> frames);

 private:
  void report_bodies(Segment worlds, std::span<Frame> frames);
  void report_energies(Segment worlds, std::span<Frame> frames);
  void report_pair_forces(Segment worlds, std::span<Frame> frames) const;
  void report_vertex_forces(Segment worlds, std::span<Frame> frames) const;

  ModelContext* context_;
  const BodyModel* bodies_;
  Readings* readings_;
  const ContactModel* contact_;
  KeyGroups groups_;
  Buffer<double> totals_;
};

}  // namespace yasps
