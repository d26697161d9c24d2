#include "formats/table/csv_numbers.h"

#include <algorithm>
#include <charconv>

#include "engine/base/text.h"

namespace yasps {
namespace {

constexpr std::string_view kUnicodeMinus = "\xE2\x88\x92";

std::string_view without_sign(std::string_view cell) {
  if (cell.starts_with(kUnicodeMinus)) return cell.substr(kUnicodeMinus.size());
  return cell.substr(cell.starts_with('-') || cell.starts_with('+') ? 1 : 0);
}

// Gives std::from_chars the cell in the only spelling that it knows.
std::errc parse_cell(std::string_view cell, double& value) {
  if (cell.starts_with('+') && without_sign(cell.substr(1)) == cell.substr(1)) cell.remove_prefix(1);
  std::string plain;
  while (!cell.empty()) {
    const bool minus = cell.starts_with(kUnicodeMinus);
    plain += minus ? '-' : cell.front();
    cell.remove_prefix(minus ? kUnicodeMinus.size() : 1);
  }
  std::ranges::replace(plain, ',', '.');
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  return end == plain.data() + plain.size() ? error : std::errc::invalid_argument;
}

}  // namespace

std::optional<double> cell_number(std::string_view cell) {
  double value = 0;
  return parse_cell(cell, value) == std::errc() ? std::optional(value) : std::nullopt;
}

std::string why_no_number(std::string_view cell) {
  if (cell.empty()) return "the cell is empty; fill it in, or delete the row";
  double value = 0;
  if (parse_cell(cell, value) != std::errc::invalid_argument)
    return quoted_cell(cell) +
           " is not a finite number in the range of a double; correct it, or delete the row";
  // Thousands are separated by a point, a comma, an apostrophe or one of several kinds of space.
  const std::string_view digits = without_sign(cell);
  const std::size_t gap = digits.find_first_not_of("0123456789");
  const std::size_t group = digits.find_first_of("0123456789", gap);
  if (gap > 0 && group != std::string_view::npos && is_whole_number(digits.substr(group, 3)) &&
      digits.size() >= group + 3 &&
      digits.find_first_not_of("0123456789.,' \u00A0\u202F\u2019") == std::string_view::npos)
    return quoted_cell(cell) + " seems to have a thousands separator; save the numbers without one";
  return quoted_cell(cell) + " is not a number; write a plain one, with no unit";
}

bool is_whole_number(std::string_view cell) {
  return !cell.empty() && std::ranges::all_of(cell, is_ascii_digit);
}

bool starts_like_number(std::string_view cell) {
  const std::string_view digits = without_sign(cell);
  const bool is_error_code =
      cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?') || cell == "#N/A");
  return (!digits.empty() && is_ascii_digit(digits.front())) || is_error_code || cell_number(cell);
}

bool may_be_thousands(std::string_view cell) {
  const std::string_view digits = without_sign(cell);
  const std::size_t mark = digits.find_first_of(".,");
  return mark >= 1 && mark <= 3 && digits.front() != '0' && digits.size() == mark + 4 &&
         is_whole_number(digits.substr(mark + 1));
}

std::string quoted_cell(std::string_view cell) {
  auto length = std::min<std::size_t>({cell.size(), cell.find_first_of("\r\n"), 40});
  // The cut must not fall inside a character of UTF-8.
  while (length > 0 && length < cell.size() && (cell[length] & 0xC0) == 0x80) --length;
  return text("'", cell.substr(0, length), length < cell.size() ? "...'" : "'");
}

}  // namespace yasps
