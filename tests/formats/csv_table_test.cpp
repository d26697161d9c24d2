#include "formats/table/csv_table.h"

#include <algorithm>
#include <cmath>

#include "engine/base/files.h"
#include "tests/support/fixtures.h"

namespace yasps {

class CsvTable : public testing::Test {
 protected:
  // `wanted` is "TIME:COLUMN,COLUMN", and either side may be empty.
  static TableRows read(const std::string& bytes, const std::string& wanted) {
    const std::vector<std::string> sides = split(wanted, ":");
    const SourceLocation scene{"scene.yaml", 7};
    std::vector<TableColumn> columns;
    for (const std::string& name : split(sides[1], ",")) {
      if (!name.empty()) columns.push_back({name, scene});
    }
    return parse_csv_table(bytes, "a.csv",
                           sides[0].empty() ? std::nullopt : std::optional(TableColumn{sides[0], scene}),
                           columns);
  }
  static void expect_table(const std::string& bytes, const std::string& wanted,
                           const std::vector<double>& times = {0, 0.5},
                           const std::vector<double>& values = {1.5, -2, 3, 4}) try {
    const TableRows table = read(bytes, wanted);
    EXPECT_EQ(table.times, times) << wanted << " of\n" << bytes;
    EXPECT_EQ(table.values, values) << wanted << " of\n" << bytes;
    EXPECT_EQ(table.width * times.size(), values.size());
  } catch (const InputError& error) {
    ADD_FAILURE() << error.what() << "\n" << wanted << " of\n" << bytes;
  }
  static void expect_refusal(const std::string& bytes, const std::string& wanted,
                             const std::vector<std::string>& parts) {
    EXPECT_TRUE(fails_with<InputError>([&] { read(bytes, wanted); }, parts)) << wanted << " of\n" << bytes;
  }
};

TEST_F(CsvTable, IsTheSameHoweverItWasSaved) {
  for (const char* bytes : {
           "t,x,y\n0,1.5,-2\n0.5,3,4",
           "\xEF\xBB\xBFT;X;Y\r\n0;1,5;-2\r\n0,5;3;4\r\n",
           "t\tx\ty\r0\t1,5\t\u22122\r5E\u221201\t+3\t4,0e+0\r",
           "sep=;\nt;x;y\n0;1.5;-2\n.5;3.;4\n",
           "\"sep=|\"\nt|x|y\n0|1.5|-2\n0.5|3|4\n",
           "t,x,y\n0,\"1,500\",-2\n\"0,5\",\"3\",4\n",
           "2024 run; a, b;;\n\"A \"\"b\"\"\nc\";;\n;;\nt;x;y;;\n\n0;1,5;-2;;\n;;\n0,5;3;4;;\n",
           "x\nRate,100\nt,x,y\n0,1.5,-2,\n0.5,3,4,\n",
           "x\nt,x,y\n0,1.5,-2\n0.5,3,4\n",
           ",t,x,y\n0,0.0,1.5,-2.0\n1,0.5,3.0,4.0\n",
           ",Unnamed: 0,t,x,y\n0,0,0.0,1.5,-2.0\n1,1,0.5,3.0,4.0\n",
           ",t,x,y\n,s,m,m\n0,0.0,1.5,-2.0\n1,0.5,3.0,4.0\n",
           ",,,\n,t,x,y\n,0,1.5,-2\n,0.5,3,4\n",
           " t , \" x \" ,\ty\n0,\t1.5\u00A0,\t-2\n0.5,\t3,\t4\n",
           "t,x,y\n[s],\xB5m,1/s\n0,1.5,-2\n0.5,3,4\n",
       }) {
    for (const char* wanted : {"t:x,y", ":x,y", "t:", ":"}) expect_table(bytes, wanted);
  }
}

TEST_F(CsvTable, FindsColumnsByNameOrNumber) {
  expect_table("note,y,t,x,note\n\"a, b\",-2,0,1.5,c;1\n,4,0.5,3,\"1,2\"\n", "t:x,y");
  expect_table("t,x,y,\n0,1.5,-2,a note\n0.5,3,4,\n", "t:x,y");
  expect_table("t,X,x,y\n0,9,1.5,-2\n0.5,9,3,4\n", "t:x,y");
  expect_table("t,2,1\n0,-2,1.5\n0.5,4,3\n", ":1,2");
  expect_table("n,3,2,1\n7,-2,1.5,0\n8,4,3,0.5\n", "1:2,3");
  expect_table("t,x,y\n0,1.5,-2\n0.5,3,4\n", "0:x,2");
  expect_table("a,-2,0,1.5\nb,4,0.5,3\n", "2:3,1");
  for (const char* wanted : {":", "0:1,2", ":1,2"}) {
    expect_table("0,1.5,-2\n0.5,3,4\n", wanted);
    expect_table("Title\n0;1,5;-2\n0,5;3;4\n", wanted);
    expect_table(",0,1,2\n0,0.0,1.5,-2\n1,0.5,3,4\n", wanted);
  }
  expect_table(",x,y\n0.0,1.5,-2\n0.5,3,4\n", ":x,y");
  expect_table("Run, 2024\n0,5;1,5\n1,5;2,5\n", ":", {0.5, 1.5}, {1.5, 2.5});
  expect_table("0,1\n0.5,1.5\n", ":", {0, 0.5}, {1, 1.5});
  expect_table("t,x\n0,1.234\n", ":", {0}, {1.234});
}

TEST_F(CsvTable, RefusesWhatIsAmbiguous) {
  for (const char* bytes :
       {"t;x\n0;1.234,5", "t;x\n0;1 234,5", "t;x\n0;1'234.5", "t;x\n0;1\u202F234", "t;x\n0;1.234",
        "t\tx\n0\t-1,234", "t,x\n0,\"1,234\"", "t,x\n0,\"1,234,567\"", "t,x,y\n0,1.234,\"0,5\""})
    expect_refusal(bytes, "t:x", {"a.csv:2: column 'x'", "thousands separator"});
  expect_refusal("t;x\n0,5;1\n1;2.5\n", ":", {"a.csv:3: column 'x'", "'0,5' on line 2", "one decimal mark"});
  for (const char* bytes :
       {"t,x\n0,1,5\n", "t,x,\n0,1,5\n", "t,x,note\n0,1,5,\n", "0,1\n1,2,5\n", "0,1,5\n1,2\n"})
    expect_refusal(bytes, "0:1", {"a.csv:2", "fields", "decimal commas"});
  expect_refusal("t,Ab,AB\n0,1,2\n", "t:ab", {"a.csv:1: column 'Ab'", "'AB'", "letter case"});
  expect_refusal(",t,x\n0,0,1\n10,1,2\n", ":", {"a.csv:1: column 0", "`time`"});
  expect_refusal("0,1,2\n0.5,1.5,2.5\n", ":", {"a.csv:1", "pandas"});
  expect_refusal("t,m,x\ns,kg,m\n0,1,2\n", ":m", {"a.csv:2", "units"});
  expect_refusal("t,2,1\ns,m,m\n0,1,2\n", ":1", {"a.csv:2", "units"});
  expect_refusal("x,y\n0,1\n", ":x,y", {"scene.yaml:7", "first column of a.csv", "`time`"});
}

TEST_F(CsvTable, RefusesWhatIsWrong) {
  expect_refusal("\xFF\xFEt", ":", {"a.csv", "UTF-16", "UTF-8"});
  expect_refusal({"t\0,\0x\0", 6}, ":", {"a.csv", "UTF-16"});
  expect_refusal("PK\x03\x04", ":", {"a.csv", "xlsx", "CSV"});
  for (const char* bytes : {"", "\n,,\n", "t,x\n", "t,x\ns,m\n", "t x\n0 1\n", "sep=;"})
    expect_refusal(bytes, "t:x", {"a.csv", "no rows"});
  for (const auto& [cell, cause] : std::map<std::string, std::string>{{"", "empty"},
                                                                      {"NaN", "finite"},
                                                                      {"-inf", "finite"},
                                                                      {"1e999", "finite"},
                                                                      {"#DIV/0!", "not a number"},
                                                                      {"5%", "not a number"},
                                                                      {"+-1", "not a number"},
                                                                      {"0x10", "not a number"}}) {
    expect_refusal("\"a\r\nb\"\r\n\r\nt,x\r\n0,1\r\n1," + cell, "t:x", {"a.csv:6: column 'x'", cause});
    // A bad first row must not pass for a header or for units.
    expect_refusal("t,x\n" + cell + ",1\n1,2\n", "t:x", {"a.csv:2: column 't'", cause});
    expect_refusal(cell + ",1.5\n1,2\n", ":", {"a.csv:1: column 0", cause});
    expect_refusal("0," + cell + "\n1,2\n", ":", {"a.csv:1: column 1", cause});
  }
  expect_refusal("t,x\n0,1\n1,2\n1,3\n", ":", {"a.csv:4: column 't'", "must increase"});
  expect_refusal("t,x\n0,1\nt,x\n1,3\n", "t:x", {"a.csv:3: column 't'", "not a number"});
  for (const char* wanted : {"t:x", ":"})
    expect_refusal("t,x,x\n0,1,2\n", wanted, {"a.csv:1: column 'x'", "repeated"});
  expect_refusal("Title\nt,height\ns,m\n0,1\n", ":hieght",
                 {"scene.yaml:7", "a.csv:2", "did you mean 'height'"});
  expect_refusal("0,1\n", ":x", {"a.csv:1", "no header"});
  expect_refusal("0,1\n", ":2", {"a.csv:1", "from 0 to 1"});
  expect_refusal("t,x,note\n0,1,a\n", ":", {"a.csv:2: column 'note'", "`columns`"});
  expect_refusal("\"t\",\"x\",n\n0,1,\"a\n1,2,b\n", "t:x", {"a.csv:2", "quote"});
  expect_refusal("0,1" + std::string(20000, ','), ":", {"a.csv:1", "16384 columns"});
}

TEST_F(CsvTable, ReadsFilesUpToTheLimit) {
  const TemporaryFolder folder;
  const auto read_table = [&] { return read_csv_table(folder.path() / "a.csv", {"scene.yaml", 7}, {}, {}); };
  EXPECT_TRUE(fails_with<InputError>(read_table, {"scene.yaml:7", "cannot read"}));
  write_file_atomically(folder.path() / "a.csv", "t,x\n0,1\n");
  EXPECT_EQ(read_table().values, std::vector{1.0});
  std::filesystem::resize_file(folder.path() / "a.csv", (64 << 20) + 1);
  EXPECT_TRUE(fails_with<InputError>(read_table, {"scene.yaml:7", "64 MiB"}));
}

TEST_F(CsvTable, RandomTablesInRandomDialectsReadBackExactly) {
  std::mt19937 random(1);
  const auto pick = [&](const std::vector<std::string>& choices) {
    return choices[random() % choices.size()];
  };
  const auto sometimes = [&] { return random() % 3 == 0; };
  for (int trial = 0; trial < 500; ++trial) {
    const std::string separator = pick({",", ";", "\t"});
    const std::string mark = pick({".", ","});
    const std::string minus = pick({"-", "\u2212"});
    const std::string line_end = pick({"", separator + separator}) + pick({"\n", "\r\n", "\r"});
    const bool header = !sometimes();
    const bool index = header && sometimes();
    const bool notes = header && sometimes();
    std::string bytes = pick({"", "\xEF\xBB\xBF"}) + (sometimes() ? "sep=" + separator + "\n" : "");
    const auto write = [&](std::vector<std::string> cells, const std::string& first,
                           const std::string& last) {
      if (index) cells.insert(cells.begin(), first);
      if (notes) cells.push_back(last);
      for (std::string& cell : cells) {
        const char* quote = cell.find(separator) != std::string::npos || sometimes() ? "\"" : "";
        cell = text(pick({"", " "}), quote, cell, quote, pick({"", " "}));
      }
      bytes += joined(cells, separator) + line_end + (sometimes() ? line_end : "");
    };
    const auto spelled = [&](double value) {
      return (value > 0 && sometimes() ? "+" : "") +
             joined(split(joined(split(exact_decimal(value), "."), mark), "-"), minus);
    };

    std::vector<std::string> names{"t", "x", "y", "z"};
    names.resize(2 + random() % 3);
    while (sometimes()) bytes += pick({"Results", "3D path", "\"Run 2; left, right\""}) + line_end;
    if (header) write(names, "", "note");
    if (header && sometimes()) write(std::vector<std::string>(names.size(), "[m]"), "", "");
    std::vector<double> times;
    std::vector<double> values;
    for (int row = 0, rows = 1 + static_cast<int>(random() % (trial % 50 == 0 ? 500 : 6)); row < rows;
         ++row) {
      times.push_back(row * 0.25 - 0.5);
      std::vector<std::string> cells{spelled(times.back())};
      while (cells.size() < names.size()) {
        const double value = std::uniform_real_distribution(-2000.0, 2000.0)(random);
        values.push_back(sometimes() ? std::round(value) / 8 : value * std::pow(10.0, random() % 41 - 20.0));
        cells.push_back(spelled(values.back()));
      }
      write(cells, text(row), pick({"", "ok", "a, b; c"}));
    }
    const bool by_name = notes || (header && sometimes());
    expect_table(bytes,
                 (header ? pick({":", "t:", "T:"}) : pick({":", "0:"})) +
                     (by_name ? joined({names.begin() + 1, names.end()}, ",") : ""),
                 times, values);
  }
}

}  // namespace yasps
