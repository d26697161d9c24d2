#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string>
#include <string_view>

#include "engine/base/error.h"

namespace yasps {

// Walks a mesh file: words line by line, past blank lines and # comments, and binary values between them. The
// content must outlive it. Everything throws InputError at the present line.
class MeshInput {
 public:
  MeshInput(std::string_view content, std::string name);

  // False at the end of the file.
  bool next_line();
  bool line_is_done() const;
  // Empty at the end of the line.
  std::string_view word();
  std::string_view peek_word() const;
  long words_left() const;
  // What is left of the line, with its comment and without blanks at its ends.
  std::string_view rest_of_line();
  double number() { return parse<double>(); }
  // It may be NaN or infinite.
  double any_number() { return parse<double>(false); }
  long integer() { return parse<long>(); }

  // For formats in which a line's end is only a blank: goes on to the next word, if the file has one.
  bool seek_word();
  // A value of that type in a binary file, and otherwise the next number.
  template <class Stored>
  auto value() {
    using Value = std::conditional_t<std::is_integral_v<Stored>, long, double>;
    if (!is_binary) {
      seek_word();
      return parse<Value>();
    }
    std::array<char, sizeof(Stored)> bytes{};
    std::memcpy(bytes.data(), take(bytes.size()).data(), bytes.size());
    if (byte_order != std::endian::native) std::reverse(bytes.begin(), bytes.end());
    return static_cast<Value>(std::bit_cast<Stored>(bytes));
  }
  template <class Stored>
  Vec3 point() {
    const Vec3 result{value<Stored>(), value<Stored>(), value<Stored>()};
    if (!is_finite(result)) fail("a coordinate is not finite");
    return result;
  }
  // A point that starts with the next number. In text a planar mesh may leave z out, but a file in which some
  // points lack it and others rise from the plane is damaged.
  Vec3 point_on_line();
  std::string_view take(std::size_t bytes);
  // Makes the last byte of the present line's end unread again.
  void put_back() { rest_ = {rest_.data() - 1, rest_.size() + 1}; }
  // What follows the present line.
  std::string_view unread() const { return rest_; }
  // Goes on to the next line that starts with this. False if there is none.
  bool skip_to(std::string_view start);

  // Notes a header's count, which later errors mention. It sizes nothing.
  long promise(long count, std::string_view rows);
  void forget_promise() { promise_.clear(); }
  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw InputError(where(), parts..., promise_);
  }
  SourceLocation where() const { return {name_, is_binary ? 0 : line_number_}; }

  bool is_binary = false;
  std::endian byte_order = std::endian::little;

 private:
  template <class Number>
  Number parse(bool only_finite = true);

  std::string_view rest_;
  std::string_view line_;
  std::string name_;
  int line_number_ = 0;
  std::string promise_;
  int line_without_z_ = 0;  // the first, or 0
  bool has_depth_ = false;
};

// A word of a file, fit to stand in a message.
std::string quoted_word(std::string_view word);

}  // namespace yasps
