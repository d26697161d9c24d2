#include "formats/table/csv_rows.h"

#include <algorithm>

#include "engine/base/error.h"

namespace yasps {
namespace {

// This is as wide as a sheet of Excel or LibreOffice can be.
constexpr std::size_t kMostColumns = 16384;

struct PartialRow {
  CsvRow row;
  bool ended = false;
};

std::string_view trimmed(std::string_view cell) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  while (!cell.empty() && (is_ascii_blank(cell.front()) || cell.starts_with(kNoBreakSpace)))
    cell.remove_prefix(is_ascii_blank(cell.front()) ? 1 : kNoBreakSpace.size());
  while (!cell.empty() && (is_ascii_blank(cell.back()) || cell.ends_with(kNoBreakSpace)))
    cell.remove_suffix(is_ascii_blank(cell.back()) ? 1 : kNoBreakSpace.size());
  return cell;
}

void add_cell(void* bytes, std::size_t size, void* partial) {
  CsvRow& row = static_cast<PartialRow*>(partial)->row;
  const std::string_view cell = trimmed({static_cast<const char*>(bytes), size});
  if (++row.fields > kMostColumns || cell.empty()) return;
  row.cells.resize(row.fields);
  row.cells.back() = cell;
}

void end_row(int, void* partial) { static_cast<PartialRow*>(partial)->ended = true; }

}  // namespace

CsvRows::CsvRows(std::string_view bytes, char separator, std::string file)
    : rest_(bytes), file_(std::move(file)) {
  // Unless libcsv is strict, a stray quote silently swallows the rows after it.
  csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
  csv_set_delim(&parser_, separator);
  // Its buffer grows in steps of this size. Small steps would make the cost of a long cell quadratic.
  csv_set_blk_size(&parser_, bytes.size() + 1);
}

std::optional<CsvRow> CsvRows::next() {
  PartialRow partial{{.line = line_}};
  // libcsv does not count lines, so it is given one at a time. A quoted cell may span several.
  while (!rest_.empty()) {
    const std::size_t length =
        std::ranges::find_if(rest_, [](char c) { return c == '\r' || c == '\n'; }) - rest_.begin();
    const std::string_view line = rest_.substr(0, length + (rest_.substr(length, 2) == "\r\n" ? 2 : 1));
    rest_.remove_prefix(line.size());
    ++line_;
    if (csv_parse(&parser_, line.data(), line.size(), add_cell, end_row, &partial) != line.size() ||
        (rest_.empty() && csv_fini(&parser_, add_cell, end_row, &partial) != 0)) {
      if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
      throw InputError({file_, partial.row.line},
                       "a quote is misplaced or never closed; put the whole cell in quotes, and double any "
                       "quote inside it");
    }
    if (partial.row.fields > kMostColumns)
      throw InputError({file_, partial.row.line}, "the row has more than ", kMostColumns,
                       " columns, the limit for a table; write one row for each time");
    if (!partial.ended) continue;
    if (!partial.row.cells.empty()) return std::move(partial.row);
    partial = {{.line = line_}};
  }
  return std::nullopt;
}

}  // namespace yasps
