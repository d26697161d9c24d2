#include "engine/simulation/contact/contact_notes.h"

#include <algorithm>
#include <map>

namespace yasps {

std::string note_on_clearance(const SceneSpec& spec, const BodyModel& bodies, PairTable::View table,
                              std::span<const std::pair<int, Contact>> contacts) {
  constexpr double kOpposite = -0.99;  // walls that are further from parallel are a wedge
  constexpr double kSameWay = 0.99;
  constexpr double kOtherAxis = 0.3;
  constexpr int kScenery = -1;
  // For a body and what touches it, a contact for each direction that it is pushed in.
  std::map<std::pair<int, int>, std::vector<std::pair<Vec3, double>>> pushes;
  std::map<std::pair<int, int>, Vec3> axes;  // the first along which it is squeezed
  for (const auto& entry : contacts) {
    const Contact& contact = entry.second;
    if (!table.is_hard(contact.bodies[0], contact.bodies[1]) || contact.area < 0) continue;
    for (int side = 0; side < 2; ++side) {
      const int body = contact.bodies[side];
      const int other = contact.bodies[1 - side];
      if (!table.bodies[body].movable) continue;
      const bool stays = !table.bodies[other].movable && !table.bodies[other].is_scripted;
      const Vec3 normal = side == 0 ? contact.normal : -contact.normal;
      auto& known = pushes[{body, stays ? kScenery : other}];
      if (std::ranges::any_of(known, [&](const auto& push) { return dot(push.first, normal) >= kSameWay; }))
        continue;
      for (const auto& [direction, gap] : known) {
        if (dot(direction, normal) > kOpposite) continue;
        // One loose body may lie cocked in another, so it has to be squeezed along a second axis too.
        const Vec3 first_axis = axes.try_emplace({body, other}, normal).first->second;
        if (table.bodies[other].movable && std::fabs(dot(first_axis, normal)) > kOtherAxis) break;
        return text("`contact.distance` of ", spec.contact.distance.value_or(0),
                    " m is wider than the clearance of '", bodies.instances()[body].spec->name, "' in '",
                    bodies.instances()[other].spec->name, "', which is about ", (gap + contact.gap) / 2,
                    " m, so they press on each other without touching; leave it out, or state a smaller one");
      }
      known.emplace_back(normal, contact.gap);
    }
  }
  return "";
}

std::vector<std::string> describe_pairs_left_out(const SceneSpec& spec, const BodyModel& bodies,
                                                 const PairTable* table) {
  if (table == nullptr) return {"all, since `contact.enabled` is false"};
  std::vector<std::string> pairs;
  const auto add_link = [&](const LinkSpec& link, const char* kind) {
    const std::span<const Instance> first = bodies.find(link.first.name, 0);
    const std::span<const Instance> second = bodies.find(link.second.name, 0);
    if (link.collide == true || first.empty() || second.empty() ||
        table->on_host().settings(bodies.index_of(first[0]), bodies.index_of(second[0])).enabled)
      return;
    pairs.push_back(
        text("'", link.first.name, "' and '", link.second.name, "' (", kind, " '", link.name, "')"));
  };
  for (const JointSpec& joint : spec.joints) add_link(joint, "joint");
  for (const AttachmentSpec& attachment : spec.attachments) add_link(attachment, "attachment");
  for (const PairSpec& pair : spec.contact.pairs) {
    if (pair.enabled == false)
      pairs.push_back(text("'", pair.first.name, "' and '", pair.second.name, "' (`contact.pairs`)"));
  }
  int scenery = 0;
  for (const BodySpec& body : spec.bodies) {
    const std::span<const Instance> instances = bodies.find(body.name, 0);
    if (!body.collides) {
      pairs.push_back(text("'", body.name, "' and all others (`collision: false`)"));
      continue;
    }
    scenery += count_of(instances) - static_cast<int>(std::ranges::count_if(instances, &Instance::is_free));
    const auto deforms = [](const Instance& instance) {
      return instance.is_free() && !instance.uniform_strain;
    };
    if (!body.self_contact && std::ranges::any_of(instances, deforms))
      pairs.push_back(text("'", body.name, "' and itself (`self_contact: false`)"));
  }
  if (scenery > 1) pairs.emplace_back("any two that are static or fixed");
  return pairs;
}

}  // namespace yasps
