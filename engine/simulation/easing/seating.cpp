#include "engine/simulation/easing/seating.h"

#include <algorithm>

#include "engine/simulation/contact/contact_kernels.h"
#include "engine/simulation/contact/start_checks.h"

namespace yasps {
namespace {

// How far each instance may go down; 0 for those that must stay.
std::vector<double> room_to_sink(const ModelContext& context, const BodyModel& bodies,
                                 const ContactModel& contact, std::span<const Vec3> gravity,
                                 std::span<const std::uint8_t> moved) {
  // Of its least gap.
  constexpr double kDeepest = 0.8;
  std::vector<double> room;
  for (const Instance& instance : bodies.instances())
    room.push_back(moved[room.size()] != 0 && instance.body->pins.empty() ? kInfinity : 0);
  const auto hold = [&](const LinkSpec& link) {
    for (int world = 0; world < context.world_count(); ++world) {
      for (const NameAt* side : {&link.first, &link.second}) {
        for (const Instance& instance : bodies.find(side->name, world)) room[bodies.index_of(instance)] = 0;
      }
    }
  };
  std::ranges::for_each(context.spec().joints, hold);
  std::ranges::for_each(context.spec().attachments, hold);
  for (const auto& [place, pair] : read_contacts(contact.narrow_phase().contacts(), nullptr, kInfinity)) {
    for (int side = 0; side < 2 && pair.bodies[0] != pair.bodies[1]; ++side) {
      const int body = pair.bodies[side];
      const bool is_pressed =
          dot(side == 0 ? pair.normal : -pair.normal, gravity[body]) > 0.1 * norm(gravity[body]);
      room[body] = is_pressed ? 0 : std::clamp(kDeepest * pair.gap, 0.0, room[body]);
    }
  }
  std::ranges::replace(room, kInfinity, 0);
  return room;
}

}  // namespace

void seat_bodies(ModelContext& context, const BodyModel& bodies, ContactModel& contact, const PutBodies& put,
                 EasedStart& eased) {
  constexpr int kBisections = 6;
  const std::vector<Instance>& instances = bodies.instances();
  const std::vector<Vec3> gravity = download(context.device(), context.gravity(), instances.size());
  const auto read_loads = [&] {
    contact.measure_loads();
    return contact.loads().download();
  };
  const auto lift = [&](const BodyLoad& load, std::size_t i) {
    return -dot(load.force, normalized(gravity[i]));
  };
  const auto is_borne = [&](const BodyLoad& load, std::size_t i) {
    return lift(load, i) >= instances[i].mass * norm(gravity[i]);
  };

  std::vector<double> steps = room_to_sink(context, bodies, contact, gravity, eased.moved);
  std::vector<BodyLoad> loads = read_loads();
  std::vector<std::uint8_t> seated(instances.size());
  for (std::size_t i = 0; i < instances.size(); ++i) {
    const bool rests = steps[i] > 0 && norm(gravity[i]) > 0 && lift(loads[i], i) > loads[i].magnitude / 2;
    seated[i] = rests && !is_borne(loads[i], i) ? 1 : 0;
  }
  if (std::ranges::count(seated, 1) == 0) return;

  std::vector<Vec3> positions = eased.positions;
  for (int round = 0; round < kBisections; ++round) {
    for (std::size_t i = 0; i < instances.size(); ++i) {
      if (seated[i] == 0) continue;
      steps[i] /= 2;
      const Vec3 move = (is_borne(loads[i], i) ? -steps[i] : steps[i]) * normalized(gravity[i]);
      for (const int slot : instances[i].slots) positions[slot] += move;
    }
    put(positions, seated);
    loads = read_loads();
  }

  // Something far smaller may have lain just out of its own reach below. That world goes back.
  std::vector<std::uint8_t> worlds(context.world_count());
  for (std::size_t i = 0; i < instances.size(); ++i) worlds[instances[i].world] |= seated[i];
  std::set<int> spoilt;
  for (const auto& pair : find_start_faults(context, bodies, contact, worlds))
    spoilt.insert(instances[pair.first].world);
  for (std::size_t i = 0; i < instances.size(); ++i) {
    if (seated[i] == 0 || spoilt.contains(instances[i].world)) continue;
    seated[i] = 0;
    for (const int slot : instances[i].slots) eased.positions[slot] = positions[slot];
  }
  if (!spoilt.empty()) put(eased.positions, seated);
}

}  // namespace yasps
