#include "app/viewer/commands.h"

#include <algorithm>

namespace yasps {
namespace {

void next_field(Session& session, WindowState& /*window*/) {
  if (!session.stage) return;
  // From the last, since the scene's own come there.
  const std::vector<std::string>& names = session.stage->field_names;
  const auto present = std::ranges::find(names, session.look.view.field);
  session.show_field(present == names.begin() ? "" : *(present - 1));
}

void drop_handles(Session& session, WindowState& /*window*/) {
  if (session.look.handles.empty()) return;
  session.look.handles.clear();
  session.move_handles(false);
}

void toggle_grid(Session& session, WindowState& /*window*/) {
  constexpr int kUsualGrid = 16;
  if (!session.stage) return;
  const int count = session.stage->grid.count() > 1 ? 1 : std::min(session.stage->worlds.count, kUsualGrid);
  session.show_worlds(std::min(session.stage->grid.first(), session.stage->worlds.count - count), count);
}

template <bool ViewSpec::*Flag>
void toggle(Session& session, WindowState& /*window*/) {
  session.look.view.*Flag = !(session.look.view.*Flag);
}

template <bool WindowState::*Flag>
void toggle(Session& /*session*/, WindowState& window) {
  window.*Flag = !(window.*Flag);
}

template <void (Session::*Action)()>
void call(Session& session, WindowState& /*window*/) {
  (session.*Action)();
}

constexpr std::array<Command, 19> kCommands{{
    {' ', "Space", "Play or pause", [](Session& s, WindowState&) { s.play(!s.is_playing()); }},
    {'.', ".", "One frame on", call<&Session::step_frame>},
    {',', ",", "One frame back", call<&Session::step_back>},
    {'n', "N", "One Newton iteration", call<&Session::step_iteration>},
    {'r', "R", "Reset", call<&Session::reset>},
    {'l', "L", "Reload the file", call<&Session::reload>},
    {'f', "F", "Frame all", call<&Session::frame_all>},
    {'g', "G", "One world, or a grid", toggle_grid},
    {'w', "W", "Wireframe", toggle<&ViewSpec::wireframe>},
    {'x', "X", "Cut across x, y or z",
     [](Session& s, WindowState&) { s.look.view.cut_axis = (s.look.view.cut_axis + 2) % 4 - 1; }},
    {'v', "V", "Next field", next_field},
    {'c', "C", "Contacts", toggle<&ViewSpec::contacts>},
    {'d', "D", "Drop all handles", drop_handles},
    {'s', "S", "Screenshot", toggle<&WindowState::wants_screenshot>},
    {'o', "O", "Record OBJ files", [](Session& s, WindowState&) { s.record(!s.is_recording()); }},
    {'p', "P", "Plots", toggle<&WindowState::shows_plots>},
    {'b', "B", "Side panel", toggle<&WindowState::shows_panel>},
    {'h', "H", "This list", toggle<&WindowState::shows_help>},
    {'q', "Q", "Quit", toggle<&WindowState::quits>},
}};

}  // namespace

std::span<const Command> commands() { return kCommands; }

}  // namespace yasps
