#pragma once

#include <functional>
#include <stdexcept>
#include <string>

#include "engine/base/text.h"

namespace yasps {

// Lines and columns count from 1; 0 means unknown.
struct SourceLocation {
  std::string file;
  int line = 0;
  int column = 0;
  std::string key = {};  // its path in a scene, as in bodies.b.density; may be empty

  std::string prefix() const {
    std::string place = file;
    if (line != 0) place += ":" + std::to_string(line);
    if (line != 0 && column != 0) place += ":" + std::to_string(column);
    return (file.empty() ? "" : place + ": ") + (key.empty() ? "" : key + ": ");
  }
};

// The user's files or flags are wrong.
class InputError : public std::runtime_error {
 public:
  template <class... Parts>
  explicit InputError(const SourceLocation& where, const Parts&... parts)
      : std::runtime_error(where.prefix() + text(parts...)), where_(where) {}

  const SourceLocation& where() const { return where_; }
  std::string cause() const { return what() + where_.prefix().size(); }

 private:
  SourceLocation where_;
};

// A shape, lineage or size in the symbolic model is wrong. Loaders add a location and rethrow as InputError.
class ModelError : public std::runtime_error {
 public:
  template <class... Parts>
  explicit ModelError(const std::string& first, const Parts&... parts)
      : std::runtime_error(text(first, parts...)) {}
};

// The input is valid, but the solver cannot go on.
class SolverError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Runs `action`, blaming `where` for any ModelError.
template <class Action>
decltype(auto) located(const SourceLocation& where, const Action& action) {
  try {
    return action();
  } catch (const ModelError& error) {
    throw InputError(where, error.what());
  }
}

// Receives what the user should know but that stops nothing.
using Warn = std::function<void(const std::string&)>;

}  // namespace yasps
