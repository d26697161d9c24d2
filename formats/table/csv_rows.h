#pragma once

#include <csv.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace yasps {

struct CsvRow {
  std::vector<std::string> cells;  // without blanks around them, up to the last that is not empty
  std::size_t fields = 0;          // this counts the empty cells at the end too
  int line = 0;

  std::string_view operator[](std::size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
};

// Splits text into rows with libcsv, one at a time, so that a long file takes little memory.
class CsvRows {
 public:
  CsvRows(std::string_view bytes, char separator, std::string file);
  ~CsvRows() { csv_free(&parser_); }
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;

  // The next row that has anything in it. Throws InputError for a misplaced quote or too many columns.
  std::optional<CsvRow> next();

 private:
  csv_parser parser_{};
  std::string_view rest_;
  std::string file_;
  int line_ = 1;
};

}  // namespace yasps
