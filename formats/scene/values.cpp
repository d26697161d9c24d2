#include "formats/scene/values.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "engine/spec/fixed_uses.h"
#include "engine/symbolic/traversal.h"

namespace yasps {
namespace {

constexpr std::array kFlags{"false", "true", "no", "yes", "off", "on"};

std::string description(const YamlNode& node) {
  if (node.is_scalar()) return "'" + node.scalar.substr(0, 60) + "'";
  return node.is_list() ? "a list" : (node.is_map() ? "a map" : "nothing");
}

// YAML drops quotes, escapes and line breaks, so each character of the value is sought in the file's text.
std::vector<std::pair<int, int>> places_of(const YamlNode& node) {
  const std::string& content = node.source->content;
  std::size_t at = node.offset + (content.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  std::pair place(node.line, node.column);
  const auto advance = [&] {
    place = content[at++] == '\n' ? std::pair(place.first + 1, 1) : std::pair(place.first, place.second + 1);
  };
  if (at < content.size() && (content[at] == '>' || content[at] == '|')) {
    while (at < content.size() && content[at] != '\n') advance();
  }
  std::vector<std::pair<int, int>> places;
  for (const char letter : node.scalar) {
    const bool blank = std::isspace(static_cast<unsigned char>(letter)) != 0;
    while (!blank && at < content.size() && content[at] != letter) advance();
    places.push_back(at < content.size() ? place : std::pair(node.line, node.column));
    if (!blank && at < content.size()) advance();
  }
  places.push_back(place);
  return places;
}

}  // namespace

Fields::Fields(const YamlNode* node, const char* section, const std::vector<std::string>& more)
    : node_(node), section_(section) {
  std::vector<std::string> known = key_names(section);
  known.insert(known.end(), more.begin(), more.end());
  for (const YamlNode::Entry& entry : entries_of(node)) {
    if (std::ranges::count(known, entry.key) > 0) continue;
    const bool unspaced = entry.key.find(':') != std::string::npos;
    throw InputError(entry.where, "unknown key '", entry.key, "'; ",
                     unspaced ? "put a space after the colon" : suggestion(entry.key, known));
  }
}

const YamlNode& Fields::required(const std::string& key) const {
  if (const YamlNode* value = (*this)[key]) return *value;
  throw InputError(where_missing(node_, key), "`", key, "` is missing here");
}

int Fields::choice(const std::string& key) const {
  return read_choice(required(key), choices_of(section_, key));
}

std::string Fields::chosen_word(const std::string& key) const {
  return choices_of(section_, key)[choice(key)];
}

void Fields::forbid_both(const std::string& a, const std::string& b) const {
  if ((*this)[a] != nullptr && (*this)[b] != nullptr)
    throw InputError((*this)[b]->where(), "give `", a, "` or `", b, "`, not both");
}

SourceLocation where_missing(const YamlNode* map, const std::string& key) {
  SourceLocation where = map == nullptr ? SourceLocation{} : map->where();
  where.key = path_below(where.key, key);
  return where;
}

const std::vector<YamlNode::Entry>& entries_of(const YamlNode* node) {
  static const std::vector<YamlNode::Entry> none;
  if (node == nullptr || node->kind == YamlNode::Kind::null) return none;
  if (!node->is_map())
    throw InputError(node->where(), "expected a map of `key: value`, not ", description(*node));
  return node->entries;
}

const std::vector<YamlNode::Pointer>& items_of(const YamlNode& node) {
  if (!node.is_list()) throw InputError(node.where(), "expected a list, not ", description(node));
  return node.items;
}

std::vector<const YamlNode*> one_or_many(const YamlNode& node) {
  if (!node.is_list()) return {&node};
  std::vector<const YamlNode*> items;
  for (const YamlNode::Pointer& item : node.items) items.push_back(item.get());
  return items;
}

const std::string& read_word(const YamlNode& node) {
  if (!node.is_scalar()) throw InputError(node.where(), "expected a word, not ", description(node));
  return node.scalar;
}

int read_choice(const YamlNode& node, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, lower_case(read_word(node)));
  if (found == choices.end())
    throw InputError(node.where(), "unknown value ", description(node), "; ",
                     suggestion(node.scalar, choices));
  return static_cast<int>(found - choices.begin());
}

bool is_flag(const YamlNode& node) { return std::ranges::count(kFlags, lower_case(node.scalar)) > 0; }

bool read_flag(const YamlNode& node) { return read_choice(node, {kFlags.begin(), kFlags.end()}) % 2 == 1; }

bool is_automatic(const YamlNode& node) { return lower_case(node.scalar) == "auto"; }

Formula read_formula(const YamlNode& node) {
  if (node.is_list()) {
    std::vector<Formula> entries;
    for (const YamlNode::Pointer& item : node.items) entries.push_back(read_formula(*item));
    return Formula::list(std::move(entries), node.where());
  }
  if (!node.is_scalar())
    throw InputError(node.where(), "expected a number or a formula, not ", description(node));
  double number = 0;
  const char* end = node.scalar.data() + node.scalar.size();
  if (const auto parsed = std::from_chars(node.scalar.data(), end, number);
      parsed.ptr == end && parsed.ec == std::errc() && is_finite(number)) {
    return Formula::of(number, node.where());
  }
  const std::vector<std::pair<int, int>> places = places_of(node);
  return parse_formula(node.scalar, [&](std::size_t offset) {
    return SourceLocation{node.source->name, places[offset].first, places[offset].second, node.path};
  });
}

const std::string& identifier_of(const YamlNode::Entry& entry) {
  if (!is_identifier(entry.key))
    throw InputError(entry.where, "a formula could not use the name '", entry.key,
                     "'; use letters, digits and underscores");
  return entry.key;
}

Bindings read_bindings(const YamlNode* node) {
  Bindings bindings;
  for (const YamlNode::Entry& entry : entries_of(node))
    bindings.emplace_back(identifier_of(entry), read_formula(*entry.value));
  return bindings;
}

namespace {

// A region that is not listed gets NaN, which is reported with its element.
Formula by_region(const YamlNode& map, const RegionNames& names) {
  constexpr std::size_t kMostRegions = 500;
  if (entries_of(&map).size() > kMostRegions)
    throw InputError(map.where(), "at most ", kMostRegions,
                     " regions can be listed; give `values` for each element");
  const YamlNode* fallback = map.find("default");
  Formula result = fallback != nullptr ? read_formula(*fallback) : Formula::of(std::nan(""), map.where());
  for (const YamlNode::Entry& entry : entries_of(&map)) {
    if (entry.key == "default") continue;
    const Formula number = names.contains(entry.key)
                               ? Formula::of(names.at(entry.key), entry.where)
                               : parse_formula(entry.key, [&](std::size_t) { return entry.where; });
    const Formula test{
        Formula::Kind::call, 0, "==", {Formula::named("region", entry.where), number}, entry.where};
    Formula choice{Formula::Kind::call, 0, "select", {test, read_formula(*entry.value)}, map.where()};
    choice.arguments.push_back(std::move(result));
    result = std::move(choice);
  }
  return result;
}

}  // namespace

Argument read_argument(const YamlNode::Entry& entry, const RegionNames& regions) {
  if (!entry.value->is_map()) return {entry.key, entry.where, read_formula(*entry.value)};
  const Fields fields(entry.value.get(), "listed_argument");
  fields.forbid_both("values", "regions");
  if (const auto* node = fields["regions"]) return {entry.key, entry.where, by_region(*node, regions)};
  const YamlNode& values = fields.required("values");
  items_of(values);
  return {entry.key, entry.where, read_formula(values), true};
}

EnergyOptions read_options(const YamlNode& map) {
  EnergyOptions options;
  if (const auto* node = map.find("projection"))
    options.projection = Projection{read_choice(*node, choices_of("energy_use", "projection"))};
  if (const auto* node = map.find("assembly"))
    options.assembly = Assembly{read_choice(*node, choices_of("energy_use", "assembly"))};
  return options;
}

Numbers Numbers::at_reset() const {
  Numbers numbers = *this;
  numbers.until_ = FixedUse::Until::reset;
  return numbers;
}

Numbers Numbers::at_start() const {
  Numbers numbers = for_show();
  numbers.allows_time_ = true;
  return numbers;
}

void Numbers::note(const Formula& formula) const {
  if (uses_ != nullptr) note_use(*spec_, formula, until_, *uses_);
}

std::optional<Formula> Numbers::live_formula(const YamlNode& node) const {
  Formula formula = read_formula(node);
  const bool is_live = formula.mentions("t") || !names_reached(*spec_, formula).empty();
  return is_live ? std::optional(std::move(formula)) : std::nullopt;
}

Setting Numbers::setting(const YamlNode& node, Setting::Range range, double unit) const {
  const Numbers start = at_start();
  Setting setting(unit * (range == Setting::Range::any        ? start.number(node)
                          : range == Setting::Range::positive ? start.positive(node)
                                                              : start.non_negative(node)));
  setting.formula = live_formula(node);
  setting.unit = unit;
  setting.range = range;
  return setting;
}

std::vector<double> Numbers::array(const YamlNode& node, Shape shape) const {
  const Formula formula = read_formula(node);
  const Matrix value = host_->scope().evaluate_as(formula, shape);
  note(formula);
  std::vector<double> numbers;
  if (value.is_constant()) {
    for (const Expr entry : value.entries()) numbers.push_back(entry.value());
  } else {
    const std::vector<Expr>& variables = host_->variables();
    if (reads_any(value, std::span(variables).subspan(2)))
      throw InputError(node.where(), "cannot depend on X");
    // Only dt is known.
    if (!allows_time_ && inputs_of(value.entries()) != std::vector{variables[1]})
      throw InputError(node.where(),
                       "cannot depend on t, a table or the state, since it is fixed for the whole run");
    numbers = host_->evaluate(value, {0, spec_->time.dt});
  }
  if (!std::ranges::all_of(numbers, [](double number) { return is_finite(number); }))
    throw InputError(
        node.where(),
        "is not finite; look for a division by zero, or the root or logarithm of a negative number");
  return numbers;
}

double Numbers::positive(const YamlNode& node) const {
  const double value = number(node);
  if (value <= 0) throw InputError(node.where(), "must be positive, not ", value);
  return value;
}

double Numbers::non_negative(const YamlNode& node) const {
  const double value = number(node);
  if (value < 0) throw InputError(node.where(), "must be zero or more, not ", value);
  return value;
}

int Numbers::integer(const YamlNode& node, int least, int most) const {
  const double value = number(node);
  const double whole = std::round(value);
  if (std::fabs(value - whole) > 1e-9 || whole < least || whole > most) {
    throw InputError(node.where(), "must be a whole number from ", least, " to ", most, ", not ", value);
  }
  return static_cast<int>(whole);
}

Vec3 Numbers::vector(const YamlNode& node) const {
  const bool padded = dimension() == 2 && node.items.size() == 3 && number(*node.items[2]) == 0;
  std::vector<double> v = array(node, {padded ? 3 : dimension(), 1});
  v.resize(3);
  return {v[0], v[1], v[2]};
}

Vec3 Numbers::direction(const YamlNode& node) const {
  const Vec3 v = vector(node);
  if (!(norm(v) > 0)) throw InputError(node.where(), "a direction cannot be zero");
  return normalized(v);
}

}  // namespace yasps
