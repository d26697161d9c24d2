#include "formats/export/loss_plot.h"

#include <algorithm>
#include <cmath>

#include "engine/base/portable.h"
#include "engine/base/text.h"

namespace yasps {
namespace {

// Of the area within the axes, in pixels.
constexpr double kPlotLeft = 90;
constexpr double kPlotRight = 930;
constexpr double kPlotTop = 40;
constexpr double kPlotBottom = 480;

// 1, 2 or 5 times a power of ten, of which at most ten fit in the range.
double tick_spacing(double range) {
  const double power = std::pow(10, std::floor(std::log10(range)) - 1);
  return power * (range <= 20 * power ? 2 : (range <= 50 * power ? 5 : 10));
}

std::string svg_label(double x, double y, const char* anchor, const std::string& words) {
  return text("<text x='", x, "' y='", y, "' text-anchor='", anchor, "'>", words, "</text>\n");
}

}  // namespace

std::string loss_plot(std::span<const std::optional<double>> losses) {
  const bool is_logarithmic =
      std::ranges::all_of(losses, [](const auto& loss) { return loss.value_or(1) > 0; });
  const auto level_of = [&](double loss) { return is_logarithmic ? std::log10(loss) : loss; };
  double low = kInfinity;
  double high = -kInfinity;
  for (const std::optional<double>& loss : losses) {
    if (!loss) continue;
    low = std::min(low, level_of(*loss));
    high = std::max(high, level_of(*loss));
  }
  if (!(low <= high)) low = high = 0;
  const double spacing = std::max(tick_spacing(high > low ? high - low : 1), is_logarithmic ? 1.0 : 0.0);
  const double first = std::floor(low / spacing);
  const int ticks = std::max(static_cast<int>(std::ceil(high / spacing) - first), 1);
  const int tries = std::max(count_of(losses), 2);
  const auto x_of = [&](int number) {
    return kPlotLeft + (kPlotRight - kPlotLeft) * (number - 1) / (tries - 1);
  };
  const auto y_of = [&](double level) {
    return kPlotBottom - (kPlotBottom - kPlotTop) * (level / spacing - first) / ticks;
  };

  std::string svg =
      text(kPlotSignature,
           "\n<svg xmlns='http://www.w3.org/2000/svg' width='960' height='540' "
           "font-family='sans-serif' font-size='15'>\n<rect width='960' height='540' fill='white'/>\n",
           svg_label(kPlotLeft, 24, "start", "Loss at each try, and the best so far"),
           svg_label((kPlotLeft + kPlotRight) / 2, 528, "middle", "Try"));
  for (int tick = 0; tick <= ticks; ++tick) {
    const double level = (first + tick) * spacing;
    svg += text("<path d='M", kPlotLeft, " ", y_of(level), "H", kPlotRight, "' stroke='#ddd'/>\n",
                svg_label(kPlotLeft - 10, y_of(level) + 5, "end",
                          text(is_logarithmic ? std::pow(10, level) : level)));
  }
  const int every = std::max(static_cast<int>(tick_spacing(tries)), 1);
  for (int number = every; number <= tries; number += every)
    svg += svg_label(x_of(number), 502, "middle", text(number));

  std::string line;
  double best = kInfinity;
  for (int number = 1; number <= count_of(losses); ++number) {
    const std::optional<double>& loss = losses[number - 1];
    if (!loss) {
      svg += text("<path d='M", x_of(number) - 4, " ", kPlotTop - 4,
                  "l8 8m0 -8l-8 8' stroke='#c33' stroke-width='2'/>\n");
      continue;
    }
    best = std::min(best, level_of(*loss));
    line += text(line.empty() ? "M" : "L", x_of(number), " ", y_of(best));
    svg += text("<circle cx='", x_of(number), "' cy='", y_of(level_of(*loss)), "' r='4' fill='#2a6fb0'/>\n");
  }
  return text(svg, "<path d='", line, "' fill='none' stroke='#2a6fb0' stroke-width='2'/>\n</svg>\n");
}

}  // namespace yasps
