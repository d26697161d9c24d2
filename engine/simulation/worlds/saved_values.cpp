#include "engine/simulation/worlds/saved_values.h"

namespace yasps {
namespace {

constexpr std::string_view kPlaced = "placed/";

// Calls visit(name, number).
template <class Statistics, class Visit>
void for_each_number(Statistics& statistics, const Visit& visit) {
  visit("steps", statistics.steps);
  visit("newton iterations", statistics.newton_iterations);
  visit("linear iterations", statistics.linear_iterations);
  visit("unconverged steps", statistics.unconverged_steps);
  visit("retried steps", statistics.retried_steps);
  visit("simulate", statistics.simulate);
  visit("assemble", statistics.assemble);
  visit("solve", statistics.solve);
  visit("collide", statistics.collide);
  visit("line search", statistics.line_search);
}

}  // namespace

void save_values(SavedWorld& saved, const WorldValues& values) {
  save_number(saved, "world", values.number);
  for (const auto& [name, numbers] : values.values)
    saved[std::string(kPlaced) + name] = bytes_of<double>(numbers);
}

WorldValues saved_values(const SavedWorld& saved) {
  WorldValues values{saved_number<int>(saved, "world")};
  for (const auto& [name, bytes] : saved) {
    if (!name.starts_with(kPlaced)) continue;
    if (bytes.empty() || bytes.size() % sizeof(double) != 0) throw ModelError("its '", name, "' is damaged");
    values.values[name.substr(kPlaced.size())] = values_of<double>(bytes);
  }
  return values;
}

void save_record(SavedWorld& saved, const WorldRecord& record) {
  for_each_number(record.totals, [&](const std::string& name, const auto& number) {
    save_number(saved, "totals/" + name, number);
  });
  for_each_number(record.last_frame, [&](const std::string& name, const auto& number) {
    save_number(saved, "last frame/" + name, number);
  });
  saved["error"] = record.error;
}

WorldRecord saved_record(const SavedWorld& saved) {
  WorldRecord record;
  const auto from = [&saved](const std::string& prefix) {
    return [&saved, prefix]<class T>(const std::string& name, T& number) {
      number = saved_number<T>(saved, prefix + name);
    };
  };
  for_each_number(record.totals, from("totals/"));
  for_each_number(record.last_frame, from("last frame/"));
  if (!saved.contains("error")) throw ModelError("it lacks 'error'");
  record.error = saved.at("error");
  return record;
}

}  // namespace yasps
