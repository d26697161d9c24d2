#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/error.h"

namespace yasps {

// A formula as it was written: a syntax tree whose nodes know their place in the user's file.
struct Formula {
  enum class Kind { number, name, call, list };

  static constexpr int kMaxDepth = 200;
  static constexpr std::size_t kMaxLength = 100'000;

  Kind kind = Kind::number;
  double number = 0;
  std::string name;  // of a value, a function or an operator; indexing is the call "[]"
  std::vector<Formula> arguments;
  SourceLocation where;

  bool mentions(const std::string& value) const;

  static Formula of(double number, SourceLocation where = {});
  static Formula named(std::string name, SourceLocation where = {});
  static Formula call(std::string name, std::vector<Formula> arguments, SourceLocation where = {});
  static Formula list(std::vector<Formula> entries, SourceLocation where = {});
};

// Gives the place in a file of the character at an offset in the text.
using Locator = std::function<SourceLocation(std::size_t offset)>;

// Throws InputError. With no locator, columns count from the start of the text.
Formula parse_formula(const std::string& source, const Locator& locate = {});

// Whether a formula could refer to something by this name.
bool is_identifier(const std::string& word);

// The runs of characters in any text, a formula or not, that could be names.
std::vector<std::string_view> words_of(std::string_view source);

}  // namespace yasps
