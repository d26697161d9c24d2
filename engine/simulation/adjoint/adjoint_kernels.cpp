#include "engine/simulation/adjoint/adjoint_kernels.h"

#include "engine/device/parallel.h"

namespace yasps {
namespace {

YASPS_HD double flag_of(bool holds) { return holds ? 1 : 0; }

struct PairWriter {
  const Contact* contacts;
  int firsts[kStencils];
  CollisionShapes shapes;
  SchemeView schemes;
  StiffnessView stiffness;
  int first_rule;
  PairArrays out;

  // The corners are arranged as Contact describes.
  YASPS_HD void write_slides(int i, PairFacts& facts) const {
    int kind = 0;
    while (kind + 1 < kStencils && firsts[kind + 1] <= i) ++kind;
    const auto slide = [&facts](int k, int from, int to) {
      facts.slides[k][from] = -1;
      facts.slides[k][to] = 1;
    };
    const auto stencil = static_cast<Stencil>(kind);
    if (stencil == Stencil::edge_edge) {
      if (contacts[i].ends < 2) slide(0, 2, 3);
      if (contacts[i].ends < 1) slide(1, 0, 1);
    } else {
      for (int k = 0; k + 2 < arity_of(stencil); ++k) slide(k, 1, k + 2);
    }
    facts.first_points = stencil == Stencil::edge_edge ? 2 : 1;
  }

  // The finer side caps the coarser, so only one area counts.
  YASPS_HD void write_area(int i, PairFacts& facts) const {
    const Key key = contacts[i].key;
    const PrimitivePair pair = shapes.pair_of_any_kind(key);
    const double* areas = shapes.vertex_area;
    int vertex = pair.vertices[1];
    for (int k = 2; k < pair.shape.corners(); ++k)
      vertex = areas[pair.vertices[k]] > areas[vertex] ? pair.vertices[k] : vertex;
    const double cap = shapes.area_cap(pair.bodies);
    const bool is_own =
        pair.kind == PairKind::vertex_plane || areas[pair.vertices[0]] <= (cap > 0 ? cap : areas[vertex]);
    facts.area = !is_own && cap > 0 ? PairFacts::kOfCap : PairFacts::kOfVertex;
    out.area_vertex[i] = is_own ? pair.vertices[0] : vertex;
    out.area_edge[i] = 0;
    if (pair.kind != PairKind::edge_edge) return;
    const int first = shapes.first_of(key);
    const int second = shapes.second_of(key);
    facts.area = PairFacts::kOfEdge;
    out.area_edge[i] =
        (shapes.edge_area[first] <= shapes.edge_area[second] ? first : second) + shapes.world_of(key);
  }

  YASPS_HD void write_settings(int i, PairFacts& facts) const {
    const PairTable::View& table = shapes.table;
    const int a = contacts[i].bodies[0];
    const int b = contacts[i].bodies[1];
    const PairSettings settings = table.settings(a, b);
    const PairTable::Entry ruling = table.rules_of(a, b);
    const int rules[3] = {ruling.rules[PairTable::kFriction], ruling.rules[PairTable::kStiffness],
                          ruling.rules[PairTable::kRestitution]};
    for (int k = 0; out.rules != nullptr && k < 3; ++k)
      out.rules[3 * i + k] =
          table.world_of(a) * (table.rules - first_rule) + greater(rules[k] - 1 - first_rule, 0);
    facts.friction = settings.friction;
    facts.restitution = settings.restitution;
    facts.has_friction_rule = flag_of(rules[0] > 0);
    facts.has_restitution_rule = flag_of(rules[2] > 0);
    facts.stiffness = stiffness.against(table, a, b) < stiffness.against(table, b, a) ? PairFacts::kOfSecond
                                                                                      : PairFacts::kOfFirst;
    if (settings.stiffness > 0) facts.stiffness = rules[1] > 0 ? PairFacts::kOfRule : PairFacts::kOfScene;
  }

  YASPS_HD void operator()(int i) const {
    const Contact& contact = contacts[i];
    const double* w = contact.weights;
    out.closest[i] = {{w[0], w[1], w[2], w[3]}, contact.normal, contact.gap + contact.offset};
    PairFacts facts{};
    for (int k = 0; k < 2; ++k) {
      const int body = out.bodies[2 * i + k] = contact.bodies[k];
      out.followers[2 * i + k] = shapes.table.bodies[body].movable ? body : contact.bodies[1 - k];
      facts.numbers[k] = body % shapes.table.bodies_in_world;
    }
    const StepWeights weights = shared_weights(contact, shapes.table, schemes);
    facts.side = contact.side;
    facts.last = weights.last;
    facts.older = weights.older;
    write_slides(i, facts);
    write_area(i, facts);
    write_settings(i, facts);
    out.facts[i] = facts;
  }
};

YASPS_HD Vec3 force_of(KeptForces kept, Key key) {
  const int found = find_sorted(kept.forces, kept.count, KeptForce{key});
  return found < 0 ? Vec3{} : kept.forces[found].force;
}

}  // namespace

void write_step_facts(const ClockView& clocks, const History& history, const std::uint8_t* falling,
                      Device& device, StepFacts* facts) {
  const SchemeView view = history.view();
  const std::uint8_t* may_spin = history.turns() != nullptr ? history.may_spin() : nullptr;
  for_each(device, clocks.groups.parts, [=] YASPS_HD(int i) {
    facts[i] = {view.times_of(i), view.weights_of(i), flag_of(clocks.attempt_of(i).is_first),
                flag_of(may_spin != nullptr && may_spin[i] != 0 && view.scheme_of(i) != Scheme::euler),
                flag_of(falling[i] != 0)};
  });
}

void write_pair_facts(ContactModel& contact, const SchemeView& schemes, const PairArrays& arrays) {
  const Buffer<Contact>& contacts = contact.narrow_phase().contacts();
  PairWriter writer{contacts.data(),
                    {},
                    contact.broad_phase().shapes(),
                    schemes,
                    contact.stiffness_view(),
                    contact.settings().first_pair_rule(),
                    arrays};
  for (int k = 0; k < kStencils; ++k)
    writer.firsts[k] = contact.narrow_phase().first(static_cast<Stencil>(k));
  for_each(contacts.device(), contacts.count(), writer, kHeavyGrain);
}

void write_sequence(Device& device, int first, int count, int* numbers) {
  for_each(device, count, [=] YASPS_HD(int i) { numbers[i] = first + i; });
}

void link_friction_rows(const ContactModel& contact, int* pairs, Vec3* earlier_forces) {
  const Buffer<Contact>& contacts = contact.narrow_phase().contacts();
  const Contact* all = contacts.data();
  const int* ranks = contact.friction().ranks();
  const KeptForces kept = contact.friction().kept();
  for_each(contacts.device(), contacts.count(), [=] YASPS_HD(int i) {
    if (ranks[i + 1] == ranks[i]) return;
    pairs[ranks[i]] = i;
    earlier_forces[ranks[i]] = force_of(kept, all[i].key);
  });
}

void recall_force_adjoints(const ContactModel& contact, const Buffer<Word>& listed, const std::uint8_t* kept,
                           Vec3* adjoints) {
  const Buffer<Rubbing>& rubbing = contact.friction().pairs();
  const Rubbing* pairs = rubbing.data();
  const PairTable::View table = contact.table();
  const KeptForces known{listed.count() / contact.friction().layout().words,
                         reinterpret_cast<const KeptForce*>(listed.data())};
  for_each(rubbing.device(), rubbing.count(), [=] YASPS_HD(int i) {
    if (kept[table.free_of(pairs[i].bodies)] != 0)
      adjoints[i] += pairs[i].side * force_of(known, pairs[i].key);
  });
}

void list_force_adjoints(const ContactModel& contact, const Vec3* adjoints, const std::uint8_t* kept,
                         Buffer<Word>& listed) {
  const Buffer<Rubbing>& rubbing = contact.friction().pairs();
  const Rubbing* pairs = rubbing.data();
  const PairTable::View table = contact.table();
  const KeyedLayout& layout = contact.friction().layout();
  Buffer<Word> latest(listed.device(), rubbing.size() * layout.words);
  auto* rows = reinterpret_cast<KeptForce*>(latest.data());
  for_each(rubbing.device(), rubbing.count(), [=] YASPS_HD(int i) {
    rows[i] = {pairs[i].key, table.free_of(pairs[i].bodies), 0, adjoints[i]};
  });
  Buffer<Word> merged(listed.device());
  merge_rows(layout, {listed.data(), listed.size()}, {latest.data(), latest.size()}, kept, merged);
  listed.swap(merged);
}

void move_chosen_rows(const Attribute& attribute, const Domain& instances, const std::uint8_t* chosen,
                      double* from, double* to) {
  const Owners owners = owners_of(attribute.domain(), instances);
  const std::size_t width = attribute.shape().size();
  for_each(instances.scene().device(), attribute.domain().count(), [=] YASPS_HD(int row) {
    if (chosen[owners(row)] == 0) return;
    for (std::size_t k = row * width; k < (row + 1) * width; ++k) {
      to[k] += from[k];
      from[k] = 0;
    }
  });
}

void move_to_goals(const HeldGoals& held, const std::uint8_t* kept, double* from, Vec3* to) {
  const HeldRow* rows = held.rows->data();
  const HeldAxes* counting = held.counting;
  const int width = held.target->shape().size();
  for_each(held.rows->device(), held.rows->count(), [=] YASPS_HD(int i) {
    const HeldRow row = rows[i];
    for (int axis = 0; axis < width && kept[row.instance] != 0; ++axis) {
      if (!holds_axis(counting[row.goal], axis)) continue;
      const std::size_t entry = static_cast<std::size_t>(row.row) * width + axis;
      to[row.goal][axis] += from[entry];
      from[entry] = 0;
    }
  });
}

void update_multiplier_adjoints(Device& device, const TieArrays& ties, const TieSpring* springs,
                                double* adjoints) {
  for_each(device, springs == nullptr ? 0 : ties.count, [=] YASPS_HD(int i) {
    const TieSpring spring = ties.springs[i];
    const double force = spring.force(ties.values[i]);
    if (ties.work[i].is_hard && force > spring.least && force < spring.most) adjoints[i] -= springs[i].goal;
  });
}

void seed_constraints(Device& device, int count, const double* adjoints, double* values, TieSpring* springs) {
  for_each(device, count, [=] YASPS_HD(int i) {
    values[i] += adjoints[i];
    springs[i].goal -= adjoints[i];
  });
}

// One thread takes a whole column, so that its sums have a fixed order.
void add_to_table(Clocks& clocks, TableView table, const double* looked_up, double* adjoints) {
  const double* times = clocks.time().values();
  const double* steps = clocks.step().values();
  const int count = 2 * clocks.instances().count();
  for_each(clocks.device(), table.width, [=] YASPS_HD(int column) {
    for (int k = 0; k < count; ++k) {
      const double adjoint = looked_up[static_cast<std::size_t>(k) * table.width + column];
      if (adjoint == 0) continue;
      const TableView::Place place = table.place_of(times[k / 2] - (k % 2 == 0 ? 0 : steps[k / 2] / 2));
      adjoints[static_cast<std::size_t>(place.before) * table.width + column] += place.share * adjoint;
      adjoints[static_cast<std::size_t>(place.after) * table.width + column] += (1 - place.share) * adjoint;
    }
  });
}

}  // namespace yasps
