#include "engine/simulation/report/reading_kernels.h"

#include <bit>

#include "engine/device/parallel.h"
#include "engine/simulation/bodies/nearest_rotation.h"

namespace yasps {
namespace {

struct BodySums {
  Weighing weighing;
  WorldSlice slice;
  bool together;
  bool of_pose;  // otherwise of the motion
  BodyReading* readings;

  YASPS_HD Segment instances(int k) const {
    const int first = slice[together ? k * slice.each() : k];
    return {first, first + (together ? slice.each() : 1)};
  }
  YASPS_HD const Vec3* points() const { return of_pose ? weighing.rest : weighing.positions; }
  YASPS_HD Vec3 origin(int k) const { return points()[weighing.entries[(*this)(k).begin].first]; }

  YASPS_HD Segment operator()(int k) const {
    return {weighing.starts[instances(k).begin], weighing.starts[instances(k).end]};
  }
  YASPS_HD BulkMeter::Moments operator()(int k, int begin, int end, int stride) const {
    const Vec3 from = origin(k);
    BulkMeter::Moments sum;
    for (int e = begin; e < end; e += stride) {
      sum = sum + BulkMeter::Moments::of(weighing.entries[e], points(), from, [this](int slot) {
              return of_pose ? weighing.positions[slot] - weighing.rest[slot] : weighing.velocities[slot];
            });
    }
    return sum;
  }
  YASPS_HD void operator()(int k, const BulkMeter::Moments& sum) const {
    if (!of_pose) {
      const BulkMotion motion = motion_of(sum, origin(k));
      readings[k].velocity = motion.velocity;
      readings[k].spin = exact_spin(motion);
      readings[k].angular_velocity = readings[k].spin / weighing.angle_unit;
      return;
    }
    const BulkMeter::Moments mean = sum.centered();
    const Placement& placement = weighing.placements[instances(k).begin];
    const bool is_one = !together || slice.each() == 1;
    readings[k].center_of_mass = (is_one ? placement.center : origin(k) + mean.position) + mean.velocity;
    readings[k].orientation = nearest_turn(mean.spread + mean.flow).rotation() * placement.rotation;
  }
};

template <class Range>
void add_totals(Device& device, int count, const Range& range, const double* values, const int* members,
                const Key* worlds, double* totals) {
  sum_segments<double>(
      device, count, range,
      [=] YASPS_HD(int /*k*/, int begin, int end, int stride) {
        double sum = 0;
        for (int k = begin; k < end; k += stride) sum += values[members == nullptr ? k : members[k]];
        return sum;
      },
      [=] YASPS_HD(int k, double sum) { totals[worlds == nullptr ? k : worlds[k]] += sum; });
}

struct EqualParts {
  int first;
  int each;

  YASPS_HD Segment operator()(int k) const { return {first + k * each, first + (k + 1) * each}; }
};

void group_by_world(Device& device, int count, const Owners& owners, int in_world, Segment worlds,
                    KeyGroups& groups) {
  const KeyGroups::Entries entries = groups.entries(count);
  for_each(device, count, [=] YASPS_HD(int row) {
    const int world = owners(row) / in_world;
    entries.keys[row] = world >= worlds.begin && world < worlds.end ? world - worlds.begin : KeyGroups::kSkip;
    entries.members[row] = row;
  });
  groups.group(static_cast<int>(std::bit_width(static_cast<unsigned>(worlds.end - worlds.begin) + 1)));
}

}  // namespace

void read_bodies(const Weighing& weighing, WorldSlice instances, bool together,
                 Buffer<BodyReading>& readings) {
  const int count = instances.count() / (together ? instances.each() : 1);
  for (const bool of_pose : {true, false}) {
    const BodySums sums{weighing, instances, together, of_pose, readings.resize(count)};
    sum_segments<BulkMeter::Moments>(readings.device(), count, sums, sums, sums);
  }
}

void read_contact_forces(Device& device, LedgerView pairs, WorldSlice instances, Vec3* forces) {
  for_each(device, instances.worlds.end - instances.worlds.begin, [=] YASPS_HD(int k) {
    const Key first = instances[k * instances.each()];
    const Key each = Key{2} * instances.in_world;
    forces[k] = pairs.total(first * each, (first + instances.each()) * each).force;
  });
}

void read_points(Device& device, PointList points, const Vec3* by_slot, Vec3* values) {
  for_each(device, points.size(), [=] YASPS_HD(int k) { values[k] = by_slot[points.slot(k)]; });
}

void read_vertex_forces(Device& device, PointList points, LedgerView vertices, Vec3* forces) {
  for_each(device, points.size(), [=] YASPS_HD(int k) {
    const Key first = Key{2} * points.place(k);
    forces[k] = vertices.total(first, first + 2).force;
  });
}

void read_joints(Device& device, const JointSet::Readout& readout, int joint, int worlds,
                 JointQuantity quantity, double* values) {
  for_each(device, worlds, [=] YASPS_HD(int world) {
    const int row = world * readout.in_world + joint;
    values[world] = quantity == JointQuantity::coordinate ? readout.coordinate_of(row)
                    : quantity == JointQuantity::velocity ? readout.velocity_of(row)
                                                          : readout.motor_force_of(row);
  });
}

void copy_columns(Device& device, const double* from, int stride, int rows, int width, double* to) {
  for_each(device, rows * width,
           [=] YASPS_HD(int k) { to[k] = from[static_cast<std::size_t>(k / width) * stride + k % width]; });
}

std::vector<double> read_world(ModelContext& context, const Attribute& attribute, int world) {
  if (context.world_count() == 1) return context.evaluator().read(attribute);
  const Clocks& clocks = context.clocks();
  const int width = attribute.shape().size();
  KeyGroups groups(context.device());
  group_by_world(context.device(), attribute.domain().count(),
                 owners_of(attribute.domain(), clocks.instances()), clocks.in_world(), {world, world + 1},
                 groups);
  if (groups.count() == 0) return {};
  const int count = download(context.device(), groups.offsets() + 1, 1)[0];
  Buffer<double> rows(context.device(), static_cast<std::size_t>(count) * width);
  const double* values = context.evaluator().values(attribute);
  const int* members = groups.members();
  double* row = rows.data();
  for_each(context.device(), rows.count(), [=] YASPS_HD(int k) {
    row[k] = values[static_cast<std::size_t>(members[k / width]) * width + k % width];
  });
  return rows.download();
}

std::vector<double> sum_by_world(ModelContext& context, const Attribute& attribute, Segment worlds,
                                 KeyGroups& groups, Buffer<double>& totals) {
  Device& device = context.device();
  const Domain& domain = attribute.domain();
  const int count = worlds.end - worlds.begin;
  if (domain.count() == 0) return std::vector<double>(count);
  const double* values = context.evaluator().values(attribute);
  totals.zero(count);
  if (domain.is_dynamic()) {
    const Clocks& clocks = context.clocks();
    group_by_world(device, domain.count(), owners_of(domain, clocks.instances()), clocks.in_world(), worlds,
                   groups);
    add_totals(device, groups.count(), Offsets{groups.offsets()}, values, groups.members(), groups.keys(),
               totals.data());
  } else {
    for (const Segment rows : WorldRows(domain, context.world_count()).rows_of(worlds))
      add_totals(device, count, EqualParts{rows.begin, (rows.end - rows.begin) / count}, values, nullptr,
                 nullptr, totals.data());
  }
  return totals.download();
}

}  // namespace yasps
