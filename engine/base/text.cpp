#include "engine/base/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

namespace yasps {
namespace {

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t above = row[j];
      row[j] = std::min({above + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = above;
    }
  }
  return row.back();
}

}  // namespace

// Adding zero turns -0 into 0.
std::string text_of(Vec3 vector) {
  return text("[", vector.x + 0.0, ", ", vector.y + 0.0, ", ", vector.z + 0.0, "]");
}

std::string joined(const std::vector<std::string>& words, const std::string& separator) {
  std::string result;
  for (std::size_t i = 0; i < words.size(); ++i) result += (i == 0 ? "" : separator) + words[i];
  return result;
}

std::vector<std::string> split(const std::string& words, const std::string& separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= words.size(); start += parts.back().size() + separator.size())
    parts.push_back(words.substr(start, words.find(separator, start) - start));
  return parts;
}

std::string lower_case(std::string word) {
  for (char& letter : word) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return word;
}

std::string exact_decimal(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

std::string suggestion(const std::string& word, const std::vector<std::string>& known) {
  if (known.empty()) return "there is none to choose from";
  constexpr std::size_t kCompared = 64;
  constexpr std::size_t kListed = 24;
  const auto distance = [&](const std::string& other) {
    return edit_distance(lower_case(word.substr(0, kCompared)), lower_case(other.substr(0, kCompared)));
  };
  const std::string& nearest = *std::min_element(
      known.begin(), known.end(), [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
  const bool listed = known.size() > 1 && known.size() <= kListed;
  return "did you mean '" + nearest + "'?" + (listed ? " (known: " + joined(known) + ")" : "");
}

}  // namespace yasps
