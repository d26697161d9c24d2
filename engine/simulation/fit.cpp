#include "engine/simulation/fit.h"

#include <LBFGSB.h>

#include <algorithm>

namespace yasps {
namespace {

using Eigen::VectorXd;

// The minimiser sees each entry on a scale on which a change of 1 is large but not wild, whatever its unit.
class Coordinate {
 public:
  // `size` is that of the parameter's largest entry.
  Coordinate(const FitParameter& parameter, double size)
      : min_(parameter.min), max_(parameter.max), is_logarithmic_(min_ > 0 && max_ >= kWideRange * min_) {
    const double range = max_ - min_;
    unit_ = is_finite(range) ? std::clamp(size / 2, range / 20, range / 4) : (size > 0 ? size / 2 : 1);
  }

  double of(double value) const { return is_logarithmic_ ? std::log(value) : value / unit_; }
  double value_at(double coordinate) const {
    return std::clamp(is_logarithmic_ ? std::exp(coordinate) : coordinate * unit_, min_, max_);
  }
  double slope_at(double value) const { return is_logarithmic_ ? value : unit_; }
  double least() const { return of(min_); }
  double most() const { return of(max_); }

 private:
  static constexpr double kWideRange = 20;

  double min_;
  double max_;
  bool is_logarithmic_;
  double unit_ = 1;
};

struct FitHasEnded {};

// A try as the minimiser sees it.
struct Sample {
  VectorXd point;
  VectorXd slopes;
  double loss = 0;
  double height = 0;  // the loss without its jumps
};

// The loss jumps a little wherever the integrator takes another number of steps, and a line search would stop
// at the first such place. Over a short way, the trapezoid rule gives the change without them, as in the
// approximate Wolfe conditions (Hager and Zhang 2005).
double height_of(const Sample& sample, const Sample& from) {
  constexpr double kShortWay = 0.25;
  constexpr double kLargestJump = 0.1;
  const VectorXd way = sample.point - from.point;
  const double change = sample.loss - from.loss;
  const double smooth = way.dot(sample.slopes + from.slopes) / 2;
  const bool is_jump = way.lpNorm<Eigen::Infinity>() <= kShortWay &&
                       std::fabs(change - smooth) <= kLargestJump * std::fabs(from.loss);
  return from.height + (is_jump ? smooth : change);
}

class Fitter {
 public:
  Fitter(Simulation& simulation, const std::function<void(const FitTry&)>& report)
      : simulation_(simulation), fit_(simulation.spec().fit.value()), report_(report) {
    std::vector<double> start;
    for (const FitParameter& parameter : fit_.parameters) {
      const std::vector<double> values = first_values(parameter);
      const double size = std::fabs(std::ranges::max(values, {}, [](double v) { return std::fabs(v); }));
      for (const double value : values) start.push_back(coordinates_.emplace_back(parameter, size).of(value));
      result_.best.parameters[parameter.name] = values;
    }
    lowest_.point = Eigen::Map<VectorXd>(start.data(), count_of(start));
  }

  FitResult run() {
    // A line search fails where the loss has a kink or a jump. It then starts afresh, with shorter steps.
    constexpr int kMostFreshStarts = 3;
    try {
      for (int idle = 0; idle < kMostFreshStarts; reach_ /= 8) {
        const double before = result_.tries > 0 ? result_.best.gradient.loss : kInfinity;
        if (minimize()) break;
        idle = has_gained_on(before) ? 0 : idle + 1;
      }
      result_.has_converged = true;
    } catch (const FitHasEnded&) {
    }
    for (const auto& [name, values] : result_.best.parameters) write_fit_values(simulation_, name, values);
    simulation_.reset();
    return result_;
  }

  // For the library, whose x is the change from the point where it started, in units of the reach.
  double operator()(const VectorXd& x, VectorXd& gradient) {
    const VectorXd point = origin_ + reach_ * x;
    const std::optional<Sample> sample =
        result_.tries > 0 && point == lowest_.point ? lowest_ : attempt(point);
    if (sample) {
      gradient = reach_ / scale_ * sample->slopes;
      return sample->height / scale_;
    }
    // It is told of a parabola whose least lies a quarter of the way there.
    gradient = -3 * reach_ / scale_ * lowest_.slopes;
    return (lowest_.height + std::fabs(lowest_.slopes.dot(point - lowest_.point))) / scale_;
  }

 private:
  std::vector<double> first_values(const FitParameter& parameter) {
    std::vector<double> values = read_fit_values(simulation_, parameter.name);
    const std::size_t width = size_of(fit_shape(simulation_, parameter.name));
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (values[k] != values[k % width])
        throw InputError(parameter.where, "'", parameter.name,
                         "' differs from world to world, but a fit finds one value for them all; give it one "
                         "to start from");
      if (values[k] < parameter.min || values[k] > parameter.max)
        throw InputError(parameter.where, "'", parameter.name, "' starts at ", values[k],
                         ", which is outside its bounds");
    }
    values.resize(width);
    return values;
  }

  // Returns whether the library has come to its own end.
  bool minimize() {
    const auto size = static_cast<Eigen::Index>(coordinates_.size());
    origin_ = lowest_.point;
    VectorXd least(size);
    VectorXd most(size);
    for (Eigen::Index k = 0; k < size; ++k) {
      least[k] = std::min((coordinates_[k].least() - origin_[k]) / reach_, 0.0);
      most[k] = std::max((coordinates_[k].most() - origin_[k]) / reach_, 0.0);
    }
    LBFGSpp::LBFGSBParam<double> settings;
    settings.m = 20;
    settings.epsilon = 1e-10;
    settings.epsilon_rel = 0;
    settings.past = 0;
    settings.max_linesearch = 8;
    VectorXd x = VectorXd::Zero(size);
    double loss = 0;
    try {
      LBFGSpp::LBFGSBSolver<double>(settings).minimize(*this, x, loss, least, most);
    } catch (const std::logic_error&) {
      return false;
    } catch (const std::runtime_error&) {
      if (is_trying_) throw;
      return false;
    }
    return true;
  }

  VectorXd slopes_of(const FitTry& tried) const {
    VectorXd slopes(coordinates_.size());
    Eigen::Index k = 0;
    for (const FitParameter& parameter : fit_.parameters) {
      const std::vector<double>& values = tried.parameters.at(parameter.name);
      for (std::size_t e = 0; e < values.size(); ++e, ++k)
        slopes[k] = tried.gradient.by_parameter.at(parameter.name)[e] * coordinates_[k].slope_at(values[e]);
    }
    return slopes;
  }

  bool has_gained_on(double loss) const {
    const double best = result_.best.gradient.loss;
    return loss - best > fit_.tolerance * std::fabs(best);
  }

  // Nothing if it fails.
  std::optional<Sample> attempt(const VectorXd& point) {
    if (result_.tries == fit_.max_tries) throw FitHasEnded();
    is_trying_ = true;
    FitTry tried{++result_.tries, result_.best.parameters};
    // The first try takes the given values as they are, with no round-off from the coordinates.
    if (tried.number > 1) {
      Eigen::Index k = 0;
      for (const FitParameter& parameter : fit_.parameters) {
        for (double& value : tried.parameters.at(parameter.name)) {
          value = coordinates_[k].value_at(point[k]);
          ++k;
        }
      }
    }
    evaluate(tried);
    tried.is_best =
        tried.error.empty() && (tried.number == 1 || tried.gradient.loss < result_.best.gradient.loss);
    if (tried.is_best) result_.best = tried;
    const double move = (point - lowest_.point).lpNorm<Eigen::Infinity>();
    std::optional<Sample> sample =
        tried.error.empty() ? std::optional(take_sample(point, tried)) : std::nullopt;
    report_(tried);
    is_trying_ = false;
    best_losses_.push_back(result_.best.gradient.loss);
    if (has_settled(move)) {
      result_.has_converged = true;
      throw FitHasEnded();
    }
    return sample;
  }

  Sample take_sample(const VectorXd& point, const FitTry& tried) {
    Sample sample{point, slopes_of(tried), tried.gradient.loss, tried.gradient.loss};
    if (tried.number == 1) {
      const double size = std::max(std::fabs(sample.loss), sample.slopes.norm());
      scale_ = size > 0 ? size : 1;
    } else {
      sample.height = height_of(sample, lowest_);
    }
    if (tried.number == 1 || sample.height < lowest_.height) lowest_ = sample;
    return sample;
  }

  void evaluate(FitTry& tried) {
    try {
      for (const auto& [name, values] : tried.parameters) write_fit_values(simulation_, name, values);
      tried.gradient = find_gradient(simulation_);
    } catch (const InputError& error) {
      if (tried.number == 1) throw;
      tried.error = error.what();
    } catch (const SolverError& error) {
      if (tried.number == 1) throw;
      tried.error = error.what();
    }
  }

  bool has_settled(double move) const {
    constexpr std::size_t kPatience = 20;
    constexpr double kLeastMove = 1e-6;
    // A sum of squares that has fallen so far has residuals of a hundred-thousandth of their first size.
    constexpr double kLeastLoss = 1e-10;
    const double best = best_losses_.back();
    if (best_losses_.size() == 1) return false;
    return move < kLeastMove || (best >= 0 && best < kLeastLoss * best_losses_[0]) ||
           (best_losses_.size() > kPatience &&
            !has_gained_on(best_losses_[best_losses_.size() - 1 - kPatience]));
  }

  Simulation& simulation_;
  const FitSpec& fit_;
  const std::function<void(const FitTry&)>& report_;
  std::vector<Coordinate> coordinates_;
  Sample lowest_;
  VectorXd origin_;
  double reach_ = 1;
  double scale_ = 1;  // of the loss
  bool is_trying_ = false;
  std::vector<double> best_losses_;  // after each try
  FitResult result_;
};

}  // namespace

FitResult fit_parameters(Simulation& simulation, const std::function<void(const FitTry&)>& report) {
  start_fit_run(simulation);
  return Fitter(simulation, report).run();
}

}  // namespace yasps
