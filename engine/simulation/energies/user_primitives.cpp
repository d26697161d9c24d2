#include "engine/simulation/energies/user_primitives.h"

#include <algorithm>

#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

std::vector<std::vector<int>> topology_rows(const ElementSet& vertices, const std::string& topology,
                                            int first) {
  std::vector<std::vector<int>> rows;
  for (const Instance* instance : vertices.instances()) {
    if (instance->world > 0) break;
    const ElementKind& kind = element_kind(topology == "neighbors" ? "edges" : topology).on(*instance);
    const std::vector<int> corners = kind.list(*instance);
    if (kind.uses_proxy_tets && !instance->proxy_tets.empty())
      throw ModelError("the tets of '", instance->spec->name, "' are not between its vertices");
    const std::size_t start = rows.size();
    if (topology == "neighbors") rows.resize(start + instance->vertex_count());
    for (std::size_t k = 0; k < corners.size(); ++k) {
      if (topology == "neighbors") {
        rows[start + corners[k]].push_back(first + corners[k ^ 1]);
      } else {
        if (k % kind.corner_count(instance->shape->dimension) == 0) rows.emplace_back();
        rows.back().push_back(first + corners[k]);
      }
    }
    first += instance->vertex_count();
  }
  return rows;
}

bool has_constants(const Matrix& formula) {
  return std::ranges::count(post_order(formula.entries()), Op::frozen, &Expr::op) > 0;
}

std::vector<double> numbers_of(const Matrix& value, const Argument& argument) {
  if (!value.is_constant())
    throw InputError(argument.formula.where, "the values of '", argument.name, "' must be numbers");
  std::vector<double> numbers;
  for (const Expr entry : value.entries()) numbers.push_back(entry.value());
  return numbers;
}

Memory::Describe describer_of(const PrimitiveSpec& spec) {
  return [&spec](int instance) { return text("instance ", instance, " of '", spec.name, "'"); };
}

}  // namespace

UserPrimitives::UserPrimitives(ModelContext& context, const BodyModel& bodies)
    : context_(&context),
      bodies_(&bodies),
      mesh_(&context.new_mesh("primitives")),
      near_pairs_(context.device()) {
  for (const PrimitiveSpec& spec : context.spec().primitives) place_named({spec.name, spec.where});
  for (Link& link : links_) {
    if (!link.spec->within) continue;
    link.position = &attribute_at(link, Formula::named("x", link.spec->where));
    if (link.position->shape().size() != context.dimension())
      throw InputError(link.spec->where, "`within` needs an attribute x that is a ", context.dimension(),
                       "-vector");
    context.evaluator().prepare(*link.position);
    const WorldRows rows(*link.target, context.world_count());
    std::vector<int> world_of(link.target->count());
    for (int row = 0; row < count_of(world_of); ++row) world_of[row] = rows.world_of(row);
    link.world_of = std::make_shared<Buffer<int>>(context.device(), world_of);
  }
  for (const PrimitiveSpec& spec : context.spec().primitives) {
    Place& place = places_.at(spec.name);
    for (const Argument& attribute : spec.attributes) place.scope.value_of(attribute.name, attribute.where);
    for (const PrimitiveEnergySpec& energy : spec.energies) add_energy(spec, energy, place);
    place.memory.value().add_updates(place.scope, spec.update);
  }
}

Memory UserPrimitives::memory_of(const PrimitiveSpec& spec, Place& place, const std::string& suffix) const {
  return {*context_, *place.primitive, "primitives/" + spec.name + suffix, describer_of(spec),
          place.pairs ? &*place.pairs : nullptr};
}

void UserPrimitives::add_energy(const PrimitiveSpec& spec, const PrimitiveEnergySpec& energy, Place& place) {
  Scope scope(&place.scope);
  scope.define_formulas(energy.let);
  Memory memory = memory_of(spec, place, "/" + energy.name);
  memory.define(scope, energy.memory.state);
  Expr formula = scope.evaluate_as(energy.energy, kScalar)[0];
  if (energy.positive) formula = keep_positive(formula, scope.evaluate(*energy.positive));
  reads_constants_ = reads_constants_ || has_constants(formula);
  const Attribute& value = place.primitive->add_computed("energy " + energy.name, formula);
  context_->add_energy({energy.name, energy.energy.where, &value, energy.options, describer_of(spec), true,
                        energy.positive.has_value()});
  Scope with_energy(&scope);
  with_energy.define("energy", formula);
  memory.add_updates(with_energy, energy.memory.update);
}

UserPrimitives::Place& UserPrimitives::place_named(const NameAt& name) {
  if (const auto known = places_.find(name.name); known != places_.end()) {
    if (known->second.primitive == nullptr)
      throw InputError(name.where, "'", name.name,
                       "' is connected to itself through other primitives; give it a `count`");
    return known->second;
  }
  const auto& specs = context_->spec().primitives;
  const auto spec = std::ranges::find(specs, name.name, &PrimitiveSpec::name);
  return spec != specs.end() ? add_user_place(*spec) : add_body_place(name);
}

UserPrimitives::Place& UserPrimitives::add_body_place(const NameAt& name) {
  const std::size_t dot = name.name.rfind('.');
  const ElementKind* kind = dot == std::string::npos ? nullptr : find_element_kind(name.name.substr(dot + 1));
  const std::string owner = name.name.substr(0, dot);
  std::vector<const Instance*> instances;
  for (int world = 0; world < context_->world_count(); ++world) {
    for (const Instance& instance : bodies_->find(owner, world)) instances.push_back(&instance);
  }
  if (kind == nullptr || instances.empty()) {
    std::vector<std::string> known;
    for (const PrimitiveSpec& spec : context_->spec().primitives) known.push_back(spec.name);
    for (const BodySpec& body : context_->spec().bodies) {
      for (const std::string& word : element_kind_names()) known.push_back(body.name + "." + word);
    }
    throw InputError(name.where, "there is no primitive '", name.name, "'; ", suggestion(name.name, known));
  }
  ElementSet& elements = located(name.where, [&]() -> ElementSet& {
    return elements_.emplace_back(*context_, *bodies_, *kind, instances, owner, false);
  });
  Place& place = places_.try_emplace(name.name, context_->scope()).first->second;
  place.primitive = &elements.primitive();
  place.elements = &elements;
  elements.define_names(place.scope);
  return place;
}

UserPrimitives::Place& UserPrimitives::add_user_place(const PrimitiveSpec& spec) {
  Place& place = places_.try_emplace(spec.name, context_->scope()).first->second;
  // Its size comes first if it can, so that it may point at itself.
  const auto listed =
      std::ranges::find_if(spec.connections, [](const ConnectionSpec& c) { return !c.indices.empty(); });
  const bool dynamic =
      std::ranges::any_of(spec.connections, [](const ConnectionSpec& c) { return c.within.has_value(); });
  if (dynamic) {
    place.primitive = &mesh_->add_dynamic_primitive(spec.name);
  } else if (spec.count || listed != spec.connections.end()) {
    place.primitive = &mesh_->add_primitive(
        spec.name, context_->world_count() * (spec.count ? *spec.count : count_of(listed->indices)));
  }
  std::vector<Link*> links;
  for (const ConnectionSpec& connection : spec.connections) {
    Link link{&connection, nullptr};
    std::vector<Domain*> domains;
    for (const NameAt& name : connection.to) {
      domains.push_back(link.members.emplace_back(&place_named(name))->primitive);
      if (domains.back()->is_dynamic())
        throw InputError(name.where, "'", name.name, "' changes at each step, so nothing can point at it");
    }
    link.target =
        domains.size() == 1 ? domains[0] : &mesh_->add_union(spec.name + " " + connection.name, domains);
    if (domains.size() > 1) belong_to_worlds(*link.target, context_->clocks());
    located(connection.where, [&] { list_rows(link); });
    links.push_back(&links_.emplace_back(std::move(link)));
  }
  if (place.primitive == nullptr)
    place.primitive =
        &mesh_->add_primitive(spec.name, context_->world_count() * count_of_instances(spec, links));
  // A scene that has primitives keeps each world on one clock, so any of its bodies will do.
  if (!dynamic) belong_to_worlds(*place.primitive, context_->clocks());
  for (Link* link : links) {
    link->from = place.primitive;
    if (dynamic) {
      link->fixed = &place.primitive->add_connectivity(link->spec->name, *link->target, 2);
      place.primitive->belong_to(*link->fixed);
      place.pairs.emplace(*context_, *link->fixed);
    }
    if (!dynamic && count_of(link->rows) != in_world(*place.primitive)) {
      throw InputError(link->spec->where, "'", link->spec->name, "' has ", link->rows.size(), " rows, but '",
                       spec.name, "' has ", in_world(*place.primitive), " instances");
    }
    place.scope.define_connectivity(link->spec->name,
                                    [this, link](const std::string& kind, const Formula& formula) {
                                      return gather_through(*link, kind, formula);
                                    });
  }
  define_values(spec, place);
  return place;
}

std::vector<std::vector<int>> UserPrimitives::rows_in_all_worlds(const Link& link) const {
  const WorldRows targets(*link.target, context_->world_count());
  std::vector<std::vector<int>> rows;
  for (int world = 0; world < context_->world_count(); ++world) {
    for (const std::vector<int>& own : link.rows) {
      for (int& index : rows.emplace_back(own)) index = targets.row(world, index);
    }
  }
  return rows;
}

void UserPrimitives::list_rows(Link& link) const {
  const ConnectionSpec& spec = *link.spec;
  std::vector<int> starts{0};
  for (const Place* member : link.members) starts.push_back(starts.back() + in_world(*member->primitive));
  link.rows = spec.indices;
  const bool by_slot = spec.local && link.members.size() > 1;
  for (std::vector<int>& row : link.rows) {
    if (by_slot && row.size() != link.members.size())
      throw ModelError("with `local`, each row needs ", link.members.size(),
                       " indices, one for each entry of `to`");
    for (std::size_t k = 0; k < row.size(); ++k) {
      const int limit = by_slot ? starts[k + 1] - starts[k] : starts.back();
      if (row[k] >= limit)
        throw ModelError("there is no index ", row[k], ": ",
                         by_slot ? "'" + spec.to[k].name + "'" : "what `to` names", " has ", limit,
                         " instances");
      row[k] += by_slot ? starts[k] : 0;
    }
  }
  for (std::size_t m = 0; !spec.topology.empty() && m < link.members.size(); ++m) {
    if (!spec.to[m].name.ends_with(".vertices"))
      throw ModelError("`indices: ", spec.topology, "` needs `to` to name the vertices of bodies");
    std::ranges::move(topology_rows(*link.members[m]->elements, spec.topology, starts[m]),
                      std::back_inserter(link.rows));
  }
  if (spec.within && link.members.size() > 2)
    throw ModelError("`within` pairs the instances of one primitive, or of two");
}

int UserPrimitives::count_of_instances(const PrimitiveSpec& spec, std::span<Link* const> links) const {
  if (!links.empty()) return count_of(links[0]->rows);
  for (const auto* list : {&spec.dofs, &spec.attributes, &spec.state}) {
    const auto listed = std::ranges::find_if(*list, &Argument::listed);
    if (listed != list->end()) return context_->host().scope().evaluate(listed->formula).rows();
  }
  throw InputError(spec.where, "'", spec.name,
                   "' needs a `count`, a connectivity, or an attribute with `values`");
}

void UserPrimitives::define_values(const PrimitiveSpec& spec, Place& place) {
  Primitive& primitive = *place.primitive;
  const auto stored_values = [&](const Argument& argument, bool is_dof) -> Matrix {
    if (primitive.is_dynamic())
      throw InputError(argument.where, "'", spec.name,
                       "' changes at each step, so its attributes must be formulas");
    const Matrix value = context_->host().scope().evaluate(argument.formula);
    if (argument.listed && value.rows() != in_world(primitive)) {
      throw InputError(argument.formula.where, "'", argument.name, "' lists ", value.rows(), " values, but '",
                       spec.name, "' has ", in_world(primitive), " instances");
    }
    // A list of matrices keeps the shape of its entries.
    const Shape shape = argument.listed
                            ? context_->host().scope().evaluate(argument.formula.arguments.at(0)).shape()
                            : value.shape();
    const std::vector<double> all = by_world<double>(*context_, [&](int world, std::vector<double>& values) {
      const std::vector<double> once =
          numbers_of(context_->worlds()[world].layout->host().scope().evaluate(argument.formula), argument);
      for (int copy = 0; copy < (argument.listed ? 1 : in_world(primitive)); ++copy)
        values.insert(values.end(), once.begin(), once.end());
    });
    if (is_dof) {
      targets_.push_back(&primitive.add_data(argument.name, shape, all));
      context_->state().add(text("primitives/", targets_.size() - 1), *targets_.back());
    }
    return is_dof ? *targets_.back() : primitive.add_constant(argument.name, shape, all);
  };
  for (const Argument& dof : spec.dofs) place.scope.define(dof.name, stored_values(dof, true));
  Memory& memory = place.memory.emplace(memory_of(spec, place, ""));
  for (const Argument& state : spec.state) {
    const Matrix listed = state.listed ? stored_values(state, false) : Matrix();
    memory.define(place.scope, state.name, state.where, [&state, &place, listed] {
      return state.listed ? listed : place.scope.evaluate(state.formula);
    });
  }
  for (const Argument& attribute : spec.attributes) {
    if (attribute.listed) {
      place.scope.define(attribute.name, stored_values(attribute, false));
    } else {
      place.scope.define_formula(attribute.name, attribute.formula);
    }
  }
}

const Attribute& UserPrimitives::attribute_at(Link& link, const Formula& formula) {
  const std::string name =
      formula.kind == Formula::Kind::name ? formula.name : text("formula ", names_made_++);
  if (!link.by_name.contains(name)) {
    std::vector<Matrix> values;
    for (const Place* member : link.members) values.push_back(member->scope.evaluate(formula));
    reads_constants_ = reads_constants_ || std::ranges::any_of(values, has_constants);
    const std::string label = text(name, "#", names_made_++);
    link.by_name[name] = values.size() == 1
                             ? &link.target->add_computed(label, values[0])
                             : &static_cast<PrimitiveUnion*>(link.target)->stack(label, values);
  }
  return *link.by_name.at(name);
}

Matrix UserPrimitives::gather_through(Link& link, const std::string& kind, const Formula& formula) {
  const Attribute& attribute = attribute_at(link, formula);
  const Connectivity* connectivity = link.fixed;
  if (kind != "join" && !link.from->is_dynamic()) {
    if (link.lists == nullptr)
      link.lists = &link.from->add_lists(link.spec->name + " lists", *link.target, rows_in_all_worlds(link));
    connectivity = link.lists;
  } else if (connectivity == nullptr) {
    std::vector<int> indices;
    for (const std::vector<int>& row : rows_in_all_worlds(link)) {
      if (row.size() != link.rows[0].size())
        throw ModelError("the rows of '", link.spec->name,
                         "' differ in length, so it cannot be joined; use sum or mean");
      indices.insert(indices.end(), row.begin(), row.end());
    }
    if (indices.empty()) throw ModelError("'", link.spec->name, "' has no indices to join");
    if (count_of(link.rows[0]) * attribute.shape().size() > Scope::kMaxEntries) {
      throw ModelError("the JOIN has more than ", Scope::kMaxEntries, " entries; use sum or mean");
    }
    connectivity = link.fixed =
        &link.from->add_connectivity(link.spec->name, *link.target, count_of(link.rows[0]), indices);
  }
  if (kind == "join") return join(*connectivity, attribute);
  return kind == "sum" ? sum(*connectivity, attribute) : mean(*connectivity, attribute);
}

const Attribute& UserPrimitives::attribute_of(const NameAt& primitive, const Formula& formula) {
  Place& place = place_named(primitive);
  Scope scope(&place.scope);
  context_->allow_readings(scope);
  return place.primitive->add_computed(text("formula ", names_made_++), scope.evaluate(formula));
}

std::vector<int> UserPrimitives::watched_parts(int world, std::span<const int> own_parts) const {
  std::vector<int> watched;
  if (!reads_constants_) return watched;
  for (const ElementSet& elements : elements_) {
    const std::size_t each = elements.instances().size() / context_->world_count();
    for (const Instance* instance : std::span(elements.instances()).subspan(world * each, each))
      watched.push_back(bodies_->index_of(*instance));
  }
  // A free part comes last, to join the others to.
  std::stable_partition(watched.begin(), watched.end(),
                        [&](int part) { return !bodies_->instances()[part].is_free(); });
  watched.insert(watched.end(), own_parts.begin(), own_parts.end());
  return watched;
}

void UserPrimitives::find_near_pairs() {
  for (Link& link : links_) {
    if (!link.spec->within) continue;
    const int count = located(link.spec->where, [&] {
      return near_pairs_.find({context_->evaluator().values(*link.position), context_->dimension(),
                               link.target->count(), link.world_of->data()},
                              *link.spec->within,
                              link.members.size() == 2 ? link.members[0]->primitive->count() : 0);
    });
    link.from->resize(count);
    near_pairs_.write(link.fixed->overwrite());
  }
  for (auto& entry : places_) {
    if (entry.second.pairs) entry.second.pairs->recall();
  }
}

bool UserPrimitives::has_near_pairs() const {
  return std::ranges::any_of(links_, [](const Link& link) { return link.spec->within.has_value(); });
}

std::vector<PairMemory*> UserPrimitives::pair_memories() {
  std::vector<PairMemory*> memories;
  for (auto& entry : places_) {
    if (entry.second.pairs) memories.push_back(&*entry.second.pairs);
  }
  return memories;
}

void UserPrimitives::remember_pairs(const std::uint8_t* kept) {
  for (auto& entry : places_) {
    if (entry.second.pairs) entry.second.pairs->record(kept);
  }
}

}  // namespace yasps
