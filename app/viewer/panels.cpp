#include "app/viewer/panels.h"

#include <imgui.h>

#include <algorithm>
#include <iomanip>

#include "app/viewer/inspection.h"
#include "app/viewer/plots.h"

// Text from a scene goes to ImGui as an argument or through TextUnformatted, and never as a format.

namespace yasps {
namespace {

constexpr float kPanelWidth = 320;
constexpr float kBarHeight = 44;
constexpr float kPlotsHeight = 190;
constexpr ImGuiWindowFlags kDocked = ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize |
                                     ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoCollapse |
                                     ImGuiWindowFlags_NoBringToFrontOnFocus;
const ImVec4 kAccent{0.36F, 0.64F, 0.93F, 1};
const ImVec4 kAlarm{1, 0.62F, 0.58F, 1};

void docked(const char* name, ImVec2 at, ImVec2 size, ImGuiWindowFlags flags,
            const std::function<void()>& content) {
  ImGui::SetNextWindowPos(at);
  ImGui::SetNextWindowSize(size);
  ImGui::Begin(name, nullptr, kDocked | flags);
  content();
  ImGui::End();
}

// Over the picture; the mouse passes through it.
void floating(const char* name, ImVec2 at, ImVec2 pivot, ImVec4 color, const std::function<void()>& content) {
  ImGui::SetNextWindowPos(at, ImGuiCond_Always, pivot);
  ImGui::PushStyleColor(ImGuiCol_WindowBg, color);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowRounding, 6);
  ImGui::Begin(name, nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_AlwaysAutoResize | ImGuiWindowFlags_NoInputs |
                   ImGuiWindowFlags_NoFocusOnAppearing);
  content();
  ImGui::End();
  ImGui::PopStyleVar();
  ImGui::PopStyleColor();
}

void label(const std::string& words) {
  ImGui::AlignTextToFramePadding();
  const float width = 0.38F * ImGui::GetWindowWidth();
  // The end of a long name is what tells it from its neighbours.
  const auto fits = [&](const std::string& shown) {
    return ImGui::GetCursorPosX() + ImGui::CalcTextSize(shown.c_str()).x < width;
  };
  std::string shown = words;
  for (std::size_t cut = 1; cut < words.size() && !fits(shown); ++cut) shown = ".." + words.substr(cut);
  ImGui::TextUnformatted(shown.c_str());
  if (shown != words && ImGui::IsItemHovered()) ImGui::SetTooltip("%s", words.c_str());
  ImGui::SameLine(width);
  ImGui::SetNextItemWidth(-1);
}

void draw_sliders(Session& session) {
  const std::string* group = nullptr;
  for (Slider& slider : session.sliders) {
    if (group == nullptr || *group != slider.group) ImGui::TextDisabled("%s", slider.group.c_str());
    group = &slider.group;
    ImGui::PushID(&slider - session.sliders.data());
    ImGui::PushStyleColor(
        ImGuiCol_Text, slider.value == slider.original ? ImGui::GetStyleColorVec4(ImGuiCol_Text) : kAccent);
    label(slider.label);
    const double before = slider.value;
    double value = before;
    const ImGuiSliderFlags flags =
        ImGuiSliderFlags_NoRoundToFormat | (slider.logarithmic ? ImGuiSliderFlags_Logarithmic : 0);
    // The format also sets the least value of a logarithmic slider, so the shown text goes in as part of it.
    const std::string format = text(value, "##%.12f");
    if (ImGui::SliderScalar("##value", ImGuiDataType_Double, &value, &slider.low, &slider.high,
                            format.c_str(), flags))
      slider.set(value);
    ImGui::PopStyleColor();
    if (ImGui::IsItemClicked(ImGuiMouseButton_Right)) slider.value = slider.original;
    if (ImGui::IsItemHovered() && !ImGui::IsItemActive())
      ImGui::SetTooltip("%s%sCtrl-click to type; right-click for the file's value", slider.doc.c_str(),
                        slider.doc.empty() ? "" : "\n");
    if (slider.value != before) session.retune();
    ImGui::PopID();
  }
  const std::string flags = session.tunings();
  if (!flags.empty() && ImGui::Button("Copy the changes as flags")) ImGui::SetClipboardText(flags.c_str());
}

// A slider shows its joint's coordinate until it is moved, and from then on its target.
void draw_joints(Session& session) {
  const std::shared_ptr<const Snapshot> shown = session.shown();
  ImGuiListClipper rows;
  for (rows.Begin(count_of(session.joints)); rows.Step();) {
    for (int row = rows.DisplayStart; row < rows.DisplayEnd; ++row) {
      JointSlider& slider = session.joints[row];
      const double coordinate = slider.joint < count_of(shown->joints) ? shown->joints[slider.joint] : 0;
      ImGui::PushID(row);
      ImGui::PushStyleColor(ImGuiCol_Text, slider.target ? kAccent : ImGui::GetStyleColorVec4(ImGuiCol_Text));
      label(slider.name);
      double value = slider.target.value_or(coordinate);
      // About a thousandth of the range can be read.
      const int decimals =
          std::clamp(3 - static_cast<int>(std::floor(std::log10(slider.high - slider.low + 1e-9))), 0, 9);
      if (ImGui::SliderScalar("##joint", ImGuiDataType_Double, &value, &slider.low, &slider.high,
                              text("%.", decimals, "f", slider.unit).c_str()))
        session.drive(slider, value);
      ImGui::PopStyleColor();
      if (ImGui::IsItemClicked(ImGuiMouseButton_Right) && slider.target) session.drive(slider, std::nullopt);
      if (ImGui::IsItemHovered() && !ImGui::IsItemActive())
        ImGui::SetTooltip("%s is at %.*f%s\nDrag to drive it; Ctrl-click to type; right-click to let it go",
                          slider.name.c_str(), decimals, coordinate, slider.unit.c_str());
      ImGui::PopID();
    }
  }
}

void draw_worlds(Session& session) {
  const WorldGrid& grid = session.stage->grid;
  const WorldsSpec& all = session.stage->worlds;
  int number = all.first + grid.first();
  int count = grid.count();
  label(count > 1 ? "From world" : "World");
  bool changed = ImGui::SliderInt("##world", &number, all.first, all.first + all.count - 1, "%d",
                                  ImGuiSliderFlags_AlwaysClamp);
  label("In a grid of");
  changed |= ImGui::SliderInt("##grid", &count, 1, std::min(all.count, WorldGrid::kMostWorlds), "%d",
                              ImGuiSliderFlags_AlwaysClamp | ImGuiSliderFlags_Logarithmic);
  if (changed) session.show_worlds(std::min(number - all.first, all.count - count), count);
}

// Returns whether anything changed.
bool draw_display(Session& session) {
  ViewSpec& view = session.look.view;
  bool changed = false;
  label("Colour by");
  if (ImGui::BeginCombo("##field", view.field.empty() ? "each body's colour" : view.field.c_str(),
                        ImGuiComboFlags_HeightLarge)) {
    if (ImGui::Selectable("each body's colour")) session.show_field("");
    for (const std::string& name : session.stage->field_names) {
      if (ImGui::Selectable(name.c_str(), name == view.field)) session.show_field(name);
    }
    ImGui::EndCombo();
  }
  if (const ScalarField* field = session.shown()->field(view.field)) {
    bool fixed = view.range.has_value();
    if (ImGui::Checkbox("Keep this range", &fixed))
      view.range = fixed ? std::optional(field->range) : std::nullopt;
    changed = ImGui::IsItemEdited();
  }
  label("Cut across");
  int axis = view.cut_axis + 1;
  changed |= ImGui::Combo("##cut", &axis, "nothing\0x\0y\0z\0");
  view.cut_axis = axis - 1;
  if (axis > 0) {
    label("at");
    const std::array<double, 2> ends{-0.2, 1.2};
    changed |=
        ImGui::SliderScalar("##at", ImGuiDataType_Double, &view.cut_share, ends.data(), &ends[1], "%.2f");
  }
  int column = 0;
  for (const auto& [name, flag] : {std::pair("Wireframe", &view.wireframe),
                                   {"Contacts", &view.contacts},
                                   {"Pins", &view.pins},
                                   {"Shadows", &session.look.shadows},
                                   {"Ground", &view.ground}}) {
    if (column % 3 > 0) ImGui::SameLine(static_cast<float>(column % 3) * 0.36F * ImGui::GetWindowWidth());
    ++column;
    changed |= ImGui::Checkbox(name, flag);
  }
  return changed;
}

bool draw_bodies(Session& session) {
  Look& look = session.look;
  bool changed = false;
  ImGuiListClipper rows;
  for (rows.Begin(count_of(look.shown)); rows.Step();) {
    for (int b = rows.DisplayStart; b < rows.DisplayEnd; ++b) {
      ImGui::PushID(b);
      bool shown = look.shown[b];
      changed |= ImGui::Checkbox("##shown", &shown);
      look.shown[b] = shown;
      ImGui::SameLine();
      changed |= ImGui::ColorEdit4("##color", look.colors[b].data(),
                                   ImGuiColorEditFlags_NoInputs | ImGuiColorEditFlags_AlphaBar);
      ImGui::SameLine();
      ImGui::TextUnformatted(session.stage->bodies[b].name.c_str());
      ImGui::PopID();
    }
  }
  return changed;
}

void draw_side_panel(Session& session) {
  const auto section = [](const char* name) {
    return ImGui::CollapsingHeader(name, ImGuiTreeNodeFlags_DefaultOpen);
  };
  if (!session.shown()) return;
  if (session.stage->worlds.count > 1 && section("Worlds")) draw_worlds(session);
  // A long list scrolls by itself, and leaves room for the rest.
  const auto list = [&](const char* name, std::size_t rows, void (*draw)(Session&)) {
    if (!section(name)) return;
    const bool scrolls = rows > 9;
    if (scrolls)
      ImGui::BeginChild(name, {0, (session.joints.empty() ? 0.42F : 0.3F) * ImGui::GetWindowHeight()});
    draw(session);
    if (scrolls) ImGui::EndChild();
  };
  if (!session.joints.empty()) list("Joints", session.joints.size(), draw_joints);
  list("Parameters", session.sliders.size(), draw_sliders);
  if (section("Display")) session.needs_drawing |= draw_display(session);
  if (!session.warnings.empty() && section("Warnings")) {
    for (const std::string& warning : session.warnings) ImGui::TextWrapped("%s", warning.c_str());
  }
  if (section("Bodies")) session.needs_drawing |= draw_bodies(session);
}

void draw_transport(Session& session, WindowState& state) {
  const auto button = [&](const char* name, char key, float ems = 0) {
    const Command& command = *std::ranges::find(commands(), key, &Command::key);
    if (ImGui::Button(name, {ems * ImGui::GetFontSize(), 0})) command.run(session, state);
    if (ImGui::IsItemHovered()) ImGui::SetTooltip("%s (%s)", command.description, command.key_name);
    ImGui::SameLine();
  };
  button(session.is_playing() ? "Pause###play" : "Play###play", ' ', 4);
  button("Frame", '.');
  button("Newton", 'n');
  button("Reset", 'r');
  button("Screenshot", 's');
  button(session.is_recording() ? "Stop###record" : "Record###record", 'o', 4.5F);
  const std::shared_ptr<const Snapshot> shown = session.shown();
  if (!shown) return;
  const int last = std::max(session.timeline.last_frame(), session.stage->time.frames);
  int frame = shown->frame;
  ImGui::SetNextItemWidth(-9 * ImGui::GetFontSize());
  if (ImGui::SliderInt("##frame", &frame, 0, last, text("frame %d    ", shown->time, " s").c_str()))
    session.scrub(frame);
  if (ImGui::IsItemHovered())
    ImGui::SetTooltip("%s", text("One frame in ", session.timeline.stride(), " is kept, in ",
                                 session.timeline.bytes() >> 20, " MiB")
                                .c_str());
  const ImVec2 low = ImGui::GetItemRectMin();
  const ImVec2 high = ImGui::GetItemRectMax();
  const float done =
      static_cast<float>(session.timeline.last_frame()) / static_cast<float>(std::max(last, 1));
  ImGui::GetWindowDrawList()->AddRectFilled({low.x, high.y - 2}, {low.x + done * (high.x - low.x), high.y},
                                            ImGui::GetColorU32(kAccent));
  ImGui::SameLine();
  ImGui::TextUnformatted(session.activity().c_str());
}

void draw_help() {
  const auto row = [](const char* keys, const char* action) {
    ImGui::TextColored(kAccent, "%s", keys);
    ImGui::SameLine(6.4F * ImGui::GetFontSize());
    ImGui::TextUnformatted(action);
  };
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 2});
  row("Click a body", "Show the values there");
  row("Drag a body", "Pull it; Shift leaves the handle");
  row("Right drag", "Orbit, as does a drag beside it");
  row("Middle drag", "Pan, as does Shift and right");
  row("Wheel", "Zoom");
  for (const Command& command : commands()) row(command.key_name, command.description);
  ImGui::PopStyleVar();
}

// Vectors stand in a row, and a 3x3 matrix in three.
void draw_probe_values(const Session& session, const Snapshot& snapshot, const Probe& probe) {
  const float em = ImGui::GetFontSize();
  const std::vector<ValueList> lists = values_at(*session.stage, snapshot, probe);
  float names_end = 0;
  for (const ValueList& list : lists) {
    for (const ValueList::Entry& entry : list.entries)
      names_end = std::max(names_end, ImGui::CalcTextSize(entry.name.c_str()).x + 1.6F * em);
  }
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 2});
  ImGui::TextUnformatted(session.stage->bodies[probe.body].name.c_str());
  for (const ValueList& list : lists) {
    ImGui::TextColored(kAccent, "%s", list.title.c_str());
    for (const auto& [name, values] : list.entries) {
      for (int k = 0; k < count_of(values); ++k) {
        if (k % 3 == 0) ImGui::TextDisabled("%s", k == 0 ? name.c_str() : "");
        ImGui::SameLine(names_end + 5.2F * em * static_cast<float>(k % 3));
        ImGui::Text("%.5g", values[k]);
      }
    }
  }
  if (snapshot.fields.empty()) ImGui::TextDisabled("Fields were not recorded in this frame.");
  // The card keeps its width as the numbers change.
  ImGui::Dummy({names_end + 14.6F * em, 0});
  ImGui::PopStyleVar();
}

void draw_failure(const Session& session, float width) {
  ImGui::PushTextWrapPos(width);
  ImGui::TextUnformatted(session.failure.message.c_str());
  if (!session.failed_line.empty())
    ImGui::TextColored(kAlarm, "%4d  %.300s", session.failure.where.line, session.failed_line.c_str());
  if (session.failure.where.line > 0)
    ImGui::TextDisabled("%sSave the file to load it again.",
                        session.has_run() ? "The last good scene stays. " : "");
  ImGui::PopTextWrapPos();
}

}  // namespace

glm::vec2 picture_size(glm::vec2 window, const WindowState& state, float scale) {
  const glm::vec2 panels(state.shows_panel ? kPanelWidth : 0,
                         kBarHeight + (state.shows_plots ? kPlotsHeight : 0));
  return glm::max(glm::floor(window - scale * panels), glm::vec2(16));
}

void set_style(float scale) {
  ImGuiStyle& style = ImGui::GetStyle();
  style.WindowBorderSize = 0;
  style.WindowPadding = {12, 10};
  style.FramePadding = {8, 4};
  style.ItemSpacing = {8, 5};
  style.FrameRounding = style.GrabRounding = style.PopupRounding = 4;
  style.ScaleAllSizes(scale);
  const auto grey = [](float level) { return ImVec4(0.9F * level, level, 1.18F * level, 1); };
  for (const auto& [part, level] : {std::pair(ImGuiCol_WindowBg, 0.13F),
                                    {ImGuiCol_PopupBg, 0.10F},
                                    {ImGuiCol_FrameBg, 0.19F},
                                    {ImGuiCol_FrameBgHovered, 0.24F},
                                    {ImGuiCol_FrameBgActive, 0.27F},
                                    {ImGuiCol_Button, 0.24F},
                                    {ImGuiCol_ButtonHovered, 0.32F},
                                    {ImGuiCol_Header, 0.22F},
                                    {ImGuiCol_HeaderHovered, 0.28F},
                                    {ImGuiCol_HeaderActive, 0.32F},
                                    {ImGuiCol_TextDisabled, 0.60F},
                                    {ImGuiCol_ScrollbarBg, 0.13F}})
    style.Colors[part] = grey(level);
  for (const ImGuiCol part : {ImGuiCol_CheckMark, ImGuiCol_SliderGrabActive, ImGuiCol_ButtonActive})
    style.Colors[part] = kAccent;
  style.Colors[ImGuiCol_SliderGrab] = {kAccent.x, kAccent.y, kAccent.z, 0.6F};
}

void draw_panels(Session& session, WindowState& state, float scale) {
  const ImVec2 window = ImGui::GetIO().DisplaySize;
  const glm::vec2 picture = picture_size({window.x, window.y}, state, scale);
  if (state.shows_panel)
    docked("side", {picture.x, 0}, {window.x - picture.x, window.y}, 0, [&] { draw_side_panel(session); });
  docked("bottom", {0, picture.y}, {picture.x, window.y - picture.y}, ImGuiWindowFlags_NoScrollbar, [&] {
    draw_transport(session, state);
    if (state.shows_plots) draw_plots(session);
  });

  const float margin = 12 * scale;
  const ImVec4 slate{0.12F, 0.13F, 0.16F, 0.82F};
  const bool failed = !session.failure.message.empty();
  if (failed) {
    floating("failure", {margin, margin}, {0, 0}, {0.36F, 0.08F, 0.09F, 0.95F},
             [&] { draw_failure(session, picture.x - 4 * margin); });
  } else if (state.shows_help) {
    floating("help", {margin, margin}, {0, 0}, slate, draw_help);
  }
  if (const std::shared_ptr<const Snapshot> shown = session.shown(); shown && session.look.probe) {
    floating("probe", {picture.x - margin, margin}, {1, 0}, {slate.x, slate.y, slate.z, 0.94F},
             [&] { draw_probe_values(session, *shown, *session.look.probe); });
  }
  const bool loading = session.activity() == "loading";
  if (loading || (session.since_note.seconds() < 4 && !session.note.empty())) {
    const std::string dots(static_cast<int>(3 * ImGui::GetTime()) % 4, '.');
    floating("note", {margin, picture.y - margin}, {0, 1}, slate, [&] {
      ImGui::TextUnformatted((loading ? "Loading and compiling" + dots : session.note).c_str());
    });
  }
}

}  // namespace yasps
