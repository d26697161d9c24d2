#include "formats/scene/scene_schema.h"

#include <nlohmann/json.hpp>

#include "formats/scene/key_defaults.h"
#include "formats/scene/scene_keys.h"

namespace yasps {
namespace {

using Schema = nlohmann::json;

Schema reference(const std::string& name) { return {{"$ref", "#/definitions/" + name}}; }

Schema any_of(const std::vector<Schema>& schemas) {
  return schemas.size() == 1 ? schemas[0] : Schema{{"anyOf", schemas}};
}

// The loader takes a choice in any letter case; the list is for completion.
Schema one_of_words(const std::vector<std::string>& words) {
  std::string pattern;
  for (const unsigned char letter : joined(words, "|"))
    pattern += is_ascii_letter(letter) ? text('[', letter, static_cast<char>(letter - 'a' + 'A'), ']')
                                       : text(letter);
  return any_of({{{"enum", words}}, {{"type", "string"}, {"pattern", "^(" + pattern + ")$"}}});
}

Schema map_of(const Schema& values) {
  return {{"type", {"object", "null"}}, {"properties", {{"<<", true}}}, {"additionalProperties", values}};
}

Schema schema_of(const std::string& type) {
  std::vector<Schema> schemas;
  std::vector<Schema> values;
  for (const std::string& one : split(type, " or ")) {
    if (one.starts_with("map of ")) {
      values.push_back(schema_of(one.substr(7)));
    } else if (one.starts_with("list of ")) {
      schemas.push_back({{"type", "array"}, {"items", schema_of(one.substr(8))}});
    } else {
      schemas.push_back(one.find('|') == std::string::npos ? reference(one) : one_of_words(split(one, "|")));
    }
  }
  if (!values.empty()) schemas.push_back(map_of(any_of(values)));
  return any_of(schemas);
}

// Draft 7 ignores whatever stands beside a reference.
Schema described(Schema schema, const std::string& doc) {
  if (schema.contains("$ref")) schema = {{"allOf", Schema::array({schema})}};
  schema["description"] = doc;
  return schema;
}

Schema section_of(const std::vector<SceneKey>& keys) {
  Schema schema = map_of(false);
  for (const SceneKey& key : keys) {
    if (key.name == "*") {
      schema["additionalProperties"] = schema_of(key.type);
    } else {
      schema["properties"][key.name] = described(schema_of(key.type), key.doc);
    }
  }
  return schema;
}

// Other parameters are allowed, since a scene may define the name anew.
Schema use_of(const EnergyDefinition& definition) {
  Schema parameters = Schema::object();
  for (const ParameterDefinition& parameter : definition.parameters) {
    std::vector<std::string> parts{parameter.doc, parameter.unit, parameter.valid_text,
                                   parameter.fallback ? "default " + parameter.fallback_text : ""};
    std::erase(parts, "");
    parameters[parameter.name] = {{"description", joined(parts, "; ")}};
    if (!parameter.fallback) continue;
    // A formula that is more than numbers is a string.
    parameters[parameter.name]["default"] = Schema::accept(parameter.fallback_text)
                                                ? Schema::parse(parameter.fallback_text)
                                                : Schema(parameter.fallback_text);
  }
  const Schema with_parameters{{"allOf", Schema::array({reference("energy_use")})},
                               {"properties", parameters}};
  return described(any_of({reference("flag"), with_parameters}), definition.doc);
}

}  // namespace

std::string scene_schema(const Definitions& definitions) {
  Schema kinds{
      {"word", {{"type", {"string", "number", "boolean"}}}},
      {"number", {{"type", {"number", "string"}}}},
      {"formula", {{"type", {"number", "string", "boolean", "array", "null"}}}},
      {"flag", any_of({{{"type", "boolean"}}, one_of_words({"true", "false", "yes", "no", "on", "off"})})},
      {"argument", schema_of("formula or listed_argument")},
      {"energies", schema_of("map of flag or map of energy_use")},
      {"parameterization", any_of({{{"enum", names_of(definitions.parameterizations)}},
                                   schema_of("word or parameterization_use")})}};
  for (const auto& [name, keys] : scene_keys()) kinds[name] = section_of(keys);
  for (const auto& [section, defaults] : key_defaults()) {
    for (const auto& [key, value] : defaults)
      kinds.at(section).at("properties").at(key)["default"] = Schema::parse(value);
  }
  for (const auto& [name, definition] : definitions.energies)
    kinds["energies"]["properties"][name] = use_of(definition);
  kinds["joint"]["properties"]["type"]["examples"] = names_of(definitions.joints);
  kinds["attachment"]["properties"]["type"]["examples"] = names_of(definitions.attachments);
  kinds["contact"]["properties"]["barrier"]["examples"] = names_of(definitions.barriers);

  // A line for each definition keeps the file short, and its changes readable.
  std::vector<std::string> lines;
  for (const auto& [name, schema] : kinds.get_ref<const Schema::object_t&>())
    lines.push_back(
        text("  \"", name, "\": ", schema.dump(-1, ' ', false, Schema::error_handler_t::replace)));
  return text(
      R"({"$schema": "http://json-schema.org/draft-07/schema#", "title": "yasps-sim scene", "allOf": [)",
      reference("scene").dump(), "], \"definitions\": {\n", joined(lines, ",\n"), "\n}}\n");
}

}  // namespace yasps
