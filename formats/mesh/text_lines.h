#pragma once

#include <string_view>

#include "engine/base/error.h"

namespace yasps {

// Walks the words of a text file line by line, past blank lines and # comments. The text must outlive it.
class TextLines {
 public:
  TextLines(std::string_view content, std::string name) : rest_(content), where_{std::move(name)} {}

  // False at the end of the file.
  bool next();
  // Empty at the end of the line.
  std::string_view word();
  bool at_end() const;
  // These throw InputError.
  double number();
  long integer();

  const SourceLocation& where() const { return where_; }

 private:
  std::string_view rest_;
  std::string_view line_;
  SourceLocation where_;
};

}  // namespace yasps
