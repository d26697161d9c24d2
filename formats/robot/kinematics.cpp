#include "formats/robot/kinematics.h"

#include <Eigen/Cholesky>
#include <Eigen/Geometry>

namespace yasps::robot {
namespace {

Pose move_of(const Joint& joint, const JointMotion& motion) {
  const double travel = motion.coordinate - joint.zero;
  if (joint.kind == Joint::Kind::slider) return {Mat3::identity(), travel * joint.axis};
  const Pose move = joint.kind == Joint::Kind::hinge ? Pose{rotation_about(joint.axis, travel)} : motion.move;
  return Pose{Mat3::identity(), joint.point} * move * Pose{Mat3::identity(), -joint.point};
}

std::vector<Twist> freedoms_of(const Joint& joint, const Pose& pose) {
  const auto about = [point = pose * joint.point](Vec3 axis) { return Twist{axis, cross(point, axis)}; };
  if (joint.kind == Joint::Kind::slider) return {{{}, pose.rotation * joint.axis}};
  if (joint.kind == Joint::Kind::hinge) return {about(pose.rotation * joint.axis)};
  std::vector<Twist> twists;
  for (int k = 0; joint.kind == Joint::Kind::free && k < 3; ++k) twists.push_back({{}, Mat3::identity()[k]});
  for (int k = 0; k < 3; ++k) twists.push_back(about(transpose(pose.rotation)[k]));
  return twists;
}

// Its axis times its angle.
Vec3 rotation_vector(const Mat3& rotation) {
  Eigen::Matrix3d matrix;
  for (int k = 0; k < 9; ++k) matrix(k / 3, k % 3) = rotation[k / 3][k % 3];
  const Eigen::AngleAxisd turn(matrix);
  return turn.angle() * Vec3{turn.axis().x(), turn.axis().y(), turn.axis().z()};
}

double error_of(const Model& model, const CouplingSpec& equality, const Posture& posture) {
  double error = -equality.motor.value().position.value().number;
  for (const CouplingSpec::Term& term : equality.terms) {
    const double d = posture[Model::find(model.joints, term.joint.name)].coordinate - term.zero;
    error += d * (term.weight + d * (term.higher[0] + d * (term.higher[1] + d * term.higher[2])));
  }
  return error;
}

// Levenberg and Marquardt's method on what closures and equalities are off by.
class LoopCloser {
 public:
  LoopCloser(const Model& model, const std::vector<bool>& given) : model_(model) {
    for (int j = 0; j < count_of(model.joints); ++j) {
      for (int k = 0; !given[j] && k < model.joints[j].freedoms(); ++k) unknowns_.emplace_back(j, k);
    }
    for (const Link& link : model.links) size_ = std::max(size_, norm(link.pose.origin));
  }

  std::optional<std::string> run(Posture& posture) const {
    constexpr int kMostIterations = 200;
    constexpr double kClosed = 1e-12;
    // A file's own numbers may be so rounded that a loop with no freedom to spare stays open by this much.
    constexpr double kTolerated = 1e-5;
    std::vector<std::string> names;
    Eigen::VectorXd errors = errors_of(posture, &names);
    double damping = 1e-3;
    for (int k = 0; k < kMostIterations && errors.norm() > kClosed && damping < 1e6 && !unknowns_.empty();
         ++k) {
      const Eigen::MatrixXd slopes = slopes_at(posture, errors);
      Eigen::MatrixXd normal = slopes * slopes.transpose();
      normal.diagonal().array() += damping * errors.norm() + 1e-14;
      const Eigen::VectorXd step = -slopes.transpose() * normal.ldlt().solve(errors);
      Posture next = posture;
      for (int u = 0; u < count_of(unknowns_); ++u) nudge(next, u, step[u], true);
      const Eigen::VectorXd next_errors = errors_of(next);
      const bool is_better = next_errors.norm() < errors.norm();
      damping *= is_better ? 0.3 : 10;
      if (!is_better) continue;
      posture = std::move(next);
      errors = next_errors;
    }
    Eigen::Index worst = 0;
    if (names.empty() || errors.cwiseAbs().maxCoeff(&worst) <= kTolerated) return std::nullopt;
    return names[worst];
  }

 private:
  // In radians, and in lengths of the longest link.
  Eigen::VectorXd errors_of(const Posture& posture, std::vector<std::string>* names = nullptr) const {
    std::vector<double> errors;
    const Arrangement arrangement = arrange(model_, posture);
    for (const Closure& closure : model_.closures) {
      const Pose first = arrangement.link(closure.links[0]).pose * closure.frames[0];
      const Pose second = arrangement.link(closure.links[1]).pose * closure.frames[1];
      const Vec3 gap = (second.origin - first.origin) / length();
      const Vec3 turn =
          closure.is_weld ? rotation_vector(second.rotation * transpose(first.rotation)) : Vec3{};
      errors.insert(errors.end(), {gap.x, gap.y, gap.z, turn.x, turn.y, turn.z});
      if (names != nullptr) names->resize(errors.size(), closure.name);
    }
    for (const CouplingSpec& coupling : model_.couplings) {
      if (!coupling.is_equality) continue;
      errors.push_back(error_of(model_, coupling, posture));
      if (names != nullptr) names->push_back(coupling.name);
    }
    return Eigen::Map<Eigen::VectorXd>(errors.data(), count_of(errors));
  }

  Eigen::MatrixXd slopes_at(const Posture& posture, const Eigen::VectorXd& errors) const {
    constexpr double kProbe = 1e-7;
    Eigen::MatrixXd slopes(errors.size(), unknowns_.size());
    for (int u = 0; u < count_of(unknowns_); ++u) {
      Posture probed = posture;
      nudge(probed, u, kProbe, false);
      slopes.col(u) = (errors_of(probed) - errors) / kProbe;
      // A joint that is pressed against its limit stays there.
      const Joint& joint = model_.joints[unknowns_[u].first];
      const double coordinate = posture[unknowns_[u].first].coordinate;
      const double descent = -slopes.col(u).dot(errors);
      if (joint.has_coordinate() &&
          (descent < 0 ? coordinate <= joint.drive.lowest : coordinate >= joint.drive.highest))
        slopes.col(u).setZero();
    }
    return slopes;
  }

  void nudge(Posture& posture, int unknown, double amount, bool is_limited) const {
    const auto [j, k] = unknowns_[unknown];
    const Joint& joint = model_.joints[j];
    JointMotion& motion = posture[j];
    if (joint.has_coordinate()) {
      motion.coordinate += joint.kind == Joint::Kind::slider ? amount * length() : amount;
    } else if (k < 3) {
      motion.move.rotation = motion.move.rotation * rotation_about(Mat3::identity()[k], amount);
    } else {
      motion.move.origin[k - 3] += amount * length();
    }
    if (is_limited) keep_within_limits(joint, motion);
  }

  double length() const { return size_ > 0 ? size_ : 1; }

  const Model& model_;
  std::vector<std::pair<int, int>> unknowns_;  // joints, and their freedoms
  double size_ = 0;
};

}  // namespace

Mat3 rotation_from(std::span<const double> quaternion, const SourceLocation& where) {
  const Vec3 imaginary{quaternion[1], quaternion[2], quaternion[3]};
  const double squared = quaternion[0] * quaternion[0] + squared_norm(imaginary);
  if (!(squared > 0 && is_finite(squared))) throw InputError(where, "a quaternion cannot be zero");
  const Mat3 skew = cross_matrix(imaginary);
  return Mat3::identity() + 2 / squared * (quaternion[0] * skew + skew * skew);
}

Mat3 rotation_from_z(Vec3 direction) {
  const Vec3 axis = cross({0, 0, 1}, direction);
  const double sine = norm(axis);
  if (sine < 1e-14) return direction.z > 0 ? Mat3::identity() : Mat3{{1, 0, 0}, {0, -1, 0}, {0, 0, -1}};
  const Mat3 skew = cross_matrix(axis / sine);
  return Mat3::identity() + sine * skew + (1 - direction.z) * (skew * skew);
}

Posture zero_posture(const Model& model) {
  Posture posture;
  for (const Joint& joint : model.joints) posture.push_back({joint.zero});
  return posture;
}

void set_position(const Model& model, const Joint& joint, std::span<const double> numbers,
                  const SourceLocation& where, JointMotion& motion) {
  if (joint.has_coordinate()) {
    motion.coordinate = numbers[0];
  } else if (joint.kind == Joint::Kind::ball) {
    motion.move = {rotation_from(numbers, where)};
  } else {
    motion.move = model.links[joint.link].pose.inverse() *
                  Pose{rotation_from(numbers.last(4), where), {numbers[0], numbers[1], numbers[2]}};
  }
}

double keep_within_limits(const Joint& joint, JointMotion& motion) {
  if (joint.has_coordinate()) {
    const double within = std::clamp<double>(motion.coordinate, joint.drive.lowest, joint.drive.highest);
    return std::fabs(within - std::exchange(motion.coordinate, within));
  }
  const Vec3 turn = rotation_vector(motion.move.rotation);
  if (norm(turn) <= joint.drive.highest) return 0;
  motion.move.rotation = rotation_about(normalized(turn), joint.drive.highest);
  return norm(turn) - joint.drive.highest;
}

Arrangement arrange(const Model& model, const Posture& posture) {
  Arrangement result;
  result.joints.resize(model.joints.size());
  result.freedoms.resize(model.joints.size());
  for (const Link& link : model.links) {
    Placed placed = result.link(link.parent);
    placed.pose = placed.pose * link.pose;
    for (const int j : link.joints) {
      placed.pose = placed.pose * move_of(model.joints[j], posture[j]);
      const std::vector<Twist>& freedoms = result.freedoms[j] = freedoms_of(model.joints[j], placed.pose);
      for (std::size_t k = 0; k < freedoms.size(); ++k) {
        placed.twist.spin += posture[j].rates[k] * freedoms[k].spin;
        placed.twist.velocity += posture[j].rates[k] * freedoms[k].velocity;
      }
      result.joints[j] = placed;
    }
    result.links.push_back(placed);
  }
  return result;
}

// M is by the composite rigid body method (Featherstone 2008, section 6.2).
double felt_inertia(const Model& model, const std::vector<std::pair<int, double>>& weights) {
  const Arrangement arrangement = arrange(model, zero_posture(model));
  std::vector<Inertia> carried(model.links.size());
  for (int l = count_of(model.links) - 1; l >= 0; --l) {
    carried[l] = carried[l] + model.links[l].inertia.placed(arrangement.links[l].pose);
    if (const int parent = model.links[l].parent; parent != kWorld)
      carried[parent] = carried[parent] + carried[l];
  }
  std::vector<int> starts{0};
  for (const Joint& joint : model.joints) starts.push_back(starts.back() + joint.freedoms());
  Eigen::MatrixXd mass = Eigen::MatrixXd::Zero(starts.back(), starts.back());
  for (int j = 0; j < count_of(model.joints); ++j) {
    const Inertia& load = carried[model.joints[j].link];
    for (int k = 0; k < model.joints[j].freedoms(); ++k) {
      const Twist& own = arrangement.freedoms[j][k];
      for (int l = model.joints[j].link; l != kWorld; l = model.links[l].parent) {
        for (const int above : model.links[l].joints) {
          for (int m = 0; m < model.joints[above].freedoms(); ++m) {
            const Twist& other = arrangement.freedoms[above][m];
            mass(starts[j] + k, starts[above] + m) = mass(starts[above] + m, starts[j] + k) =
                load.mass * dot(own.at(load.center), other.at(load.center)) +
                dot(own.spin, load.moments * other.spin);
          }
        }
      }
    }
  }
  for (int j = 0; j < count_of(model.joints); ++j)
    mass.diagonal().segment(starts[j], model.joints[j].freedoms()).array() += model.joints[j].drive.armature;
  Eigen::VectorXd along = Eigen::VectorXd::Zero(starts.back());
  for (const auto& [joint, weight] : weights) along[starts[joint]] += weight;
  const double mobility = along.dot(mass.ldlt().solve(along));
  return mobility > 0 ? 1 / mobility : 0;
}

std::optional<std::string> close_loops(const Model& model, const std::vector<bool>& given, Posture& posture) {
  // A joint that mimics another takes the whole move. A chain of them may be listed in any order.
  for (std::size_t pass = 0, moved = 1; moved > 0 && pass < model.couplings.size(); ++pass) {
    moved = 0;
    for (const CouplingSpec& coupling : model.couplings) {
      const int follower = Model::find(model.joints, coupling.terms[0].joint.name);
      if (!coupling.is_mimic() || given[follower]) continue;
      const DriveSpec& drive = model.joints[follower].drive;
      double& coordinate = posture[follower].coordinate;
      const double wanted =
          std::clamp<double>(coordinate - error_of(model, coupling, posture), drive.lowest, drive.highest);
      moved += std::fabs(wanted - std::exchange(coordinate, wanted)) > 1e-14 ? 1 : 0;
    }
  }
  return LoopCloser(model, given).run(posture);
}

}  // namespace yasps::robot
