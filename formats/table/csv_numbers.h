#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace yasps {

// The number in a cell, with a point or a comma as its decimal mark. It may be NaN or infinite.
std::optional<double> cell_number(std::string_view cell);
// Why a cell holds no finite number, and what to do about it.
std::string why_no_number(std::string_view cell);

// Whether a cell is nothing but digits.
bool is_whole_number(std::string_view cell);
// Whether a cell was meant as a number, though it may be a wrong one, such as 5 mm, NaN or #DIV/0!.
bool starts_like_number(std::string_view cell);
// Whether the one mark in a number could separate thousands, as in 1,234 but not in 0,234 or 1,23.
bool may_be_thousands(std::string_view cell);

// A cell in quotes, cut short enough for a message.
std::string quoted_cell(std::string_view cell);

}  // namespace yasps
