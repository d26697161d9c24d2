#include "app/viewer/plots.h"

#include <imgui.h>

#include <algorithm>
#include <iomanip>

namespace yasps {
namespace {

constexpr int kFramesShown = 400;
constexpr int kKeyRows = 4;
constexpr std::array<ImU32, 7> kInks{IM_COL32(102, 176, 240, 255), IM_COL32(245, 150, 105, 255),
                                     IM_COL32(110, 206, 160, 255), IM_COL32(240, 200, 96, 255),
                                     IM_COL32(186, 156, 236, 255), IM_COL32(240, 140, 176, 255),
                                     IM_COL32(170, 180, 194, 255)};

struct Series {
  std::string name;
  std::vector<double> values;
};

struct Plot {
  std::string title;
  std::vector<Series> series;
  int marked = -1;  // the sample whose values are written out
  bool logarithmic = false;
};

std::string brief(double value) {
  return text(std::setprecision(value >= 1000 && value < 1e5 ? 5 : 3), value);
}

float width_of(const std::string& words) { return ImGui::CalcTextSize(words.c_str()).x; }

std::string key_entry(const Series& series, int marked) {
  const bool has_value = marked >= 0 && marked < count_of(series.values);
  return series.name + (has_value ? " " + brief(series.values[marked]) : "");
}

// The key lies under the plot, in kKeyRows lines. Each entry has room for a long number, so that none moves
// as the numbers change. If they do not all fit, the last place says so, and the mouse brings up the whole
// key.
void draw_key(const Plot& plot, int marked, float width) {
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  ImGui::Dummy({width, kKeyRows * ImGui::GetFontSize()});
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.PushClipRect(corner, ImGui::GetItemRectMax(), true);
  const float number_width = width_of(" 0.000000");
  std::vector<ImVec2> places;
  float x = 0;
  int row = 0;
  for (const Series& series : plot.series) {
    const float needed = width_of(series.name) + number_width;
    if (x > 0 && x + needed > width) {
      x = 0;
      if (++row == kKeyRows) break;
    }
    places.emplace_back(corner.x + x, corner.y + static_cast<float>(row) * ImGui::GetFontSize());
    x += needed + ImGui::GetFontSize() / 2;
  }
  const std::size_t listed = places.size() - (places.size() < plot.series.size() ? 1 : 0);
  for (std::size_t s = 0; s < listed; ++s)
    list.AddText(places[s], kInks[s % kInks.size()], key_entry(plot.series[s], marked).c_str());
  if (listed < places.size())
    list.AddText(places.back(), ImGui::GetColorU32(ImGuiCol_TextDisabled),
                 text("and ", plot.series.size() - listed, " more").c_str());
  list.PopClipRect();
  if (listed == places.size() || !ImGui::IsItemHovered()) return;
  ImGui::BeginTooltip();
  for (std::size_t s = 0; s < plot.series.size(); ++s)
    ImGui::TextColored(ImColor(kInks[s % kInks.size()]), "%s", key_entry(plot.series[s], marked).c_str());
  ImGui::EndTooltip();
}

// No text lies over the curves: the title and the range of the values are above them, and the key is below.
void draw(const Plot& plot, float width) {
  ImGui::BeginGroup();
  const ImVec2 title = ImGui::GetCursorScreenPos();
  ImGui::Dummy({width, ImGui::GetFontSize()});
  const ImVec2 low = ImGui::GetCursorScreenPos();
  const float key_height = kKeyRows * ImGui::GetFontSize() + ImGui::GetStyle().ItemSpacing.y;
  ImGui::Dummy({width, std::max(ImGui::GetContentRegionAvail().y - key_height, 1.0F)});
  const ImVec2 high = ImGui::GetItemRectMax();
  const bool hovered = ImGui::IsItemHovered();
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddRectFilled(low, high, ImGui::GetColorU32(ImGuiCol_FrameBg), 4);

  const auto scaled = [&](double value) { return plot.logarithmic ? std::log10(value) : value; };
  double least = plot.logarithmic ? kInfinity : 0;
  double most = -least;
  int count = 2;
  for (const Series& series : plot.series) {
    count = std::max(count, count_of(series.values));
    for (const double value : series.values) {
      if (!is_finite(scaled(value))) continue;
      least = std::min(least, scaled(value));
      most = std::max(most, scaled(value));
    }
  }
  const auto x_of = [&](int k) {
    return low.x + 4 + (width - 8) * static_cast<float>(k) / static_cast<float>(count - 1);
  };
  const int marked = hovered ? static_cast<int>(std::lround((ImGui::GetMousePos().x - low.x - 4) /
                                                            (width - 8) * static_cast<float>(count - 1)))
                             : plot.marked;
  list.PushClipRect(low, high, true);
  if (marked >= 0)
    list.AddLine({x_of(marked), low.y}, {x_of(marked), high.y},
                 ImGui::GetColorU32(ImGuiCol_TextDisabled, 0.5F));
  for (std::size_t s = 0; s < plot.series.size(); ++s) {
    std::vector<ImVec2> points;
    for (int k = 0; k < count_of(plot.series[s].values); ++k) {
      const double share = (scaled(plot.series[s].values[k]) - least) / std::max(most - least, 1e-300);
      if (is_finite(share))
        points.emplace_back(x_of(k), high.y - 4 - static_cast<float>(share) * (high.y - low.y - 8));
    }
    list.AddPolyline(points.data(), count_of(points), kInks[s % kInks.size()], 0, 1.5F);
    if (points.size() == 1) list.AddCircleFilled(points[0], 2, kInks[s % kInks.size()]);
  }
  list.PopClipRect();

  list.AddText(title, ImGui::GetColorU32(ImGuiCol_Text), plot.title.c_str());
  const auto end = [&](double value) { return brief(plot.logarithmic ? std::pow(10, value) : value); };
  if (const std::string range = most > least ? end(least) + " to " + end(most) : "";
      width_of(plot.title + "  " + range) <= width)
    list.AddText({high.x - width_of(range), title.y}, ImGui::GetColorU32(ImGuiCol_TextDisabled),
                 range.c_str());
  draw_key(plot, marked, width);
  ImGui::EndGroup();
}

Plot convergence(const Snapshot& snapshot) {
  Plot plot{"Convergence", {{"step, m"}, {"gradient"}, {"share taken"}}, count_of(snapshot.trace) - 1, true};
  for (const NewtonRecord& record : snapshot.trace) {
    plot.series[0].values.push_back(record.step);
    plot.series[1].values.push_back(record.gradient_norm);
    plot.series[2].values.push_back(record.step_length);
  }
  return plot;
}

}  // namespace

void draw_plots(const Session& session) {
  const std::shared_ptr<const Snapshot> snapshot = session.shown();
  if (!snapshot) return;
  const std::deque<FrameRecord>& records = session.timeline.records();
  const int present = std::clamp(snapshot->frame - records.front().frame, 0, count_of(records) - 1);
  const int end = std::min(count_of(records), std::max(present + kFramesShown / 2, kFramesShown));
  const int first = std::max(end - kFramesShown, 0);
  const auto over_frames = [&](const std::string& name,
                               const std::function<double(const FrameRecord&)>& value) {
    Series series{name, std::vector<double>(end - first)};
    std::transform(records.begin() + first, records.begin() + end, series.values.begin(), value);
    return series;
  };

  Plot energies{"Energies, J", {}, present - first};
  for (const auto& entry : records[present].energies) {
    const std::string& name = entry.first;
    energies.series.push_back(over_frames(
        name, [&](const FrameRecord& r) { return r.energies.contains(name) ? r.energies.at(name) : 0; }));
    if (std::ranges::all_of(energies.series.back().values, [](double joules) { return joules == 0; }))
      energies.series.pop_back();
  }
  const Plot counts{
      "Counts",
      {over_frames("Newton", [](const FrameRecord& r) { return r.statistics.newton_iterations; }),
       over_frames("linear", [](const FrameRecord& r) { return r.statistics.linear_iterations; }),
       over_frames("contacts", [](const FrameRecord& r) { return r.contacts; })},
      present - first,
      true};
  Plot times{"Time, ms", {}, present - first};
  for (const auto& stage : {std::pair("all", &StepStatistics::simulate),
                            {"assemble", &StepStatistics::assemble},
                            {"solve", &StepStatistics::solve},
                            {"collide", &StepStatistics::collide},
                            {"line search", &StepStatistics::line_search}})
    times.series.push_back(
        over_frames(stage.first, [&](const FrameRecord& r) { return 1000 * (r.statistics.*stage.second); }));

  // The energies have the longest key, and so the widest plot.
  const float width = std::max(ImGui::GetContentRegionAvail().x - 3 * ImGui::GetStyle().ItemSpacing.x, 80.0F);
  for (const auto& [plot, share] :
       {std::pair(energies, 0.34F), {counts, 0.16F}, {convergence(*snapshot), 0.24F}, {times, 0.26F}}) {
    draw(plot, std::floor(share * width));
    ImGui::SameLine();
  }
}

}  // namespace yasps
