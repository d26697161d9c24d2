#include "formats/mesh/mesh_input.h"

#include <charconv>
#include <utility>

namespace yasps {
namespace {

bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

std::string_view without_indent(std::string_view line) {
  return line.substr(std::find_if_not(line.begin(), line.end(), is_blank) - line.begin());
}

}  // namespace

std::string quoted_word(std::string_view word) {
  std::string shown(word.substr(0, 40));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char letter) { return letter < ' '; }, '?');
  return "'" + shown + "'";
}

MeshInput::MeshInput(std::string_view content, std::string name) : rest_(content), name_(std::move(name)) {
  if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
}

bool MeshInput::next_line() {
  while (!rest_.empty()) {
    const std::size_t length =
        std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }) - rest_.begin();
    line_ = without_indent(rest_.substr(0, length));
    rest_.remove_prefix(std::min(rest_.size(), length + (rest_.substr(length).starts_with("\r\n") ? 2 : 1)));
    ++line_number_;
    if (!is_binary && line_.find('\0') != std::string_view::npos)
      fail("this should be text, but it has zero bytes; if it is UTF-16, save it as UTF-8");
    if (!line_is_done()) return true;
  }
  line_ = {};
  return false;
}

bool MeshInput::line_is_done() const { return line_.empty() || line_[0] == '#'; }

std::string_view MeshInput::peek_word() const {
  return line_.substr(
      0, std::ranges::find_if(line_, [](char c) { return is_blank(c) || c == '#'; }) - line_.begin());
}

std::string_view MeshInput::word() {
  const std::string_view word = peek_word();
  line_ = without_indent(line_.substr(word.size()));
  return word;
}

long MeshInput::words_left() const {
  long count = 0;
  char before = ' ';
  for (const char letter : line_.substr(0, line_.find('#')))
    count += is_blank(std::exchange(before, letter)) && !is_blank(letter) ? 1 : 0;
  return count;
}

std::string_view MeshInput::rest_of_line() {
  const std::string_view rest = std::exchange(line_, {});
  return rest.substr(0, rest.find_last_not_of(" \t") + 1);
}

bool MeshInput::seek_word() { return !line_is_done() || next_line(); }

template <class Number>
Number MeshInput::parse(bool only_finite) {
  const char* expected = std::is_integral_v<Number> ? "a whole number" : "a finite number";
  const std::string_view found = word();
  if (found.empty()) fail(rest_.empty() ? "the file" : "the line", " ends where ", expected, " is expected");
  Number value{};
  const char* end = found.data() + found.size();
  const auto parsed = std::from_chars(found.data() + (found[0] == '+' ? 1 : 0), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end ||
      (only_finite && !is_finite(static_cast<double>(value)))) {
    fail("expected ", expected, ", not ", quoted_word(found),
         found.find(',') == std::string_view::npos ? ""
                                                   : "; write decimal points, and spaces between numbers");
  }
  return value;
}

template double MeshInput::parse(bool);
template long MeshInput::parse(bool);

Vec3 MeshInput::point_on_line() {
  if (is_binary) return point<double>();
  Vec3 result{number(), number(), 0};
  if (!line_is_done()) {
    result.z = number();
  } else if (line_without_z_ == 0) {
    line_without_z_ = line_number_;
  }
  has_depth_ = has_depth_ || result.z != 0;
  if (has_depth_ && line_without_z_ != 0) {
    throw InputError({name_, line_without_z_},
                     "this point has two coordinates, but others have a z; give it a third");
  }
  return result;
}

std::string_view MeshInput::take(std::size_t bytes) {
  if (bytes > rest_.size()) fail("the file ends too soon");
  const std::string_view taken = rest_.substr(0, bytes);
  rest_.remove_prefix(bytes);
  return taken;
}

bool MeshInput::skip_to(std::string_view start) {
  // Not every writer ends binary data with a new line.
  if (is_binary) rest_.remove_prefix(std::min(rest_.size(), rest_.find(start)));
  while (next_line()) {
    if (line_.starts_with(start)) return true;
  }
  return false;
}

long MeshInput::promise(long count, std::string_view rows) {
  if (count < 0) fail("a count of ", rows, " cannot be ", count);
  promise_ = text(" (the header promises ", count, " ", rows, "; the file may be damaged or cut short)");
  return count;
}

}  // namespace yasps
