#include "formats/mesh/text_lines.h"

#include <algorithm>
#include <charconv>

namespace yasps {
namespace {

constexpr const char* kBlanks = " \t";

template <class T>
T parsed(std::string_view word, const SourceLocation& where, const char* expected) {
  if (word.empty()) throw InputError(where, "the line ends where ", expected, " is expected");
  T value{};
  const auto [end, error] =
      std::from_chars(word.data() + (word[0] == '+' ? 1 : 0), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size() || !is_finite(static_cast<double>(value))) {
    throw InputError(where, "expected ", expected, ", not '", word.substr(0, 40), "'");
  }
  return value;
}

}  // namespace

bool TextLines::next() {
  while (!rest_.empty()) {
    const std::size_t length =
        std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }) - rest_.begin();
    line_ = rest_.substr(0, length);
    rest_.remove_prefix(std::min(rest_.size(), length + (rest_.substr(length).starts_with("\r\n") ? 2 : 1)));
    ++where_.line;
    line_ = line_.substr(0, line_.find('#'));
    if (line_.find_first_not_of(kBlanks) != std::string_view::npos) return true;
  }
  return false;
}

std::string_view TextLines::word() {
  line_.remove_prefix(std::min(line_.size(), line_.find_first_not_of(kBlanks)));
  const std::string_view word = line_.substr(0, line_.find_first_of(kBlanks));
  line_.remove_prefix(word.size());
  return word;
}

bool TextLines::at_end() const { return line_.find_first_not_of(kBlanks) == std::string_view::npos; }

double TextLines::number() { return parsed<double>(word(), where_, "a finite number"); }
long TextLines::integer() { return parsed<long>(word(), where_, "a whole number"); }

}  // namespace yasps
