#pragma once

#include <locale>
#include <sstream>
#include <string>
#include <vector>

#include "engine/base/vec3.h"

namespace yasps {

// Concatenates anything that can be streamed. Numbers are written alike in every locale.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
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

// These know only ASCII. Those of <cctype> go by the host's locale, in which a byte of UTF-8 may be a letter
// or a blank, and the lower case of I need not be i.
constexpr bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_ascii_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
std::string lower_case(std::string word);

// The shortest decimal that reads back as the same double.
std::string exact_decimal(double value);

// "did you mean 'x'?" for the known word nearest to `word`, with the others when they are few.
std::string suggestion(const std::string& word, const std::vector<std::string>& known);

}  // namespace yasps
