#include "engine/simulation/edit/edit_kernels.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

// What was given may have been rounded to single precision.
constexpr double kGivenWithin = 1e-5;

template <class Fails>
int first_failure(Device& device, int count, const Fails& fails) {
  return reduce(device, count, count, Least{}, [=] YASPS_HD(int k) { return fails(k) ? k : count; });
}

YASPS_HD bool is_rotation(const Mat3& a) {
  const Mat3 misfit = a * transpose(a) - Mat3::identity();
  return max_abs(misfit.x) + max_abs(misfit.y) + max_abs(misfit.z) < 10 * kGivenWithin && determinant(a) > 0;
}

YASPS_HD Vec3 velocity_at(const BodyReading& body, Vec3 point) {
  return body.velocity + cross(body.spin, point - body.center_of_mass);
}

struct BodyMove {
  const BodyReading* readings;
  BodyQuantity quantity;
  const double* values;
  bool is_planar;
  double angle_unit;
  Move* moves;

  // Returns whether it is impossible.
  YASPS_HD bool operator()(int world) const {
    const BodyReading& body = readings[world];
    Move& move = moves[world] = {body.center_of_mass, {}, {}, body.velocity, body.spin};
    if (quantity == BodyQuantity::orientation) {
      const Mat3& wanted = reinterpret_cast<const Mat3*>(values)[world];
      move.turn = nearest_turn(wanted * transpose(body.orientation));
      if (!is_planar) return !is_rotation(wanted);
      const bool tilts = std::fabs(move.turn.imaginary.x) + std::fabs(move.turn.imaginary.y) > kGivenWithin;
      move.turn.imaginary.x = move.turn.imaginary.y = 0;
      return tilts || !is_rotation(wanted);
    }
    const Vec3 wanted = reinterpret_cast<const Vec3*>(values)[world];
    if (quantity == BodyQuantity::angular_velocity) {
      move.added_spin = angle_unit * wanted - body.spin;
      return is_planar && (wanted.x != 0 || wanted.y != 0);
    }
    if (quantity == BodyQuantity::velocity) {
      move.added_velocity = wanted - body.velocity;
    } else {
      move.shift = wanted - body.center_of_mass;
    }
    return is_planar && wanted.z != 0;
  }
};

struct JointMove {
  JointChange change;
  const std::uint8_t* differs;
  Move* moves;

  // Returns whether it is impossible.
  YASPS_HD bool operator()(int world) const {
    const int row = world * change.readout.in_world + change.joint;
    const JointSet::Placing& placing = change.placings[row];
    const Vec3 axis = change.sign * normalized(placing.axis);
    const BodyReading staying = change.staying == nullptr ? BodyReading{} : change.staying[world];
    const double wanted = change.readout.unit * change.values[world];
    Move& move = moves[world] = {placing.point, {}, {}, velocity_at(staying, placing.point), staying.spin};
    if (change.is_velocity) {
      const BodyReading& moving = change.moving[world];
      const Vec3 present =
          change.is_angular ? moving.spin - move.spin : velocity_at(moving, move.pivot) - move.velocity;
      (change.is_angular ? move.added_spin : move.added_velocity) = (wanted - dot(present, axis)) * axis;
      return false;
    }
    const double step = wanted - change.readout.unit * change.readout.coordinate_of(row);
    if (change.is_angular) {
      move.turn = {std::cos(step / 2), std::sin(step / 2) * axis};
    } else {
      move.shift = step * axis;
      move.added_velocity = cross(move.spin, move.shift);
    }
    const double slack = 1e-7 * std::fabs(wanted);
    return differs[world] != 0 && (wanted + slack < placing.lowest || wanted - slack > placing.highest);
  }
};

struct MissedCoordinate {
  JointChange change;
  const std::uint8_t* differs;

  YASPS_HD bool operator()(int world) const {
    const double miss =
        change.readout.coordinate_of(world * change.readout.in_world + change.joint) - change.values[world];
    return differs[world] != 0 && !(std::fabs(miss) * change.readout.unit < 1e-3);
  }
};

struct IsSet {
  const std::uint8_t* flags;

  YASPS_HD bool operator()(int k) const { return flags[k] != 0; }
};

// The gradient that fits best. Across a flat body, where the vertices do not tell, it is that of a rigid
// motion.
YASPS_HD Mat3 best_gradient(const BulkMeter::Moments& mean, const Mat3& rigid) {
  const double size = trace(mean.spread);
  if (!(size > 0)) return {};
  const Mat3 inverted = (1 / size) * inverse((1 / size) * mean.spread + 1e-8 * Mat3::identity());
  Mat3 gradient = rigid;
  for (int pass = 0; pass < 3; ++pass) gradient += (mean.flow - gradient * mean.spread) * inverted;
  return gradient;
}

void scatter(Device& device, const PointGoals& goals, PointList vertices, const Vec3* values, Vec3* by_slot) {
  for_each(device, vertices.size(), [=] YASPS_HD(int k) {
    const int slot = vertices.slot(k);
    if (goals.chosen[goals.instance_of[slot]] != 0) by_slot[slot] = values[k];
  });
}

}  // namespace

bool find_changes(Device& device, int worlds, int width, const double* before, const double* after,
                  std::uint8_t* differs) {
  device.fill(differs, 0, worlds);
  for_each(device, worlds * width, [=] YASPS_HD(int k) {
    if (before[k] != after[k]) set_flag(differs + k / width);
  });
  return first_failure(device, worlds, IsSet{differs}) < worlds;
}

void choose_instances(const std::uint8_t* differs, const Buffer<std::uint8_t>& own,
                      Buffer<std::uint8_t>& chosen) {
  const std::uint8_t* within = own.data();
  const int in_world = own.count();
  std::uint8_t* flags = chosen.data();
  for_each(chosen.device(), chosen.count(),
           [=] YASPS_HD(int i) { flags[i] = differs[i / in_world] & within[i % in_world]; });
}

void aim_by_moves(Device& device, const PointGoals& goals, const Move* by_world, int in_world) {
  for_each(device, goals.count, [=] YASPS_HD(int slot) {
    const int instance = goals.instance_of[slot];
    if (goals.chosen[instance] == 0) return;
    const Move& move = by_world[instance / in_world];
    const Mat3 turn = move.turn.rotation() - Mat3::identity();
    const Vec3 arm = goals.positions[slot] - move.pivot;
    const Vec3 swing = turn * arm;
    goals.new_positions[slot] += move.shift + swing;
    goals.new_velocities[slot] += turn * (goals.velocities[slot] - move.velocity - cross(move.spin, arm)) +
                                  move.added_velocity + cross(move.spin, swing) +
                                  cross(move.added_spin, arm + swing);
  });
  for_each(device, goals.instances, [=] YASPS_HD(int i) { goals.turns[i] = by_world[i / in_world].turn; });
}

int find_body_moves(const BodyReading* readings, BodyQuantity quantity, const double* values,
                    const SceneSpec& spec, Buffer<Move>& moves) {
  return first_failure(
      moves.device(), moves.count(),
      BodyMove{readings, quantity, values, spec.dimension == 2, spec.angle_unit(), moves.data()});
}

int find_joint_moves(const JointChange& change, const std::uint8_t* differs, Buffer<Move>& moves) {
  return first_failure(moves.device(), moves.count(), JointMove{change, differs, moves.data()});
}

int check_joints(Device& device, const JointChange& change, const std::uint8_t* differs, int worlds) {
  return first_failure(device, worlds, MissedCoordinate{change, differs});
}

void remember_joints(Device& device, const JointChange& change, const std::uint8_t* differs,
                     JointSet::Past past) {
  for_each(device, past.joints / change.readout.in_world, [=] YASPS_HD(int world) {
    double* motions =
        past.motions + std::size_t{JointSet::kMotions} * (world * change.readout.in_world + change.joint);
    if (differs[world] != 0)
      motions[change.is_velocity ? JointSet::kVelocity : JointSet::kCoordinate] =
          change.readout.unit * change.values[world];
  });
}

void restart_joints(Device& device, const JointSet::Readout& readout, const std::uint8_t* chosen,
                    JointSet::Past past) {
  for_each(device, past.joints, [=] YASPS_HD(int j) {
    if (chosen[past.parts[j].first] == 0 && chosen[past.parts[j].second] == 0) return;
    double* motions = past.motions + std::size_t{JointSet::kMotions} * j;
    motions[JointSet::kCoordinate] = motions[JointSet::kMotorGoal] = readout.unit * readout.coordinate_of(j);
    for (int k = 0; past.moves != nullptr && k < 2; ++k) past.moves[2 * j + k] = 0;
  });
}

void aim_by_vertices(const PointGoals& goals, PointList vertices, int each, const Vec3* values,
                     bool are_velocities, Buffer<AffineChange>& changes) {
  Device& device = changes.device();
  // What is fitted is the whole of a velocity, but only the change of a position.
  const auto kept = [=] YASPS_HD(int slot) { return are_velocities ? Vec3{} : goals.positions[slot]; };
  Vec3* wanted = are_velocities ? goals.new_velocities : goals.new_positions;
  AffineChange* change = changes.resize(goals.instances);
  scatter(device, goals, vertices, values, wanted);
  sum_segments<BulkMeter::Moments>(
      device, vertices.size() / each,
      [=] YASPS_HD(int k) {
        return Segment{k * each, (k + 1) * each};
      },
      [=] YASPS_HD(int k, int begin, int end, int stride) {
        const Vec3 origin = goals.positions[vertices.slot(k * each)];
        BulkMeter::Moments sum;
        for (int v = begin; v < end; v += stride) {
          sum = sum + BulkMeter::Moments::of({vertices.slot(v), vertices.slot(v), 1}, goals.positions, origin,
                                             [=](int slot) { return wanted[slot] - kept(slot); });
        }
        return sum;
      },
      [=] YASPS_HD(int k, const BulkMeter::Moments& sum) {
        const int slot = vertices.slot(k * each);
        const BulkMeter::Moments mean = sum.centered();
        const Quaternion turn = goals.turns[goals.instance_of[slot]] =
            are_velocities ? Quaternion{} : nearest_turn(mean.spread + mean.flow);
        const Mat3 rigid = are_velocities ? cross_matrix(exact_spin(motion_of(sum, {})))
                                          : turn.rotation() - Mat3::identity();
        change[goals.instance_of[slot]] = {goals.positions[slot] + mean.position, mean.velocity,
                                           best_gradient(mean, rigid)};
      });
  for_each(device, goals.count, [=] YASPS_HD(int slot) {
    if (goals.chosen[goals.instance_of[slot]] == 0) return;
    const AffineChange& own = change[goals.instance_of[slot]];
    wanted[slot] = kept(slot) + own.mean + own.gradient * (goals.positions[slot] - own.center);
  });
  scatter(device, goals, vertices, values, wanted);
}

void aim_halfway(Device& device, const PointGoals& goals, Vec3* places) {
  for_each(device, goals.count, [=] YASPS_HD(int slot) {
    const int instance = goals.instance_of[slot];
    places[slot] = goals.chosen[instance] == 0 ? goals.positions[slot]
                                               : transposed_times(goals.turns[instance].halved().rotation(),
                                                                  goals.new_positions[slot]);
  });
}

void write_positions(Device& device, const PointGoals& goals, Segment slots, int dimension, double* rows) {
  for_each(device, (slots.end - slots.begin) * dimension, [=] YASPS_HD(int k) {
    const int slot = slots.begin + k / dimension;
    if (goals.chosen[goals.instance_of[slot]] != 0) rows[k] = goals.new_positions[slot][k % dimension];
  });
}

int find_apart(const PointGoals& goals, const Vec3* a, const Vec3* b, const double* sizes, double share,
               Buffer<std::uint8_t>& flags) {
  std::uint8_t* flag = flags.zero(goals.instances);
  for_each(flags.device(), goals.count, [=] YASPS_HD(int slot) {
    const int instance = goals.instance_of[slot];
    if (goals.chosen[instance] != 0 &&
        !(max_abs(a[slot] - b[slot]) <= share * (sizes[instance] + max_abs(b[slot]) / 10)))
      set_flag(flag + instance);
  });
  return first_failure(flags.device(), goals.instances, IsSet{flag});
}

}  // namespace yasps
