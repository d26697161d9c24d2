#include "engine/symbolic/formula.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "engine/base/portable.h"

namespace yasps {
namespace {

// Bytes above ASCII count as letters, so that names may be Greek.
bool starts_name(unsigned char c) { return std::isalpha(c) != 0 || c == '_' || c >= 0x80; }
bool continues_name(unsigned char c) { return starts_name(c) || std::isdigit(c) != 0; }
bool is_keyword(const std::string& word) { return word == "and" || word == "or" || word == "not"; }

// Recursive descent. From loosest to tightest: or, and, not, comparisons, + -, * /, signs, ^, indexing.
class Parser {
 public:
  Parser(const std::string& source, const Locator& locate) : source_(source), locate_(locate) {}

  Formula parse() {
    if (source_.size() > Formula::kMaxLength) {
      throw InputError(here(), "a formula may have at most ", Formula::kMaxLength,
                       " characters; name its parts with `let`");
    }
    Formula formula = disjunction();
    if (!at_end()) fail("an operator or the end of the formula");
    return formula;
  }

 private:
  using Rule = Formula (Parser::*)();

  bool at_end() {
    while (next_ < source_.size() && std::isspace(static_cast<unsigned char>(source_[next_])) != 0) ++next_;
    return next_ == source_.size();
  }

  SourceLocation here() {
    at_end();
    return locate_ ? locate_(next_) : SourceLocation{"formula", 1, static_cast<int>(next_) + 1};
  }

  [[noreturn]] void fail(const char* expected) {
    if (at_end()) throw InputError(here(), "the formula ends where ", expected, " is expected");
    std::size_t end = next_ + 1;
    while (continues_name(source_[next_]) && continues_name(source_[end])) ++end;
    throw InputError(here(), "expected ", expected, ", not '", source_.substr(next_, end - next_), "'");
  }

  bool accept(std::string_view token) {
    if (at_end() || source_.compare(next_, token.size(), token) != 0) return false;
    if (starts_name(token[0]) && continues_name(source_[next_ + token.size()])) return false;
    next_ += token.size();
    return true;
  }

  Formula nested(Rule rule) {
    if (++depth_ > Formula::kMaxDepth) {
      throw InputError(here(), "the formula is nested more than ", Formula::kMaxDepth,
                       " deep; name its parts with `let`");
    }
    Formula formula = (this->*rule)();
    --depth_;
    return formula;
  }

  static Formula call(std::string name, SourceLocation where, Formula first) {
    Formula result{Formula::Kind::call, 0, std::move(name), {}, std::move(where)};
    result.arguments.push_back(std::move(first));
    return result;
  }

  // A run of operators becomes one flat "chain": its first operand, then an operator call holding each
  // further operand. The tree of a long sum thus stays shallow.
  Formula chain(const char* name, std::initializer_list<const char*> operators, Rule operand) {
    Formula result = call(name, here(), (this->*operand)());
    while (true) {
      const SourceLocation where = here();
      const auto* found =
          std::find_if(operators.begin(), operators.end(), [&](const char* op) { return accept(op); });
      if (found == operators.end()) break;
      result.arguments.push_back(call(*found, where, (this->*operand)()));
    }
    return result.arguments.size() == 1 ? std::move(result.arguments[0]) : std::move(result);
  }

  Formula disjunction() { return chain("(chain)", {"or"}, &Parser::conjunction); }
  Formula conjunction() { return chain("(chain)", {"and"}, &Parser::negation); }
  Formula comparison() { return chain("(comparison)", {"<=", ">=", "==", "!=", "<", ">"}, &Parser::sum); }
  Formula sum() { return chain("(chain)", {"+", "-"}, &Parser::product); }
  Formula product() { return chain("(chain)", {"*", "/"}, &Parser::signed_power); }

  Formula negation() {
    const SourceLocation where = here();
    return accept("not") ? call("not", where, nested(&Parser::negation)) : comparison();
  }

  Formula signed_power() {
    const SourceLocation where = here();
    if (accept("-")) return call("(negate)", where, nested(&Parser::signed_power));
    if (accept("+")) return nested(&Parser::signed_power);
    Formula base = indexed();
    const SourceLocation caret = here();
    if (!accept("^") && !accept("**")) return base;
    Formula power = call("^", caret, std::move(base));
    power.arguments.push_back(nested(&Parser::signed_power));
    return power;
  }

  Formula indexed() {
    Formula result = primary();
    constexpr int kMostIndexings = 4;
    for (int count = 0; count < kMostIndexings; ++count) {
      const SourceLocation where = here();
      if (!accept("[")) break;
      result = call("[]", where, std::move(result));
      for (Formula& index : entries_until("]")) result.arguments.push_back(std::move(index));
    }
    return result;
  }

  std::vector<Formula> entries_until(std::string_view closing) {
    std::vector<Formula> entries;
    while (!accept(closing)) {
      if (!entries.empty() && !accept(",")) fail(closing == ")" ? "',' or ')'" : "',' or ']'");
      entries.push_back(nested(&Parser::disjunction));
    }
    return entries;
  }

  Formula primary() {
    const SourceLocation where = here();
    if (accept("(")) {
      Formula inner = nested(&Parser::disjunction);
      if (!accept(")")) fail("')'");
      return inner;
    }
    if (accept("[")) return Formula::list(entries_until("]"), where);
    if (starts_name(source_[next_])) {
      const std::size_t begin = next_;
      // A dot joins the parts of a reading's name, as in jelly.2.velocity.
      while (continues_name(source_[next_]) || (source_[next_] == '.' && continues_name(source_[next_ + 1])))
        ++next_;
      std::string name = source_.substr(begin, next_ - begin);
      if (is_keyword(name)) throw InputError(where, "expected a value, not '", name, "'");
      if (!accept("(")) return Formula::named(std::move(name), where);
      return {Formula::Kind::call, 0, std::move(name), entries_until(")"), where};
    }
    double number = 0;
    const auto [end, error] =
        std::from_chars(source_.data() + next_, source_.data() + source_.size(), number);
    if (error == std::errc::result_out_of_range) throw InputError(where, "this number is out of range");
    if (error != std::errc()) fail("a value");
    next_ = end - source_.data();
    return Formula::of(number, where);
  }

  const std::string& source_;
  const Locator& locate_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace

Formula Formula::of(double number, SourceLocation where) {
  return {Kind::number, number, {}, {}, std::move(where)};
}

Formula Formula::named(std::string name, SourceLocation where) {
  return {Kind::name, 0, std::move(name), {}, std::move(where)};
}

Formula Formula::call(std::string name, std::vector<Formula> arguments, SourceLocation where) {
  return {Kind::call, 0, std::move(name), std::move(arguments), std::move(where)};
}

Formula Formula::list(std::vector<Formula> entries, SourceLocation where) {
  return {Kind::list, 0, {}, std::move(entries), std::move(where)};
}

bool Formula::mentions(const std::string& value) const {
  return (kind == Kind::name && name == value) ||
         std::ranges::any_of(arguments, [&](const Formula& part) { return part.mentions(value); });
}

Formula parse_formula(const std::string& source, const Locator& locate) {
  // A formula that was pasted may have no-break spaces.
  std::string plain = source;
  for (std::size_t at = 0; (at = plain.find("\xC2\xA0", at)) != std::string::npos;)
    plain.replace(at, 2, "  ");
  return Parser(plain, locate).parse();
}

bool is_identifier(const std::string& word) {
  return !word.empty() && starts_name(word[0]) && std::ranges::all_of(word, continues_name) &&
         !is_keyword(word);
}

std::vector<std::string_view> words_of(std::string_view source) {
  std::vector<std::string_view> words;
  for (const auto* end = source.begin();;) {
    const auto* begin = std::find_if(end, source.end(), starts_name);
    if (begin == source.end()) return words;
    end = std::find_if_not(begin, source.end(), continues_name);
    words.emplace_back(begin, end);
  }
}

}  // namespace yasps
