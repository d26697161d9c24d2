#include "formats/scene/definitions_reader.h"

#include <algorithm>
#include <set>

#include "engine/base/embedded_file.h"
#include "formats/scene/parameter_reader.h"
#include "formats/scene/values.h"

namespace yasps {

std::span<const EmbeddedFile> library_files();

namespace {

std::string text_of(const YamlNode& node) {
  if (!node.is_list()) return node.scalar;
  std::vector<std::string> items;
  for (const YamlNode::Pointer& item : node.items) items.push_back(text_of(*item));
  return "[" + joined(items) + "]";
}

// `name: default`, or `name: {default, valid, shape, unit, doc}`. With no default it must be given.
std::vector<ParameterDefinition> read_parameters(const YamlNode* map) {
  std::vector<ParameterDefinition> parameters;
  for (const YamlNode::Entry& entry : entries_of(map)) {
    ParameterDefinition& parameter = parameters.emplace_back(ParameterDefinition{identifier_of(entry)});
    const YamlNode* fallback = entry.value->kind == YamlNode::Kind::null ? nullptr : entry.value.get();
    if (entry.value->is_map()) {
      const Fields fields(entry.value.get(), "parameter");
      fallback = fields["default"];
      if (const auto* node = fields["valid"]) {
        parameter.valid = read_formula(*node);
        parameter.valid_text = text_of(*node);
      }
      if (const auto* node = fields["excess"]) parameter.excess = read_formula(*node);
      if (const auto* node = fields["shape"]) {
        Formula zeros{Formula::Kind::call, 0, "zeros", {}, node->where()};
        for (const YamlNode* size : one_or_many(*node)) zeros.arguments.push_back(read_formula(*size));
        parameter.shape = Scope().evaluate(zeros).shape();
      }
      if (const auto* node = fields["unit"]) parameter.unit = read_word(*node);
      if (const auto* node = fields["doc"]) parameter.doc = read_word(*node);
    }
    if (fallback == nullptr) continue;
    parameter.fallback = read_formula(*fallback);
    parameter.fallback_text = text_of(*fallback);
  }
  return parameters;
}

Definition read_common(const YamlNode::Entry& entry, const Fields& fields, bool built_in) {
  const YamlNode* doc = fields["doc"];
  std::vector<std::string> let_texts;
  for (const YamlNode::Entry& binding : entries_of(fields["let"]))
    let_texts.push_back(text_of(*binding.value));
  return {entry.key,
          entry.where,
          built_in,
          doc == nullptr ? "" : read_word(*doc),
          read_parameters(fields["parameters"]),
          read_bindings(fields["let"]),
          let_texts};
}

// `name(a, b): formula`, or `name: {arguments: [a, b], let, value}`, or a mixture of the two.
std::pair<std::string, FunctionDefinition> read_function(const YamlNode::Entry& entry) {
  const Formula head = parse_formula(entry.key, [&](std::size_t) { return entry.where; });
  const bool well_formed =
      is_identifier(head.name) &&
      std::ranges::all_of(head.arguments, [](const Formula& f) { return f.kind == Formula::Kind::name; });
  if (!well_formed) throw InputError(entry.where, "a function is named as in `stretch(F, direction)`");
  FunctionDefinition function;
  for (const Formula& argument : head.arguments) function.arguments.push_back(argument.name);
  const Fields fields(entry.value->is_map() ? entry.value.get() : nullptr, "function");
  if (const auto* node = fields["arguments"]) {
    for (const YamlNode* name : one_or_many(*node))
      function.arguments.push_back(identifier_of({read_word(*name), name->where(), nullptr}));
  }
  function.let = read_bindings(fields["let"]);
  function.value = read_formula(entry.value->is_map() ? fields.required("value") : *entry.value);
  return {head.name, std::move(function)};
}

EnergyDefinition read_energy(const YamlNode::Entry& entry, bool built_in) {
  const Fields fields(entry.value.get(), "energy_definition");
  EnergyDefinition energy{read_common(entry, fields, built_in), fields.chosen_word("over"),
                          read_formula(fields.required("energy")), text_of(fields.required("energy"))};
  if (const auto* node = fields["positive"]) energy.positive = read_formula(*node);
  if (const auto* node = fields["dissipative"]) energy.dissipative = read_flag(*node);
  energy.options = read_options(*entry.value);
  energy.memory = {read_bindings(fields["state"]), read_update(fields, {"parameters", "let"})};
  for (const char* key : {"state", "update"}) {
    for (const YamlNode::Entry& binding : entries_of(fields[key]))
      energy.memory_texts.push_back(text_of(*binding.value));
  }
  energy.fields = read_bindings(fields["fields"]);
  return energy;
}

BarrierDefinition read_barrier(const YamlNode::Entry& entry, bool built_in) {
  const Fields fields(entry.value->is_map() ? entry.value.get() : nullptr, "barrier");
  fields.forbid_both("value", "energy");
  const YamlNode* value = entry.value->is_map() ? fields["energy"] : entry.value.get();
  return {read_common(entry, fields, built_in),
          read_formula(value != nullptr ? *value : fields.required("value"))};
}

ParameterizationDefinition read_parameterization(const YamlNode::Entry& entry, bool built_in) {
  const Fields fields(entry.value.get(), "parameterization_definition");
  ParameterizationDefinition result{read_common(entry, fields, built_in), read_parameters(fields["dofs"]),
                                    read_parameters(fields["vertex_dofs"]),
                                    read_parameters(fields["node_dofs"]), read_parameters(fields["state"])};
  result.energies = read_energy_uses(fields["energies"], {});
  result.rebase = read_bindings(fields["rebase"]);
  if (const auto* node = fields["self_contact"]) result.self_contact = read_flag(*node);
  if (const auto* node = fields["parts"]) {
    for (const char* other : {"position", "dofs", "vertex_dofs", "nodes", "parameters"})
      fields.forbid_both("parts", other);
    for (const YamlNode::Pointer& part : items_of(*node)) result.parts.push_back(read_word(*part));
    if (result.parts.size() != 2)
      throw InputError(node->where(),
                       "`parts` names two parameterizations: for the selected vertices, and for the rest");
    return result;
  }
  result.position = read_formula(fields.required("position"));
  if (fields["nodes"] != nullptr || fields["node_dofs"] != nullptr) {
    fields.required("node_dofs");
    fields.forbid_both("nodes", "vertex_dofs");
    result.nodes = ParameterizationDefinition::Nodes{1 + fields.choice("nodes")};
  }
  std::set<std::string> names;
  for (const char* kind : {"parameters", "dofs", "vertex_dofs", "node_dofs", "state"}) {
    for (const YamlNode::Entry& value : entries_of(fields[kind])) {
      if (!names.insert(value.key).second)
        throw InputError(value.where, "'", value.key, "' names two things in '", entry.key, "'");
    }
  }
  return result;
}

LinkDefinition read_link(const YamlNode::Entry& entry, bool built_in, bool is_joint) {
  const Fields fields(entry.value.get(), is_joint ? "joint_definition" : "attachment_definition");
  fields.forbid_both("angle", "distance");
  LinkDefinition link{read_common(entry, fields, built_in), read_formula(fields.required("hold")),
                      text_of(fields.required("hold"))};
  link.angular = fields["angle"] != nullptr;
  if (const auto* node = fields[link.angular ? "angle" : "distance"]) link.coordinate = read_formula(*node);
  if (const auto* node = fields["stiffness"]) {
    const SceneSpec no_parameters;
    link.stiffness = Numbers(no_parameters).positive(*node);
  }
  return link;
}

void read_define(const YamlNode* node, bool built_in, Definitions& into) {
  const Fields fields(node, "define");
  for (const YamlNode::Entry& entry : entries_of(fields["joints"]))
    into.joints[entry.key] = read_link(entry, built_in, true);
  for (const YamlNode::Entry& entry : entries_of(fields["attachments"]))
    into.attachments[entry.key] = read_link(entry, built_in, false);
  for (const YamlNode::Entry& entry : entries_of(fields["functions"])) {
    auto [name, function] = read_function(entry);
    (built_in ? into.library_functions : into.functions)[name] = std::move(function);
  }
  for (const YamlNode::Entry& entry : entries_of(fields["energies"]))
    into.energies[entry.key] = read_energy(entry, built_in);
  for (const YamlNode::Entry& entry : entries_of(fields["barriers"]))
    into.barriers[entry.key] = read_barrier(entry, built_in);
  for (const YamlNode::Entry& entry : entries_of(fields["parameterizations"]))
    into.parameterizations[entry.key] = read_parameterization(entry, built_in);
}

// A path that cannot be followed is reported when it is read.
std::filesystem::path resolved(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path result = std::filesystem::weakly_canonical(path, error);
  return error ? path : result;
}

// Each file is read once, so includes may repeat or form a circle.
void read_with_includes(const YamlNode& file, SceneSpec& spec, std::set<std::filesystem::path>& seen,
                        int depth, std::vector<YamlNode::Pointer>& files) {
  constexpr int kDeepestInclude = 32;
  if (const YamlNode* includes = file.find("include")) {
    if (depth == kDeepestInclude)
      throw InputError(includes->where(), "includes are nested more than ", kDeepestInclude, " deep");
    for (const YamlNode* name : one_or_many(*includes)) {
      const std::filesystem::path path = name->source->folder / read_word(*name);
      if (!seen.insert(resolved(path)).second) continue;
      const YamlNode::Pointer included = read_yaml(path, name->where());
      const Fields known(included.get(), "included");
      files.push_back(included);
      read_with_includes(*included, spec, seen, depth + 1, files);
    }
  }
  read_define(file.find("define"), false, spec.definitions);
  read_parameters(file.find("parameters"), spec);
}

}  // namespace

Definitions built_in_definitions(int dimension) {
  Definitions definitions;
  for (const bool planar : {false, true}) {
    for (const EmbeddedFile& file : library_files()) {
      if (file.path.ends_with("planar.yaml") != planar || (planar && dimension != 2)) continue;
      read_define(parse_yaml({std::string(file.path), std::string(file.content)})->find("define"), true,
                  definitions);
    }
  }
  return definitions;
}

std::vector<YamlNode::Pointer> read_definitions(const YamlNode& file, SceneSpec& spec) {
  std::set<std::filesystem::path> seen{resolved(file.source->name)};
  std::vector<YamlNode::Pointer> included;
  read_with_includes(file, spec, seen, 0, included);
  return included;
}

Bindings read_update(const Fields& fields, std::initializer_list<const char*> others) {
  std::vector<std::string> names;
  for (const YamlNode::Entry& state : entries_of(fields["state"])) {
    names.push_back(identifier_of(state));
    for (const char* other : others) {
      if (fields[other] != nullptr && fields[other]->find(state.key) != nullptr)
        throw InputError(state.where, "'", state.key, "' is in `", other, "` too; rename one of them");
    }
  }
  for (const YamlNode::Entry& update : entries_of(fields["update"])) {
    if (std::ranges::count(names, update.key) > 0) continue;
    throw InputError(update.where, "`update` sets `state`, which has no '", update.key, "'; ",
                     names.empty() ? "give its initial value there" : suggestion(update.key, names));
  }
  return read_bindings(fields["update"]);
}

std::vector<EnergyUse> read_energy_uses(const YamlNode* node, std::vector<EnergyUse> defaults,
                                        const RegionNames& regions) {
  const std::vector<std::string> own_keys = key_names("energy_use");
  std::vector<EnergyUse> uses;
  for (const YamlNode::Entry& entry : entries_of(node)) {
    EnergyUse use{entry.key, entry.key, entry.where, {}, read_options(*entry.value)};
    if (const YamlNode* type = entry.value->find("type")) use.type = read_word(*type);
    std::erase_if(defaults,
                  [&](const EnergyUse& other) { return other.name == use.name || other.type == use.type; });
    if (entry.value->is_scalar() && !read_flag(*entry.value)) continue;
    for (const YamlNode::Entry& argument :
         entries_of(entry.value->is_scalar() ? nullptr : entry.value.get())) {
      if (std::ranges::count(own_keys, argument.key) == 0)
        use.arguments.push_back(read_argument(argument, regions));
    }
    uses.push_back(std::move(use));
  }
  uses.insert(uses.begin(), defaults.begin(), defaults.end());
  return uses;
}

}  // namespace yasps
