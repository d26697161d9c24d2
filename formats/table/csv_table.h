#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/error.h"

namespace yasps {

struct TableColumn {
  std::string name;      // or its number from 0, if the header has no such name
  SourceLocation where;  // where the scene names it
};

// There is at least one row and one column of values. All numbers are finite, and the times increase.
struct TableRows {
  std::vector<double> times;
  std::vector<double> values;  // row after row
  int width = 0;
};

// Reads a table as a spreadsheet saves it; docs/tables.md has the rules. Without `time`, the first column
// holds the times. With no `columns`, all the others are read. Throws InputError.
TableRows read_csv_table(const std::filesystem::path& file, const SourceLocation& wanted_at,
                         const std::optional<TableColumn>& time, const std::vector<TableColumn>& columns);
// The same for the content of a file. `file` is its name in messages.
TableRows parse_csv_table(std::string_view bytes, const std::string& file,
                          const std::optional<TableColumn>& time, const std::vector<TableColumn>& columns);

}  // namespace yasps
