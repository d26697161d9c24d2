#include "formats/table/csv_table.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "engine/base/files.h"
#include "formats/table/csv_numbers.h"
#include "formats/table/csv_rows.h"

namespace yasps {
namespace {

constexpr std::size_t kMostTableBytes = std::size_t{64} << 20;
// The separator, the header and the columns are worked out from this many rows at the top of the file.
constexpr std::size_t kTopRows = 200;

std::string_view table_text(std::string_view bytes, const std::string& file) {
  const auto refuse = [&](const char* cause) {
    throw InputError({file, 1}, cause, "; save it as CSV in UTF-8");
  };
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0"))
    refuse("this is a workbook (xlsx, xls, ods or numbers) or an archive, not text");
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ||
      bytes.find('\0') != std::string_view::npos)
    refuse("this is UTF-16 or binary data");
  return bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

// Excel takes the separator from a first line such as sep=; and some programs write one for it.
std::optional<char> declared_separator(std::string_view bytes) {
  const std::string start = lower_case(std::string(bytes.substr(bytes.starts_with('"') ? 1 : 0, 5)));
  return start.size() == 5 && start.starts_with("sep=") ? std::optional(start.back()) : std::nullopt;
}

// The right separator is the one that leaves the most text in cells that look like numbers. A count of
// separators or of numbers would be misled by decimal commas: 0,5;1,5 has two numbers either way.
char find_separator(std::string_view bytes) {
  if (const std::optional<char> declared = declared_separator(bytes)) return *declared;
  const auto is_numeric = [](const std::string& cell) {
    return starts_like_number(cell) && !cell.ends_with(',') &&
           cell.find_first_not_of("0123456789.,+-eE\u2212") == std::string::npos;
  };
  char best = ',';
  std::pair<std::size_t, std::size_t> best_score;
  for (const char separator : {'\t', ';', ','}) {
    std::size_t numeric_bytes = 0;
    std::size_t split_rows = 0;
    try {
      CsvRows rows(bytes, separator, {});
      std::optional<CsvRow> row;
      for (std::size_t r = 0; r < kTopRows && (row = rows.next()); ++r) {
        if (row->cells.size() < 2) continue;
        ++split_rows;
        for (const std::string& cell : row->cells) numeric_bytes += is_numeric(cell) ? cell.size() : 0;
      }
    } catch (const InputError&) {
      // Quotes look misplaced under a wrong separator. If they are so under the right one, reading says it.
    }
    if (std::pair(numeric_bytes, split_rows) <= best_score) continue;
    best_score = {numeric_bytes, split_rows};
    best = separator;
  }
  return best;
}

bool is_number(std::string_view cell) { return cell_number(cell).has_value(); }
bool has_number(const CsvRow& row) { return std::ranges::any_of(row.cells, is_number); }
bool has_decimal_mark(std::string_view cell) {
  return cell.find_first_of(".,") != std::string_view::npos && is_number(cell);
}
std::size_t filled_cells(const CsvRow& row) { return row.cells.size() - std::ranges::count(row.cells, ""); }

// Whether the cells from `first` on are 0, 1, 2 and so on, as pandas calls columns that have no names.
bool counts_columns(const CsvRow& row, std::size_t first) {
  for (std::size_t c = first; c < row.cells.size(); ++c) {
    if (row[c] != std::to_string(c - first)) return false;
  }
  return true;
}

// Whether two neighbouring cells could be the halves of a number with a decimal comma.
bool may_have_split_number(const CsvRow& row) {
  for (std::size_t c = 1; c < row.cells.size(); ++c) {
    if (!row[c - 1].empty() && !row[c].empty() && is_number(row.cells[c - 1] + "," + row.cells[c]))
      return true;
  }
  return false;
}

std::optional<std::size_t> column_number(const std::string& name) {
  if (!is_whole_number(name)) return std::nullopt;
  std::size_t number = SIZE_MAX;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return number;
}

class TableReader {
 public:
  TableReader(std::string_view bytes, const std::string& file, const std::optional<TableColumn>& time,
              const std::vector<TableColumn>& columns)
      : file_(file), separator_(find_separator(bytes)), rows_(bytes, separator_, file) {
    for (std::optional<CsvRow> row; top_.size() < kTopRows && (row = rows_.next());)
      top_.push_back(std::move(*row));
    if (declared_separator(bytes) && !top_.empty()) top_.erase(top_.begin());
    if (std::ranges::none_of(top_, [](const CsvRow& row) {
          return row.cells.size() > 1 && std::ranges::any_of(row.cells, starts_like_number);
        }))
      refuse_as_empty();
    find_header(time, columns);
    choose_columns(time, columns);
  }

  TableRows read() {
    table_.width = static_cast<int>(read_.size()) - 1;
    for (const CsvRow& row : body()) {
      if (&row != body().data() || !is_units_row(row)) add(row);
    }
    while (const std::optional<CsvRow> row = rows_.next()) add(*row);
    if (table_.times.empty()) refuse_as_empty();
    check_thousands();
    return std::move(table_);
  }

 private:
  struct MarkedCell {
    std::string cell;
    SourceLocation where;
    char mark;
  };

  [[noreturn]] void refuse_as_empty() const {
    throw InputError({file_}, "there are no rows of numbers",
                     top_.size() + 1 < kTopRows ? "" : " near the top",
                     "; each needs a time and a value, separated by a comma, a semicolon or a tab");
  }

  std::span<const CsvRow> body() const { return std::span(top_).subspan(first_row_); }
  bool has_header() const { return header_.line != 0; }
  SourceLocation place(const CsvRow& row, std::size_t column) const {
    return {file_, row.line, 0,
            "column " + (header_[column].empty() ? text(column) : quoted_cell(header_[column]))};
  }
  static std::size_t names_in(const CsvRow& row, const std::set<std::string>& names) {
    std::set<std::string> found;
    for (const std::string& cell : row.cells) {
      if (names.contains(lower_case(cell))) found.insert(lower_case(cell));
    }
    return found.size();
  }

  // The header is the row with the most of the names that the scene asks for.
  void find_header(const std::optional<TableColumn>& time, std::vector<TableColumn> wanted) {
    if (time) wanted.push_back(*time);
    std::set<std::string> words;
    std::set<std::string> numbers;
    for (const TableColumn& column : wanted)
      (is_whole_number(column.name) ? numbers : words).insert(lower_case(column.name));
    words.erase("");
    std::size_t most = 0;
    bool past_numbers = false;
    for (std::size_t r = 0; r < top_.size(); ++r) {
      const std::size_t found = names_in(top_[r], words);
      past_numbers = past_numbers || has_number(top_[r]);
      // A title may be one of the names too, but it is narrower than the header.
      const bool wider = found > 0 && !past_numbers && filled_cells(top_[r]) > filled_cells(header_);
      if (found < most + (wider ? 0 : 1)) continue;
      most = found;
      past_numbers = false;
      take_header(r);
    }
    if (most == 0) find_header_above_numbers(time ? column_number(time->name) : std::nullopt, numbers);
    if (body().empty()) refuse_as_empty();
    // Where either of two rows could be the header, skipping the second might select the wrong columns.
    may_have_units_ = has_header() && (most > 0 ? names_in(body()[0], words) < most : !has_number(header_));
  }

  // With no name to go by, the header is what stands above the first row that has a time.
  void find_header_above_numbers(std::optional<std::size_t> time, const std::set<std::string>& numbers) {
    const auto has_time = [&](const CsvRow& row) {
      const std::string_view cell =
          time ? row[*time] : *std::ranges::find_if_not(row.cells, &std::string::empty);
      // A title may start with a digit too, as in "3D path", but it has no number beside it.
      return is_number(cell) ||
             (starts_like_number(cell) && std::ranges::count_if(row.cells, starts_like_number) > 1);
    };
    const std::size_t first = std::ranges::find_if(top_, has_time) - top_.begin();
    if (first == top_.size()) {
      // The file will be refused, and the widest row has the best names for the message.
      return take_header(std::ranges::max_element(top_, {}, filled_cells) - top_.begin());
    }
    first_row_ = first;
    const CsvRow& row = top_[first];
    if (first + 1 < top_.size()) {
      const CsvRow& next = top_[first + 1];
      // Names may be numbers too. Such a header shows itself by a first cell that is unlike the one below.
      const bool unlike = !starts_like_number(row[0]) && is_number(next[0]);
      if (unlike &&
          ((row[0].empty() && counts_columns(row, 1)) || (time && names_in(row, numbers) == numbers.size())))
        return take_header(first);
      if (first == 0 && row.cells.size() > 2 && counts_columns(row, 0) &&
          std::ranges::all_of(next.cells, has_decimal_mark))
        throw InputError({file_, row.line}, "0, 1, 2 could be values, or the header that pandas gives to ",
                         "unnamed columns; give the file a header of names");
    }
    // A single cell is a title.
    if (first == 0 || top_[first - 1].cells.size() == 1) return;
    const CsvRow& above = top_[first - 1];
    if (std::ranges::any_of(above.cells, has_decimal_mark) ||
        (time && above[*time].empty() && has_number(above) && !counts_columns(above, 1))) {
      // These are values with a bad time, which must be reported and not passed over as a header.
      first_row_ = first - 1;
      return;
    }
    const CsvRow& higher = top_[first - std::min<std::size_t>(first, 2)];
    const bool above_units = first > 1 && higher.cells.size() == above.cells.size() &&
                             filled_cells(higher) == filled_cells(above) && !has_number(above) &&
                             (!has_number(higher) || names_in(higher, numbers) > 0);
    take_header(first - (above_units ? 2 : 1));
  }

  void take_header(std::size_t row) {
    header_ = top_[row];
    first_row_ = row + 1;
  }

  void choose_columns(const std::optional<TableColumn>& time, const std::vector<TableColumn>& columns) {
    std::set<std::size_t> used;
    for (const CsvRow& row : std::span(top_).subspan(first_row_ - (has_header() ? 1 : 0))) {
      for (std::size_t c = 0; c < row.cells.size(); ++c) {
        if (!row[c].empty()) used.insert(c);
      }
    }
    const std::size_t width = *used.rbegin() + 1;
    for (std::size_t c = 0; c < header_.cells.size(); ++c) named_.emplace(lower_case(header_.cells[c]), c);

    while (used.size() > 1 && is_index(*used.begin(), time.has_value())) used.erase(used.begin());
    read_ = {time ? locate(*time, width) : *used.begin()};
    for (const TableColumn& column : columns) {
      read_.push_back(locate(column, width));
      if (!time && read_.back() == read_[0])
        throw InputError(column.where, quoted_cell(column.name), " is the first column of ", file_,
                         ", which holds the times by default; name the column of times with `time`");
    }
    if (!columns.empty()) return;
    reads_all_ = true;
    used.erase(read_[0]);
    read_.insert(read_.end(), used.begin(), used.end());
    if (used.empty()) refuse_as_empty();
    for (const std::size_t c : read_) {
      if (!header_[c].empty()) locate({header_.cells[c]}, width);
    }
  }

  // pandas and R number the rows in a first column with no name, which pandas reads back as "Unnamed: 0".
  bool is_index(std::size_t column, bool time_is_given) const {
    if (!has_header() || !(header_[column].empty() || header_[column].starts_with("Unnamed: "))) return false;
    if (time_is_given) return true;
    const std::span<const CsvRow> rows = body().subspan(body()[0][column].empty() ? 1 : 0);
    if (!std::ranges::all_of(rows, [&](const CsvRow& row) { return is_whole_number(row[column]); }))
      return false;
    for (std::size_t r = 0; r < rows.size(); ++r) {
      if (rows[r][column] != std::to_string(r + (rows[0][column] == "1" ? 1 : 0)))
        throw InputError(place(header_, column), "this has no name, and could hold times or the numbers of ",
                         "rows; name the column of times with `time`");
    }
    return true;
  }

  std::size_t locate(const TableColumn& column, std::size_t width) const {
    std::vector<std::size_t> alike;
    std::vector<std::size_t> exact;
    for (auto [at, end] = named_.equal_range(lower_case(column.name)); at != end; ++at)
      (header_[at->second] == column.name ? exact : alike).push_back(at->second);
    const std::vector<std::size_t>& found = exact.empty() ? alike : exact;
    if (found.size() > 1)
      throw InputError(place(header_, found[0]),
                       exact.empty()
                           ? text("this and ", quoted_cell(header_[found[1]]), " both match ",
                                  quoted_cell(column.name), "; write the name in the same letter case")
                           : text("the name is repeated, in columns ", found[0], " and ", found[1],
                                  " counted from 0; rename one"));
    if (found.size() == 1) return found[0];

    const std::optional<std::size_t> number = column_number(column.name);
    if (number && *number < width) return *number;
    std::vector<std::string> names = header_.cells;
    std::erase(names, "");
    std::string remedy =
        has_header() ? suggestion(column.name, names) : "it has no header, so add one or give a number";
    if (number) remedy = text("its columns are numbered from 0 to ", width - 1);
    if (std::ranges::any_of(column.name, [](char c) { return (c & 0x80) != 0; }))
      remedy += " (the file must be in UTF-8 for this name to match)";
    throw InputError(column.where, file_, ":", (has_header() ? header_ : body()[0]).line, " has no column ",
                     quoted_cell(column.name), "; ", remedy);
  }

  bool is_units_row(const CsvRow& row) const {
    return may_have_units_ && !row[read_[0]].empty() && !starts_like_number(row[read_[0]]) &&
           std::ranges::none_of(read_, [&](std::size_t c) { return is_number(row[c]); });
  }

  // An unquoted decimal comma shifts the cells after it, so a row of the wrong length cannot be trusted.
  void check_fields(const CsvRow& row) const {
    const CsvRow& model = has_header() ? header_ : body()[0];
    const std::size_t named = model.cells.size();
    const bool longer = row.fields > model.fields;
    bool wrong = longer && row.cells.size() > named;
    if (separator_ == ',' && !wrong) {
      // The shift can hide in empty cells at the end of a row, unless the last column needs a number.
      const bool may_hide = longer && std::ranges::count(read_, named - 1) == 0;
      const bool shorter = !has_header() && row.fields < model.fields;
      wrong = (may_hide || shorter || (has_header() && is_number(row[named]))) &&
              may_have_split_number(shorter ? model : row);
    }
    if (!wrong) return;
    throw InputError({file_, row.line}, "the row has ", row.fields, " fields, but ",
                     has_header() ? "the header on " : "", "line ", model.line, " has ", named, "; ",
                     separator_ == ','
                         ? "if the numbers have decimal commas, quote them or save the file with "
                           "semicolons, and otherwise "
                         : "",
                     "give every column a name in a header");
  }

  double number_at(const CsvRow& row, std::size_t column) {
    const std::string_view cell = row[column];
    const std::optional<double> value = cell_number(cell);
    if (!value || !std::isfinite(*value)) {
      const bool first_text = table_.times.empty() && !cell.empty() && !starts_like_number(cell);
      throw InputError(
          place(row, column), why_no_number(cell),
          first_text ? ", or delete the row if it holds units or a title" : "",
          first_text && reads_all_ ? ", or name the columns to read with `time` and `columns`" : "");
    }
    const std::size_t at = cell.find_first_of(".,");
    if (at == std::string_view::npos) return *value;
    if (!first_marked_) first_marked_ = {std::string(cell), place(row, column), cell[at]};
    if (cell[at] != first_marked_->mark)
      throw InputError(place(row, column), quoted_cell(cell), " and ", quoted_cell(first_marked_->cell),
                       " on line ", first_marked_->where.line,
                       " have different marks; use one decimal mark throughout, ",
                       "and no thousands separator");
    mark_is_decimal_ = mark_is_decimal_ || !may_be_thousands(cell);
    return *value;
  }

  void add(const CsvRow& row) {
    check_fields(row);
    const double time = number_at(row, read_[0]);
    if (!table_.times.empty() && time <= table_.times.back())
      throw InputError(place(row, read_[0]), "the times must increase, but ", exact_decimal(time),
                       " follows ", exact_decimal(table_.times.back()),
                       "; sort the rows and delete repeats, or save the times with more digits");
    for (const std::size_t column : std::span(read_).subspan(1))
      table_.values.push_back(number_at(row, column));
    table_.times.push_back(time);
    has_decimal_comma_ =
        has_decimal_comma_ || std::ranges::any_of(row.cells, [](const std::string& cell) {
          return cell.find(',') != std::string::npos && is_number(cell) && !may_be_thousands(cell);
        });
  }

  // 1,234 is a fraction only if another number shows that its mark is the decimal one. Points in a file of
  // commas are the common case, and need no proof unless a column that is not read speaks against them.
  void check_thousands() const {
    if (!first_marked_ || mark_is_decimal_) return;
    if (first_marked_->mark == '.' && separator_ == ',' && !has_decimal_comma_) return;
    throw InputError(first_marked_->where, "cannot tell whether ", quoted_cell(first_marked_->cell),
                     " has a decimal mark or a thousands separator; save the numbers without thousands ",
                     "separators, and fractions with four or more decimals");
  }

  std::string file_;
  char separator_;
  CsvRows rows_;
  std::vector<CsvRow> top_;
  CsvRow header_;              // its line is 0 if there is none
  std::size_t first_row_ = 0;  // the first of `top_` below the titles and the header
  bool may_have_units_ = false;
  std::multimap<std::string, std::size_t> named_;  // columns by their names in lower case
  std::vector<std::size_t> read_;                  // the column of times, then those of values
  bool reads_all_ = false;
  std::optional<MarkedCell> first_marked_;  // the first number read that has a point or a comma
  bool mark_is_decimal_ = false;
  bool has_decimal_comma_ = false;  // in any column, read or not
  TableRows table_;
};

}  // namespace

TableRows parse_csv_table(std::string_view bytes, const std::string& file,
                          const std::optional<TableColumn>& time, const std::vector<TableColumn>& columns) {
  return TableReader(table_text(bytes, file), file, time, columns).read();
}

TableRows read_csv_table(const std::filesystem::path& file, const SourceLocation& wanted_at,
                         const std::optional<TableColumn>& time, const std::vector<TableColumn>& columns) {
  return parse_csv_table(read_input_file(file, kMostTableBytes, wanted_at), file.string(), time, columns);
}

}  // namespace yasps
