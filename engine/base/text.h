#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "engine/base/vec3.h"

namespace yasps {

// Concatenates anything that can be streamed.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

// "[x, y, z]", as a scene would have it.
std::string text_of(Vec3 vector);

template <class Map>
std::vector<std::string> names_of(const Map& map) {
  std::vector<std::string> names;
  names.reserve(map.size());
  for (const auto& entry : map) names.push_back(entry.first);
  return names;
}

std::string joined(const std::vector<std::string>& words, const std::string& separator = ", ");
std::vector<std::string> split(const std::string& words, const std::string& separator);
std::string lower_case(std::string word);

// The shortest decimal that reads back as the same double.
std::string exact_decimal(double value);

// "did you mean 'x'?" for the known word nearest to `word`, with the others when they are few.
std::string suggestion(const std::string& word, const std::vector<std::string>& known);

}  // namespace yasps
