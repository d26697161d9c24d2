#include "formats/export/usd_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <iomanip>

#include "engine/base/text.h"

namespace yasps::usd {
namespace {

template <class Number>
void append_number(std::string& to, Number value) {
  std::array<char, 32> digits{};
  to.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

template <class Number>
std::string tuple_of(std::span<const Number> numbers) {
  std::string result;
  for (const Number value : numbers) append_number(result.append(result.empty() ? "(" : ", "), value);
  return result + ")";
}

}  // namespace

std::string tuple(std::span<const double> numbers) { return tuple_of(numbers); }
std::string tuple(std::span<const float> numbers) { return tuple_of(numbers); }

std::string number(float value) {
  std::string result;
  append_number(result, value);
  return result;
}

std::string list(std::span<const int> numbers) {
  return list(numbers, [](int value) { return std::to_string(value); });
}

std::string list(std::span<const Vec3> vectors) {
  return list(vectors, [](Vec3 v) {
    return tuple(std::array{static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)});
  });
}

std::string quoted(const std::string& words) {
  std::string result = "\"";
  for (const char letter : words) {
    const int code = static_cast<unsigned char>(letter);
    if (code < ' ' || code == 127) {
      result += text("\\", std::oct, std::setfill('0'), std::setw(3), code);
      continue;
    }
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter;
  }
  return result + '"';
}

std::string new_identifier(const std::string& name, std::set<std::string>& taken) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_forbidden = [&](char c) {
    return !(is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'));
  };
  std::string base = name;
  std::replace_if(base.begin(), base.end(), is_forbidden, '_');
  if (base.empty() || is_digit(base[0])) base.insert(0, "_");
  std::string unique = base;
  for (std::size_t k = taken.size(); !taken.insert(unique).second; ++k)
    unique = base + "_" + std::to_string(k);
  return unique;
}

}  // namespace yasps::usd
