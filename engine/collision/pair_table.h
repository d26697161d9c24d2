#pragma once

// Which pairs of bodies collide, and with what friction, stiffness and restitution. Each body has default
// values and up to three *labels*, and *rules* override the values for pairs of labels. A pair's settings are
// worked out when they are needed, so memory goes only to the rules, and never to every pair of bodies.

#include <optional>
#include <span>
#include <vector>

#include "engine/base/portable.h"
#include "engine/device/buffer.h"

namespace yasps {

constexpr int kNoLabel = -1;

// A set of vertices that contact treats alike: a body, or one instance of it.
struct ContactBody {
  // The labels by which rules can name it: those of its instance, its body and its material.
  int labels[3] = {kNoLabel, kNoLabel, kNoLabel};
  double offset = 0;    // half its thickness
  double friction = 0;  // a pair takes the geometric mean, unless a rule says otherwise
  bool self_contact = true;
  bool movable = true;  // has a free DOF
  // The gaps at which contact starts. The first is for other bodies, and a pair takes the lesser of its two.
  double distance = 0;
  double self_distance = distance;
  double restitution = 0;  // a pair takes the greater, unless a rule says otherwise
  bool yields = true;      // it is free and deforms, or is scenery that yields
  bool is_scripted = false;
  double stiffness = 0;  // of its pairs, unless a rule says otherwise; 0 means automatic
  // See PairTable::View::is_overhung. Only a body that deforms has a `soft_breadth`.
  double breadth = 0;
  double soft_breadth = 0;
  bool is_limp = false;  // a sheet, a rod or particles that deform, which nothing bounces off

  YASPS_HD bool moves() const { return movable || is_scripted; }
};

struct PairSettings {
  double friction;
  double stiffness;  // 0 means automatic
  bool enabled;
  double restitution;
};

// Applies to the pairs of bodies in which one has the label `first` and the other has `second`. If several
// rules set the same value for a pair, the last of them wins.
struct PairRule {
  int first;
  int second;
  std::optional<double> friction;
  std::optional<double> stiffness;
  std::optional<bool> enabled;
  std::optional<double> restitution = {};
};

class PairTable {
 public:
  // The values of a rule, in the order of PairSettings.
  enum Field { kFriction, kStiffness, kEnabled, kRestitution, kFields };

  // For one pair of labels: the number of the last rule that sets each value, counted from 1, or 0.
  struct Entry {
    int rules[kFields];
  };

  struct View {
    const ContactBody* bodies;
    const Key* keys;
    const Entry* entries;
    int size;
    const double* rule_values;  // world after world, and then rule after rule
    int rules;
    int bodies_in_world;
    // For each body, whether it is awake. Two sleeping bodies do not collide. Null means that all are awake.
    const std::uint8_t* awake = nullptr;
    // For each body, the share of its distance from which it pushes others. Null means the whole.
    const double* shares = nullptr;

    YASPS_HD bool is_awake(int body) const { return awake == nullptr || awake[body] != 0; }
    // The body of a pair whose clock and scheme it follows. Scenery has none of its own.
    YASPS_HD int free_of(const int* pair) const { return pair[bodies[pair[0]].movable ? 0 : 1]; }

    YASPS_HD int world_of(int body) const { return body / bodies_in_world; }
    YASPS_HD static Key key(int a, int b) {
      return static_cast<Key>(lesser(a, b)) << 32 | static_cast<Key>(greater(a, b));
    }

    // Looks up all nine pairs of labels, and for each value keeps the latest rule that sets it.
    YASPS_HD Entry rules_of(int a, int b) const {
      Entry best{};
      for (int k = 0; size > 0 && k < 9; ++k) {
        const int first = bodies[a].labels[k / 3];
        const int second = bodies[b].labels[k % 3];
        if (first == kNoLabel || second == kNoLabel) continue;
        const int found = find_sorted(keys, size, key(first, second));
        for (int field = 0; found >= 0 && field < kFields; ++field)
          best.rules[field] = greater(best.rules[field], entries[found].rules[field]);
      }
      return best;
    }

    YASPS_HD PairSettings settings(int a, int b) const {
      const double fa = bodies[a].friction;
      double values[kFields] = {fa == bodies[b].friction ? fa : std::sqrt(fa * bodies[b].friction),
                                bodies[a].stiffness, 1,
                                greater(bodies[a].restitution, bodies[b].restitution)};
      const Entry best = rules_of(a, b);
      for (int field = 0; field < kFields; ++field) {
        if (best.rules[field] > 0)
          values[field] = rule_values[(world_of(a) * rules + best.rules[field] - 1) * kFields + field];
      }
      return {values[kFriction], values[kStiffness], values[kEnabled] != 0, values[kRestitution]};
    }

    YASPS_HD double distance(int a, int b) const {
      return a == b ? bodies[a].self_distance : lesser(bodies[a].distance, bodies[b].distance);
    }

    YASPS_HD double share(int a, int b) const {
      return shares == nullptr || a == b ? 1 : lesser(shares[a], shares[b]);
    }

    // Whether `other` feels the smooth features of `body`, if that has any; see smooth_features.h. Those of a
    // body that deforms count only where another could slip off its inner edges, which takes almost no
    // friction.
    YASPS_HD bool is_smooth(int body, int other) const {
      constexpr double kSlippery = 0.05;
      return bodies[body].soft_breadth == 0 || (body != other && settings(body, other).friction < kSlippery);
    }

    // Whether `other` is too wide to fit on a `body` that deforms. Its outline then cannot carry the
    // pressure, so every vertex of `body` must take its share.
    YASPS_HD bool is_overhung(int body, int other) const {
      return bodies[body].soft_breadth > 0 && bodies[other].breadth >= bodies[body].soft_breadth;
    }

    // Whether neither body deforms, so that an impact between them is over at once.
    YASPS_HD bool is_hard(int a, int b) const { return !bodies[a].yields && !bodies[b].yields; }

    YASPS_HD bool collides(int a, int b) const {
      return (bodies[a].movable || bodies[b].movable) && (a != b || bodies[a].self_contact) &&
             (is_awake(a) || is_awake(b)) && (size == 0 || settings(a, b).enabled);
    }
  };

  // The bodies are those of `worlds` copies of a scene, one after another, and the rules hold in each.
  PairTable(Device& device, std::vector<ContactBody> bodies, const std::vector<PairRule>& rules = {},
            double stiffness = 0, int worlds = 1);

  const std::vector<ContactBody>& bodies() const { return bodies_; }
  int worlds() const { return worlds_; }
  View on_host() const { return view(bodies_.data(), keys_.data(), entries_.data(), rule_values_.data()); }
  View on_device() const {
    return view(device_bodies_.data(), device_keys_.data(), device_entries_.data(),
                device_rule_values_.data());
  }

  // Changes the value of a rule that sets `enabled`, separately for each world.
  void enable(int rule, std::span<const std::uint8_t> by_world);
  // Kernels write to these to change friction, stiffness and restitution during a run. `on_host` keeps the
  // values from the start.
  ContactBody* device_bodies() { return device_bodies_.data(); }
  double* device_rule_values() { return device_rule_values_.data(); }

 private:
  View view(const ContactBody* bodies, const Key* keys, const Entry* entries, const double* values) const {
    return {bodies, keys, entries, count_of(keys_), values, rules_, count_of(bodies_) / worlds_};
  }

  std::vector<ContactBody> bodies_;
  std::vector<Key> keys_;
  std::vector<Entry> entries_;
  std::vector<double> rule_values_;
  int rules_;
  int worlds_;
  Buffer<ContactBody> device_bodies_;
  Buffer<Key> device_keys_;
  Buffer<Entry> device_entries_;
  Buffer<double> device_rule_values_;
};

}  // namespace yasps
