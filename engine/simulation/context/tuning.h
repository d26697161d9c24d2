#pragma once

// The solver's constants, each with its reason. None is a length, a speed or a force: those come from the
// bodies.

#include "engine/base/portable.h"

namespace yasps::tuning {

// ---- Convergence

// The automatic tolerance of a step, as a fraction of the island's motion in that step. Newton's last step is
// taken too, so the error that remains is smaller still.
constexpr double kMotionTolerance = 0.005;
// Its bounds, as fractions of a body's size. The upper one keeps a fast flight from excusing a wrong shape.
// The lower one lets a body that is at rest end its step.
constexpr double kLoosestTolerance = 1e-3;
constexpr double kTightestTolerance = 1e-7;
// A body is in balance if the force that is left over is this fraction of its loads. Newton's last step
// leaves about the square of that.
constexpr double kImbalance = 0.03;
// A stated tolerance does not ask how fast the steps shrink, so a body that deforms must then be in balance
// to this fraction of that.
constexpr double kStatedImbalance = 0.3;
// An imbalance that no further step reduces must be this fraction of the allowed one, except in an affine
// body with a stated tolerance.
constexpr double kFinalImbalance = 0.2;
// Steps that shrink by a factor q have q / (1 - q) of their length still to go. A ratio above this is taken
// for this, since a single one is too noisy to say more.
constexpr double kSlowestContraction = 0.95;
// A solution is near once a step is within this many tolerances. From then on, linear solves also bound the
// force.
constexpr double kNearSteps = 30;
// Round-off is this many times the least that it could be.
constexpr double kRoundOff = 4 * 2.220446049250313e-16;
// Of the sum of the energies' sizes: each is the result of a few dozen operations.
constexpr double kEnergyRoundOff = 1e-14;

// ---- The direction

// After a step that was cut short, or this many times the tolerated one, the linear tolerance is loosened by
// kForcing, up to kRoughest (Eisenstat and Walker 1996).
constexpr double kFarSteps = 10;
constexpr double kForcing = 10;
constexpr double kRoughest = 0.1;
// After a step that an almost closed gap has cut short, it is multiplied by that step's length, but by no
// less than the first of these. All such factors together are no less than the second.
constexpr double kQuickestTightening = 1e-2;
constexpr double kFullTightening = 1e-4;
// The linear tolerance with hard joints or attachments. Stiff ties take up most of a residual, behind which
// the motion of what they tie together would hide.
constexpr double kLinkedTolerance = 1e-4;
// An old Hessian may cost an iteration now and then, so only an island of this many nodes keeps one. A GPU
// computes a small one in no time.
constexpr int kReuseNodesOnCpu = 450;
constexpr int kReuseNodesOnGpu = 18'000;
// An energy with so many instances in a world gets a second kernel, with its Hessian in single precision.
// Fewer would not repay its compilation. An island of so many nodes uses it.
constexpr int kSingleInstances = 2500;
constexpr int kSingleNodes = 200;
// Rounding leaves a body's rigid motions with some ten-millionths of its nodes' stiffness. Up to this ratio
// of that stiffness to mass / dt², inertia outweighs it a hundred times.
constexpr double kStiffestSingle = 1e5;

// ---- The step's length

// At 2, modes that the Hessian has right would no longer shrink.
constexpr double kLongestStretch = 1.8;
// A factor of 1e-12, below which a step is round-off.
constexpr int kMostHalvings = 40;
// Of a body's size plus its largest coordinate. CCD knows a bent path by its ends and its bulge, which cancel
// near the start and leave their round-off. Up to this length, that is below the least gap that CCD keeps.
constexpr double kLongestPath = 1e3;
// A leap turns no edge by more than this, in radians. Its stretch is then 8%, which no element inverts by,
// and which three iterations remove.
constexpr double kLeapTurn = 0.4;
// Halving a step divides its excess energy by 16 if that is due to turning, by 4 if the Hessian was too soft,
// and by 2 if friction has reversed.
constexpr double kQuarticRatio = 7;
// After a leap the Hessian is kept once its stretch holds less than this many times the energy that the leap
// was to gain. A Hessian with more stretch is too far from the solution's to converge quickly, and one with
// much less lets it creep.
constexpr double kStretchedHessian = 1e6;
// It is kept while each step's slope is below this fraction of the last one's, for at most so many steps.
constexpr double kCorrectionRate = 0.25;
constexpr int kMostCorrections = 10;
// After so many steps that turning has cut short, the next is made this many times as long, so that it
// becomes a leap.
constexpr int kCrampedSteps = 3;
constexpr double kLeapStretch = 32;
// Held DOFs are blocked if this many iterations bring them less than a twentieth closer to their goals, and
// free ones if CCD lets them move by less than kLeastMove of the contact distance.
constexpr int kPatience = 25;
constexpr double kLeastMove = 1e-6;

// ---- Time

// A step that fails is halved up to this many times.
constexpr int kMostStepHalvings = 4;
// Of `time.dt`: the automatic integrator's usual shortest step, and its first, which has no history and so is
// of first order.
constexpr double kShortestStep = 1.0 / 1024;
constexpr double kFirstStep = 1.0 / 8;
// A motion of ω radians a second has its rate off by this times (ω dt)².
constexpr double kPhaseError = 0.2;
// The same for a turn, whose steady part is exact, and for one that friction couples to a slide.
constexpr double kTurnError = 0.1;
constexpr double kRollingError = 0.3;
// A body that swings without touching anything loses energy to nothing else, so its error counts this many
// times.
constexpr double kSwingWeight = 3;
// In a chain of limp joints, each link's small error in its acceleration whips the lighter ones beyond it
// round. With this weight, a falling arm's last angle is as right as a lone pendulum's.
constexpr double kChainWeight = 10;
// A solid takes a real part in an impact that squeezes it by this fraction of its contact distance. In its
// bounce, an error is negligible only below the second of these times the tolerance, as a fraction of that
// squeeze.
constexpr double kLeastSqueeze = 0.03;
constexpr double kSqueezeError = 1.5;
// The barrier is made so stiff that it gives about this fraction of that squeeze. With twice as much, a
// damped cube rebounds with a tenth of its speed too much.
constexpr double kBarrierGive = 0.1;
// A bounce is over within so many times that a wave takes to cross the solid.
constexpr double kLongestBounce = 30;
// While a solid's points land, the error is this times (dt / the time in which a wave crosses it)². That
// makes eight steps a crossing at the default tolerance; with six, a damped plate rebounds too far.
constexpr double kCrossingError = 1.28;
// Points that land at less than this fraction of the body's greatest recent speed carry too little energy.
constexpr double kLeastLanding = 0.1;
// An error in a step is negligible below this times the tolerance, as a fraction of the body's size.
constexpr double kNegligibleError = 5e-3;
// A step is taken again if it should have been shorter by more than this factor.
constexpr double kRefusedStep = 1.6;
// Errors are compared with a body's greatest speed in about so many of the scene's last steps.
constexpr double kPeakSteps = 30;
// No impact makes anything this many times as fast just because the step is shorter, but a goal that jumps
// does.
constexpr double kJumpSpeed = 10;
// A script may stray from the chord of a step by this fraction of that chord, as a turn of 0.4 radians does,
// or by this fraction of the smallest body's size.
constexpr double kChordDeviation = 0.05;
constexpr double kLeastDeviation = 0.01;

// A hard force has jumped if it changes by this fraction in a step, and by enough to move the body by this
// fraction of the contact distance, or by this many times its weight.
constexpr double kForceJump = 0.5;
constexpr double kLeastImpact = 0.1;
constexpr double kImpactWeights = 3;
// Any contact has, if its change in a step alters the body's speed by this fraction.
constexpr double kUnresolvedImpact = 0.4;
// It also has if this share of its force acts on points that are landing; see scheme_control.cpp.
constexpr double kUnresolvedLanding = 0.7;
// A body is landing only if its speed along the normals is this share of its whole relative speed,
constexpr double kGlancing = 0.1;
// and if this share of its contacts' force goes to change its own momentum.
constexpr double kLandingShare = 0.25;
// After an impact, so many steps are by implicit Euler: one ends the impact, and one leaves a smooth history.
constexpr int kCalmingSteps = 2;
// A body that moves by less than this fraction of the contact distance in a step only rocks in the barrier,
// which no real one would. It takes BDF2, which damps that.
constexpr double kRestingMove = 0.1;
// An island may gain this fraction of its recent kinetic energy, beyond what it has lost. Of a loss, this
// fraction counts: the scheme's own error takes as much from a swing at its fastest, and gives it back.
constexpr double kSurplus = 0.003;
constexpr double kDeficit = 0.1;

// ---- Friction

// With automatic `friction_iterations`, an island is solved again if a body's normal forces have changed or
// moved by this fraction, and that would move it by more than the tolerance. Smooth motion is solved again
// once after a far smaller change, which keeps it of second order.
constexpr double kFrictionChange = 0.05;
constexpr double kSmoothFrictionChange = 1e-3;
// The most times that friction is then lagged in a step. An equilibrium must hold with its own normal forces,
// while the next time step makes up for what this one leaves.
constexpr int kFrictionIterations = 4;
constexpr int kStaticFrictionIterations = 50;

// ---- Contact

// The automatic contact distance, as a fraction of a body's size. Bodies rest about that far apart, and a
// smaller one takes more iterations. It is least for what must fit into clearances, or is thin. A solid that
// deforms is dented by more than its distance. The coarse one is for particles, and for scenery, which then
// counts only if it is far smaller than what touches it.
constexpr double kRigidDistance = 1.5e-3;
constexpr double kSheetDistance = 1e-3;
constexpr double kSoftDistance = 4e-3;
constexpr double kCoarseDistance = 1e-2;
// With an automatic slip velocity, friction reaches its bound at a slip of this fraction of that distance.
constexpr double kStickingSlip = 0.05;

// In statics, a body's automatic distance is divided by the first of these until its gaps account for less
// than the second, as a fraction of its load. It stops at the third, which is at most a millionth of its
// size. See time/narrowing.h.
constexpr double kNarrowing = 4;
constexpr double kGapError = 0.01;
constexpr double kNarrowestShare = 1.0 / 4096;
// The same fraction in dynamics, where narrow gaps cost iterations in every step.
constexpr double kMovingGapError = 0.02;

// A barrier's stiffness may fall while its gaps are wider than this fraction of the contact distance. It is
// never more than the second of these times its first value.
constexpr double kOpenGap = 0.8;
constexpr double kStiffestBarrier = 1e12;
// In a step that is slow to converge, gaps that cramp it are reopened every so many iterations, from twice
// that on.
constexpr int kStiffeningInterval = 4;

// ---- Ties

// A hard tie's spring, in units of mass / dt². Each update of its multiplier divides its error by about this.
// A stiffer one would need fewer updates, but more of both Newton's and the linear iterations.
constexpr double kTieStiffness = 1e3;
// Where an update gains less than this factor, what resists the tie is stiffer than its spring, as it can be
// where no inertia sets the scale. The spring then grows by the same factor.
constexpr double kTieGrowth = 10;
constexpr double kMostTieHardening = 1e14;
// Enough updates to reach that hardening, and a few more.
constexpr int kMostTightenings = 24;
// Of the bodies' size.
constexpr double kTiedWithin = 1e-6;
constexpr double kPinnedWithin = 1e-8;

// ---- Parameters that grow

// A stiffness grows by this times its excess, so that a load which rises slowly does not raise it at every
// step.
constexpr double kGrowthMargin = 3;
// Beyond this factor its round-off would outweigh any load.
constexpr double kMostGrowth = 1e6;

// ---- Gradients

// A gradient's error is of first order in that of the steps, and a finite difference divides theirs by its
// own small step. So a step is refined until Newton's step is this fraction of its motion.
constexpr double kRefinedTolerance = 1e-8;
constexpr double kRefiningLinearTolerance = 1e-4;
// It stops sooner if so many iterations have not halved Newton's step, or after so many in all.
constexpr int kRefiningPatience = 8;
constexpr int kMostRefinements = 100;
// From this iteration on, it corrects Newton's steps with the exact Hessian.
constexpr int kFirstExactRefinement = 5;
// An adaptive stiffness is then its first value times a whole power of this. It so stays the same while a
// parameter changes a little, and needs no derivative.
constexpr double kStiffnessGrade = 1.125;
YASPS_HD inline double graded(double factor) {
  return std::pow(kStiffnessGrade, std::ceil(std::log(factor) / std::log(kStiffnessGrade) - 1e-6));
}
// Of the adjoint's residual, in the norm of the inverse Hessian. One more correction follows.
constexpr double kAdjointTolerance = 1e-5;
constexpr double kAdjointLinearTolerance = 1e-3;

// ---- Statics

// The longest first step, in sizes of the island's largest body.
constexpr double kFirstRadius = 4;
// A body that has gone this many times the scene's extent has no support.
constexpr double kRunaway = 1e4;
// The least damping, as a fraction of the stiffest node's stiffness. Any less would be lost in the matrix's
// round-off.
constexpr double kLeastDamping = 1e-14;

}  // namespace yasps::tuning
