#include "app/fit_run.h"

#include <algorithm>
#include <iomanip>
#include <iostream>

#include "formats/export/loss_plot.h"

namespace yasps {
namespace {

// "young = 2e+05, throw = [1, 2, 0]"
std::string describe_values(const NamedValues& values) {
  constexpr std::size_t kShown = 4;
  std::vector<std::string> parts;
  for (const auto& [name, numbers] : values) {
    std::vector<std::string> shown;
    for (const double number : std::span(numbers).first(std::min(kShown, numbers.size())))
      shown.push_back(text(std::setprecision(5), number));
    if (numbers.size() > kShown) shown.emplace_back("...");
    parts.push_back(name + " = " + (numbers.size() == 1 ? shown[0] : "[" + joined(shown) + "]"));
  }
  return joined(parts);
}

void warn_of_zeros(const Gradient& gradient, Console& console) {
  for (const auto& [name, numbers] : gradient.by_parameter) {
    if (std::ranges::all_of(numbers, [](double number) { return number == 0; }))
      console.warn(text("the gradient by '", name,
                        "' is exactly zero. No small change of it reaches the loss: it may be "
                        "unused, decide only a condition or a time, or act in a contact that never happens"));
  }
}

}  // namespace

FitShapes fit_shapes(Simulation& simulation) {
  FitShapes shapes;
  for (const FitParameter& parameter : simulation.spec().fit.value().parameters)
    shapes[parameter.name] = fit_shape(simulation, parameter.name);
  return shapes;
}

void run_fit(Simulation& simulation, const OutputFolder& folder, Console& console,
             std::optional<FitResult>& result) {
  const FitShapes shapes = fit_shapes(simulation);
  std::string log;
  std::vector<std::optional<double>> losses;
  result = fit_parameters(simulation, [&](const FitTry& tried) {
    const bool has_failed = !tried.error.empty();
    result = {tried.is_best ? tried : result.value().best, tried.number, false};
    log += try_json(tried, shapes);
    losses.push_back(has_failed ? std::nullopt : std::optional(tried.gradient.loss));
    write_file_atomically(folder.file(OutputFolder::kFitLog), log);
    write_file_atomically(folder.file(OutputFolder::kFitPlot), loss_plot(losses));
    if (tried.number == 1) warn_of_zeros(tried.gradient, console);
    console.info(text("try ", tried.number, ": ", describe_values(tried.parameters), ": ",
                      std::setprecision(5),
                      has_failed ? "rejected, since " + tried.error
                                 : text(std::setprecision(5), "loss ", tried.gradient.loss,
                                        tried.is_best ? ", the best so far" : "")));
  });
  console.info(text("fitted ", describe_values(result->best.parameters), " in ", result->tries, " tries"));
  if (!result->has_converged)
    console.warn("the fit has not converged; raise `fit.max_tries`, or start from these values");
}

void tell_of_gradient(const Gradient& gradient, Console& console) {
  console.info(text("the gradient took ", std::setprecision(3), gradient.backward_seconds,
                    " s: ", describe_values(gradient.by_parameter)));
  warn_of_zeros(gradient, console);
}

bool print_gradient_checks(std::span<const GradientCheck> checks) {
  const auto print = [](const auto& label, const auto& adjoint, const auto& difference, const auto& error,
                        const char* result) {
    std::cout << std::left << std::setw(28) << label << std::right << std::setprecision(7) << std::setw(16)
              << adjoint << std::setw(16) << difference << std::setprecision(2) << std::setw(10) << error
              << "  " << result << '\n';
  };
  print("parameter", "adjoint", "difference", "error", "result");
  for (const GradientCheck& check : checks)
    print(check.label, check.adjoint, check.difference, check.error, check.passes ? "ok" : "FAILED");
  return std::ranges::all_of(checks, &GradientCheck::passes);
}

}  // namespace yasps
