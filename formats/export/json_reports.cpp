#include "formats/export/json_reports.h"

#include <nlohmann/json.hpp>

namespace yasps {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(Vec3 v) { return {v.x, v.y, v.z}; }
Json json_of(const Wrench& wrench) {
  return {{"force", json_of(wrench.force)}, {"torque", json_of(wrench.torque)}};
}

Json json_of(const PinState& pin) { return {{"residual", pin.residual}, {"force", json_of(pin.force)}}; }

Json json_of(const JointState& joint) {
  Json result{{"residual", joint.residual}, {"reaction", json_of(joint.reaction)}};
  if (joint.coordinate) result.update({{"coordinate", *joint.coordinate}, {"velocity", joint.velocity}});
  if (joint.motor_force) result["motor_force"] = *joint.motor_force;
  return result;
}

Json seconds_of(const StepStatistics& s) {
  return {{"simulate", s.simulate},
          {"assemble", s.assemble},
          {"solve", s.solve},
          {"collide", s.collide},
          {"line_search", s.line_search}};
}

// Keys are known to differ, and looking for each would take quadratic time.
void append(Json& object, const std::string& key, Json value) {
  object.get_ref<Json::object_t&>().emplace_back(key, std::move(value));
}

Json json_of(const BodyState& body, const Frame& frame) {
  Json result{{"mass", body.mass},
              {"center_of_mass", json_of(body.center_of_mass)},
              {"velocity", json_of(body.velocity)},
              {"angular_velocity", json_of(body.angular_velocity)},
              {"orientation", Json::array({json_of(body.orientation.x), json_of(body.orientation.y),
                                           json_of(body.orientation.z)})},
              {"contact_force", json_of(body.contact_force)}};
  if (body.yield) result.update({{"yielded", body.yield->now}, {"most_yielded", body.yield->most}});
  for (const auto& [name, pin] : body.pins) result["pins"][name] = json_of(pin);
  if (frame.has_pair_forces) result["pairs"] = Json::object();
  for (const auto& [other, wrench] : body.from_bodies) {
    append(result["pairs"], frame.bodies[other].name,
           {{"normal", json_of(wrench.normal)}, {"friction", json_of(wrench.friction)}});
  }
  if (frame.has_vertex_forces) result["vertices"] = Json::object();
  for (const auto& [vertex, force] : body.on_vertices) {
    append(result["vertices"], std::to_string(vertex),
           {{"normal", json_of(force.normal)}, {"friction", json_of(force.friction)}});
  }
  return result;
}

std::string dumped(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json json_of(const std::map<std::string, std::vector<double>>& values) {
  Json result = Json::object();
  for (const auto& [name, numbers] : values)
    append(result, name, numbers.size() == 1 ? Json(numbers[0]) : Json(numbers));
  return result;
}

Json json_of(const NamedValues& values, const FitShapes& shapes) {
  Json result = json_of(values);
  for (const auto& [name, numbers] : values) {
    const RowShape& shape = shapes.at(name);
    if (shape.empty()) continue;
    Json& rows = result[name] = shape.size() == 1 ? Json(numbers) : Json::array();
    for (auto row = numbers.begin(); shape.size() == 2 && row != numbers.end(); row += shape[1])
      rows.push_back(std::vector(row, row + shape[1]));
  }
  return result;
}

void add_fit(const RunSummary& summary, Json& json) {
  if (summary.loss) json["loss"] = *summary.loss;
  if (summary.gradient) json["gradient"] = json_of(summary.gradient->by_parameter, summary.shapes);
  for (const GradientCheck& check : summary.gradient_checks) {
    json["gradient_check"].push_back({{"along", check.label},
                                      {"adjoint", check.adjoint},
                                      {"difference", check.difference},
                                      {"error", check.error},
                                      {"passes", check.passes}});
  }
  if (!summary.fit) return;
  json["fitted"] = json_of(summary.fit->best.parameters, summary.shapes);
  json["fit"] = {{"tries", summary.fit->tries},
                 {"best_try", summary.fit->best.number},
                 {"converged", summary.fit->has_converged}};
}

Json json_of(const Frame& frame) {
  Json bodies = Json::object();
  bodies.get_ref<Json::object_t&>().reserve(frame.bodies.size());
  for (const BodyState& body : frame.bodies) append(bodies, body.name, json_of(body, frame));
  Json line{{"frame", frame.number},
            {"time", frame.time},
            {"converged", frame.statistics.unconverged_steps == 0},
            {"newton_iterations", frame.statistics.newton_iterations},
            {"linear_iterations", frame.statistics.linear_iterations},
            {"retried_steps", frame.statistics.retried_steps},
            {"steps", frame.statistics.steps},
            {"contacts", frame.contacts},
            {"min_distance", frame.min_distance ? Json(*frame.min_distance) : Json()},
            {"energy", frame.energies},
            {"seconds", seconds_of(frame.statistics)}};
  for (const NewtonRecord& record : frame.statistics.trace) {
    line["trace"].push_back({{"energy", record.energy},
                             {"gradient_norm", record.gradient_norm},
                             {"step", record.step},
                             {"share", record.step_length},
                             {"linear_iterations", record.linear_iterations}});
  }
  if (!frame.state.empty()) line["state"] = json_of(frame.state);
  line["bodies"] = std::move(bodies);
  if (!frame.joints.empty()) line["joints"] = Json::object();
  for (const JointState& joint : frame.joints) append(line["joints"], joint.name, json_of(joint));
  if (!frame.attachments.empty()) line["attachments"] = Json::object();
  for (const auto& [name, state] : frame.attachments) append(line["attachments"], name, json_of(state));
  return line;
}

}  // namespace

std::string frame_json(const Frame& frame) { return dumped(json_of(frame), -1); }

std::string try_json(const FitTry& tried, const FitShapes& shapes) {
  Json line{{"try", tried.number}, {"parameters", json_of(tried.parameters, shapes)}, {"loss", nullptr}};
  if (tried.error.empty()) {
    line.update({{"loss", tried.gradient.loss}, {"gradient", json_of(tried.gradient.by_parameter, shapes)}});
  } else {
    line["error"] = tried.error;
  }
  line["best"] = tried.is_best;
  return dumped(line, -1);
}

std::string world_json(const WorldResult& world) {
  Json line{{"world", world.number}, {"parameters", json_of(world.parameters)}};
  if (!world.error.empty()) line["error"] = world.error;
  if (world.loss) line["loss"] = *world.loss;
  line.update(json_of(world.last_frame));
  return dumped(line, -1);
}

std::string summary_json(const RunSummary& summary) {
  Json seconds{{"setup", summary.setup_seconds}, {"compile", summary.compile_seconds}};
  seconds.update(seconds_of(summary.totals));
  seconds["export"] = summary.export_seconds;
  if (summary.gradient) seconds["backward"] = summary.gradient->backward_seconds;
  Json json{{"backend", summary.backend},
            {"device", summary.device},
            {"frames", summary.frames},
            {"dofs", summary.dofs},
            {"newton_iterations", summary.totals.newton_iterations},
            {"linear_iterations", summary.totals.linear_iterations},
            {"unconverged_steps", summary.totals.unconverged_steps},
            {"retried_steps", summary.totals.retried_steps},
            {"steps", summary.totals.steps},
            {"kernels", {{"compiled", summary.kernels_compiled}, {"cached", summary.kernels_cached}}},
            {"peak_memory_bytes", summary.peak_memory_bytes},
            {"peak_device_bytes", summary.peak_device_bytes},
            {"seconds", seconds}};
  if (summary.worlds) json.update({{"worlds", *summary.worlds}, {"failed_worlds", summary.failed_worlds}});
  if (summary.frequencies) json["frequencies"] = *summary.frequencies;
  add_fit(summary, json);
  if (summary.resumed_from) json["resumed_from"] = *summary.resumed_from;
  if (summary.crossings)
    json.update({{"crossings", *summary.crossings}, {"pairs_left_out", summary.pairs_left_out}});
  if (!summary.error.empty()) json["error"] = summary.error;
  return dumped(json, 2);
}

}  // namespace yasps
