#include "engine/simulation/solids/solid_energy.h"

#include <algorithm>
#include <bit>
#include <set>

#include "engine/symbolic/derivatives.h"

namespace yasps {
namespace {

// λ / μ at a Poisson ratio of 0.49, less the error of the probe.
constexpr double kLockingRatio = 49 * (1 - 1e-5);
// The bulk modulus that a cell keeps for itself, in shear moduli. More stiffens linear cells, and less lets
// the pressure alternate. Quadratic cells need much more, or they would bend too easily.
constexpr double kKeptByLinear = 1;
constexpr double kKeptByQuadratic = 10;
// A material flows if a shear of this size takes less than half the work that its modulus promises.
constexpr double kLargeShear = 0.4;
// Below this share of its bulk modulus an energy has no shear modulus, and only adds to another material.
constexpr double kNoShear = 1e-7;

enum Policy { kNever = -1, kWhereNeeded, kAlways };

Policy policy_of(const Instance& instance) {
  if (instance.uniform_strain || !instance.is_dynamic() || instance.body->nodal_pressure == false)
    return kNever;
  return instance.body->nodal_pressure ? kAlways : kWhereNeeded;
}

// These two serve numbers and formulas alike.
Expr counting_shear(Expr own, Expr bulk, Expr all) {
  return select(less(kNoShear * bulk, own), own, max(own, all));
}
Expr is_nearly_incompressible(Expr bulk, Expr shear, int dimension) {
  return both(less(0, bulk), less((kLockingRatio + 2.0 / dimension) * shear, bulk));
}

}  // namespace

SolidEnergy::SolidEnergy(ModelContext& context, const BodyModel& bodies, SolidFormula formula,
                         InitialValues& values)
    : context_(&context),
      formula_(std::move(formula)),
      probe_(*formula_.elements, bodies, context.dimension()),
      elastic_(elastic_terms(probe_, values, formula_.energy)),
      solved_energy_(formula_.energy),
      stored_energy_(formula_.energy) {
  take_samples(values);
  const Matrix strained = probe_.stretch(0.01 * (probe_.shears()[0] + probe_.dilation()));
  Matrix turned = strained;
  turned(0, 1) = turned(0, 1) + 0.3;
  turned(1, 0) = turned(1, 0) - 0.3;
  const std::vector<double> energies =
      probe_.evaluate(values,
                      std::array{probe_.at_rest(elastic_), probe_.deformed(elastic_, strained),
                                 probe_.deformed(elastic_, turned)},
                      0);
  has_small_strain_ = std::fabs(energies[2] - energies[1]) < 1e-6 * std::fabs(energies[1] - energies[0]);
  if (context.dimension() == 2) find_stress_along_z(values);
}

std::vector<Expr> SolidEnergy::moduli() const {
  std::vector<Expr> moduli{probe_.curvature(elastic_, probe_.dilation()) / formula_.volume};
  for (const Matrix& shear : probe_.shears())
    moduli.push_back(probe_.curvature(elastic_, shear) / formula_.volume);
  return moduli;
}

SolidEnergy::Sample SolidEnergy::sample_from(int cell, const Instance* instance,
                                             std::span<const double> moduli) {
  const std::span<const double> shears = moduli.subspan(1);
  const double most = std::ranges::max(shears);
  // Rounding must not choose among those that are equal.
  const double least = std::ranges::min(shears) + 1e-3 * std::fabs(most);
  const auto softest = std::ranges::find_if(shears, [&](double shear) { return !(shear > least); });
  return {cell, instance, moduli[0], *softest, most, static_cast<int>(softest - shears.begin())};
}

// Some cells all over each instance, and one for each set of parameters that it has.
void SolidEnergy::take_samples(InitialValues& values) {
  constexpr int kSpreadOver = 4096;
  constexpr int kMostInInstance = 64;
  constexpr std::size_t kMostMaterials = 2048;
  constexpr int kIgnoredBits = 40;
  const ElementSet& elements = *formula_.elements;
  InitialValues::Formulas moduli_of(values, elements.primitive(), moduli());
  InitialValues::Formulas parameters_of(values, elements.primitive(), formula_.parameters);
  const int spread = std::clamp(kSpreadOver / context_->spec().instance_count(), 1, kMostInInstance);
  const std::size_t in_world = elements.instances().size() / context_->world_count();
  int cell = 0;
  std::vector<std::uint64_t> material;
  std::vector<std::uint64_t> last;
  for (std::size_t i = 0; i < elements.instances().size(); ++i) {
    const Instance* instance = elements.instances()[i];
    const int count = count_of(elements.sites()[i].rows);
    const int first = std::exchange(cell, cell + count);
    // Whatever else tells such worlds apart is live.
    if (context_->worlds()[instance->world].repeats) {
      shear_moduli_[instance] = shear_moduli_[elements.instances()[i - in_world]];
      continue;
    }
    std::set<std::vector<std::uint64_t>> materials;
    const std::size_t first_sample = samples_.size();
    for (int k = 0; k < count; ++k) {
      material.clear();
      for (const double value : parameters_of(first + k))
        material.push_back(std::bit_cast<std::uint64_t>(value) >> kIgnoredBits);
      const bool is_new =
          material != last && materials.size() < kMostMaterials && materials.insert(material).second;
      std::swap(material, last);
      if (is_new || k % (count / spread + 1) == 0)
        samples_.push_back(sample_from(first + k, instance, moduli_of(first + k)));
    }
    double& mean = shear_moduli_[instance];
    for (const Sample& sample : std::span(samples_).subspan(first_sample))
      mean += sample.least_shear > 0
                  ? sample.least_shear / static_cast<double>(samples_.size() - first_sample)
                  : 0;
  }
}

// The volume times the shear modulus. Plastic flow keeps the volume too, so a material that flows counts with
// its modulus over a large shear.
Expr SolidEnergy::working_shear(int shear) const {
  const Expr at_rest = probe_.curvature(elastic_, probe_.shears()[shear]);
  const Expr secant = probe_.secant(elastic_, probe_.shears()[shear], kLargeShear);
  return select(both(less(0, secant), less(secant, at_rest / 2)), secant, at_rest);
}

std::optional<SolidEnergy::Need> SolidEnergy::find_need(const std::map<const Instance*, double>& all_shear,
                                                        InitialValues& values,
                                                        InitialValues& disturbed) const {
  std::map<std::pair<const InitialValues*, int>, InitialValues::Formulas> tests;
  // The bulk modulus, the material's own working shear modulus, and the one that counts.
  const auto test = [&](InitialValues& with, const Sample& sample) {
    const std::pair key(&with, sample.softest);
    if (!tests.contains(key)) {
      tests.try_emplace(key, with, formula_.elements->primitive(),
                        std::array{probe_.curvature(elastic_, probe_.dilation()) / formula_.volume,
                                   working_shear(sample.softest) / formula_.volume});
    }
    const std::span<const double> found = tests.at(key)(sample.cell);
    return std::array{found[0], found[1],
                      counting_shear(found[1], found[0], all_shear.at(sample.instance)).value()};
  };
  std::optional<Need> need;
  bool is_live = false;
  bool has_flow = false;
  for (const Sample& sample : samples_) {
    const Policy policy = policy_of(*sample.instance);
    if (policy == kNever || !is_finite(sample.bulk)) continue;
    const auto [bulk, own_shear, shear] = test(values, sample);
    const std::array later = test(disturbed, sample);
    const double ratio = bulk / shear;
    const bool changes =
        is_finite(ratio) && !(std::fabs(later[0] / later[2] - ratio) < 1e-4 * (1 + std::fabs(ratio)));
    const bool locks = is_nearly_incompressible(bulk, shear, probe_.dimension()).is(1);
    const bool is_stiff = locks && bulk > 20 * sample.most_shear;
    is_live = is_live || changes;
    has_flow = has_flow || (sample.least_shear > kNoShear * bulk && own_shear < 0.9 * sample.least_shear);
    if ((locks || changes || policy == kAlways) && (!need || (is_stiff && !need->is_stiff)))
      need = {sample, is_stiff, false};
  }
  // The probe of a material that has flowed would find another one.
  if (need) need->is_live = is_live && !has_flow;
  return need;
}

Expr SolidEnergy::kept_share(const Sample& sample, const VolumeSplit& split,
                             const std::map<const Instance*, double>& all_shear) const {
  const ElementSet& elements = *formula_.elements;
  std::vector<double> settings;
  for (std::size_t i = 0; i < elements.instances().size(); ++i) {
    for (std::size_t k = 0; k < elements.sites()[i].rows.size(); ++k) {
      settings.push_back(policy_of(*elements.instances()[i]));
      settings.push_back(all_shear.at(elements.instances()[i]));
    }
  }
  const Matrix setting = elements.primitive().add_constant("settings of volume", {2, 1}, settings);
  const Expr bulk = probe_.curvature(elastic_, probe_.dilation());
  const Expr shear = counting_shear(working_shear(sample.softest), bulk, setting[1] * formula_.volume);
  const Expr is_needed = is_nearly_incompressible(bulk, shear, probe_.dimension());
  const Expr kept = (elements.kind().is_quadratic ? kKeptByQuadratic : kKeptByLinear) * max(shear, 0);
  const Expr stiffness = bulk_stiffness(probe_, split);
  return select(both(less(0, setting[0] + is_needed), less(kept, stiffness)), kept / stiffness, 1);
}

const Attribute* SolidEnergy::unlock(const EnergyTerm& term,
                                     const std::map<const Instance*, double>& all_shear,
                                     InitialValues& values, InitialValues& disturbed) {
  const std::optional<Need> need = find_need(all_shear, values, disturbed);
  if (!need) return nullptr;
  const Sample& sample = need->sample;
  std::optional<VolumeSplit> split = split_by_terms(probe_, values, formula_.energy, sample.cell);
  // A few shear moduli of the bulk modulus may lie in other terms.
  const auto takes_bulk = [&] {
    const double modulus =
        probe_.evaluate(values, std::array{bulk_stiffness(probe_, *split) / formula_.volume}, sample.cell)[0];
    return modulus > sample.bulk - 5 * std::fabs(sample.most_shear) - 1e-4 * sample.bulk;
  };
  const bool has_terms = split && takes_bulk();
  if (!has_terms && !need->is_stiff) return nullptr;
  if (!has_terms) split = split_by_dilation(probe_, values, elastic_, formula_.gradient, sample.cell);
  if (!split) {
    context_->warn(text(term.where.prefix(), "'", term.name,
                        "' is nearly incompressible, and may be far too stiff on '",
                        sample.instance->body->name,
                        "', since no part of it is a function of the volume alone; write "
                        "that part as a term of its own, or use `order: 2`"));
    return nullptr;
  }
  if (!has_terms) split->soft = formula_.energy - split->stiff;

  const NodalPressure nodal = add_nodal_pressure(*context_, probe_, values, *split, formula_.volume,
                                                 kept_share(sample, *split, all_shear), need->is_live);
  solved_energy_ = nodal.cell_energy;
  stored_energy_ = nodal.stored_energy;
  if (has_terms && formula_.in_space) {
    if (const auto solid = split_by_terms(probe_, values, *formula_.in_space, sample.cell, formula_.depth))
      z_excess_ = excess_along_z(solid->soft) + nodal.force * excess_along_z(solid->measure);
  }

  Expr guarded = formula_.positive ? keep_positive(solved_energy_, *formula_.positive) : solved_energy_;
  // A root of the measure is taken.
  if (!has_terms) guarded = keep_positive(guarded, split->measure);
  const Attribute& of_cells = formula_.elements->primitive().add_computed("energy with pressure", guarded);
  EnergyTerm of_patches = term;
  of_patches.attribute = nodal.patch_energy;
  of_patches.guarded = false;
  of_patches.describe = [elements = formula_.elements, cells = nodal.cell_of_patch](int patch) {
    return "the cells about " + elements->describe(cells[patch]);
  };
  context_->replace_energy(*term.attribute, of_cells);
  context_->add_energy(std::move(of_patches));
  return &of_cells;
}

// The formula's virial along z, less the mean of those along x and y.
Expr SolidEnergy::excess_along_z(Expr formula) const {
  std::vector<Expr> variables = probe_.positions().entries();
  std::vector<Expr> rates =
      (-0.5 * (has_small_strain_ ? probe_.rest_arms() : from_first_row(probe_.positions()))).entries();
  variables.push_back(formula_.depth);
  rates.emplace_back(1);
  return dot(jacobian({&formula, 1}, variables), Matrix::vector(rates));
}

// It is the derivative by the stretch along z. A formula that was written for a plane alone may not depend on
// that, or not as it should. If it is isotropic, σ_zz = ν (σ_xx + σ_yy) then stands in.
void SolidEnergy::find_stress_along_z(InitialValues& values) {
  const std::vector<Expr> all = moduli();
  const Sample& first = samples_[0];
  const bool is_isotropic =
      first.least_shear > 0.99 * first.most_shear || first.most_shear < kNoShear * first.bulk;
  if (formula_.in_space) {
    z_share_ = 1;
    z_excess_ = excess_along_z(*formula_.in_space);
    // A dilation v of the plane leaves σ_zz below the others by μ v.
    const std::vector<double> found = probe_.evaluate(
        values,
        std::array{probe_.at_rest(z_excess_), probe_.slope(z_excess_, probe_.dilation()), formula_.volume},
        first.cell);
    const double misfit =
        (std::fabs(found[0]) + std::fabs(found[1] + first.least_shear * found[2])) / found[2];
    if (!is_isotropic || !(misfit > 0.05 * first.least_shear + 1e-6 * first.bulk)) return;
    formula_.in_space.reset();
  }
  z_excess_ = 0;
  z_share_ = is_isotropic ? select(less(0, all[0]), 1 - all[1] / all[0], 0) : 0;
}

// The virial is Σ ∂E/∂x (x - x₀)' over the nodes, whatever the formula. With small strains the stress is that
// on the shape at rest.
Matrix SolidEnergy::energy_and_virial() const {
  const Matrix& x = probe_.positions();
  const Matrix own = transpose(reshape(jacobian({&solved_energy_, 1}, x.entries()), x.shape())) *
                     (has_small_strain_ ? probe_.rest_arms() : from_first_row(x));
  Matrix virial(kMatrix3);
  for (int k = 0; k < own.size(); ++k) virial(k / own.cols(), k % own.cols()) = own[k];
  if (probe_.dimension() == 2) virial(2, 2) = z_share_ * trace(own) / 2 + z_excess_;
  if (has_small_strain_) virial = Matrix(abs(det(formula_.gradient))) * virial;
  std::vector<Expr> entries = virial.entries();
  entries.insert(entries.begin(), stored_energy_);
  return Matrix::vector(entries);
}

}  // namespace yasps
