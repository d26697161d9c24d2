// Writes the source of a kernel as straight-line code, with one statement for each node of the expression
// graph. The generated function `element` takes an instance `i` and an array `w` of 64-bit *words*. Those are
// the caller's arguments, then the addresses of the attributes, then those of the connectivities, and last
// the mask of tiles to run.

#include "engine/compiler/emitter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "engine/base/embedded_file.h"
#include "engine/base/error.h"
#include "engine/base/portable.h"
#include "engine/compiler/precision.h"
#include "engine/symbolic/matrix_functions.h"
#include "engine/symbolic/traversal.h"

namespace yasps {

std::span<const EmbeddedFile> kernel_runtime_files();

namespace {

// Compilers take minutes over a kernel with more operations than this.
constexpr int kMaxOperations = 60'000;
// CUDA passes at most 4 KiB of arguments, which is 512 words.
constexpr int kMaxArguments = 500;

std::string_view runtime_file(std::string_view name) {
  const auto files = kernel_runtime_files();
  return std::ranges::find_if(files, [&](const EmbeddedFile& file) { return file.path.ends_with(name); })
      ->content;
}

std::string source_of(const std::set<std::string>& routines) {
  std::string result;
  if (routines.contains("svd.h") || routines.contains("project.h"))
    result = text("\n", runtime_file("rotations.h"));
  for (const std::string& routine : routines) result += text("\n", runtime_file(routine));
  return result;
}

// The source of an operation, in which each `@` stands for the next operand.
const char* pattern_of(Op op) {
  switch (op) {
    case Op::add: return "@ + @";
    case Op::subtract: return "@ - @";
    case Op::multiply: return "@ * @";
    case Op::divide: return "@ / @";
    case Op::linearized: return "@";
    case Op::negate: return "-@";
    case Op::power: return "pow(@, @)";
    case Op::sqrt: return "sqrt(@)";
    case Op::exp: return "exp(@)";
    case Op::log: return "log(@)";
    case Op::sin: return "sin(@)";
    case Op::cos: return "cos(@)";
    case Op::tan: return "tan(@)";
    case Op::asin: return "asin(@)";
    case Op::acos: return "acos(@)";
    case Op::atan2: return "atan2(@, @)";
    case Op::tanh: return "tanh(@)";
    case Op::floor: return "floor(@)";
    case Op::less: return "@ < @";
    case Op::less_equal: return "@ <= @";
    case Op::equal: return "@ == @";
    case Op::both: return "both(@, @)";
    case Op::either: return "either(@, @)";
    case Op::opposite: return "opposite(@)";
    case Op::select: return "choose(@, @, @)";
    default: throw std::logic_error("the operation has no source form");
  }
}

// The index of an item in a list, to which it is added if it is new.
template <class T>
int position_in(std::vector<T>& items, const T& item) {
  const auto found = std::ranges::find(items, item);
  if (found != items.end()) return static_cast<int>(found - items.begin());
  items.push_back(item);
  return count_of(items) - 1;
}

class Emitter {
 public:
  Emitter(const KernelBuilder& builder, const std::vector<KernelBuilder::Output>& outputs,
          int first_attribute_word, Backend backend, GeneratedKernel& kernel)
      : builder_(builder), backend_(backend), first_attribute_word_(first_attribute_word), kernel_(kernel) {
    std::vector<Expr> roots;
    for (const auto& output : outputs) roots.insert(roots.end(), output.values.begin(), output.values.end());
    const std::vector<Expr> nodes = post_order(roots);
    if (count_of(nodes) > kMaxOperations) {
      throw ModelError("the formula is too large: its kernel has ", nodes.size(),
                       " operations and the limit is ", kMaxOperations, "; split it into several energies");
    }
    // The connectivities' words follow the attributes', so all attributes must be numbered before any code is
    // written.
    for (const Expr node : nodes) {
      if (node.op() == Op::part && (node.index() < kSvdValues || node.index() >= kSvdV))
        with_vectors_[node.operand(0)] = true;
      if (node.op() != Op::input || builder.input(node).kind != KernelBuilder::Input::Kind::attribute)
        continue;
      attribute_word(builder.input(node));
    }
    std::vector<Expr> exact;
    for (const auto& output : outputs) {
      if (output.is_single) single_ = find_single_nodes(output.values, exact);
      exact.insert(exact.end(), output.values.begin(), output.values.end());
    }
    for (const auto& output : outputs) emit(output);
  }

  std::string source() const {
    const int words = first_connectivity_word() + count_of(kernel_.connectivities) + 1;
    if (words > kMaxArguments)
      throw ModelError("the formula reads ", words, " attributes; the limit is ", kMaxArguments);
    std::string result =
        text(runtime_file(backend_ == Backend::cuda ? "cuda_lanes.h" : "cpu_lanes.h"), source_of(routines_));
    if (!single_routines_.empty())
      result +=
          text("\n", runtime_file("single.h"), "\nnamespace single {", source_of(single_routines_), "}\n");
    return text(result, "\nINLINE void element(const word* w, const instance& i) {\n",
                "  const char* tiles = (const char*)w[", words - 1, "];\n",
                "  if (tiles && !tiles[lane_of(i, 0) / ", kTileSize, "]) return;\n", body_, "}\n\nKERNEL(",
                words, ")\n");
  }

 private:
  template <class... Parts>
  void line(const Parts&... parts) {
    body_ += text("  ", parts..., "\n");
  }

  std::string new_name(char prefix) { return prefix + std::to_string(names_made_++); }
  int first_connectivity_word() const { return first_attribute_word_ + count_of(kernel_.attributes); }
  int attribute_word(const KernelBuilder::Input& input) {
    return first_attribute_word_ + position_in(kernel_.attributes, {input.reference.attribute, input.lagged});
  }

  std::string name_of(Expr e) const {
    if (!e.is_constant()) return names_.get(e);
    if (std::isfinite(e.value()))
      return "number(" +
             (std::fabs(e.value()) < 1e9 ? exact_decimal(e.value()) : text(std::hexfloat, e.value())) + ")";
    return text("from_bits(", std::bit_cast<std::uint64_t>(e.value()), "ULL)");
  }

  bool is_single(Expr e) const { return !e.is_constant() && single_.contains(e); }

  // The source of a value in the precision that is asked for, converted if it was computed in the other.
  std::string name_as(Expr e, bool single) const {
    if (is_single(e) == single) return name_of(e);
    return text(single ? "single::narrow(" : "single::widen(", name_of(e), ")");
  }

  // The name of the instance at the end of a route of JOINs. Each step of a route is emitted only once.
  std::string instance_at(const Route& route) {
    if (route.empty()) return "i";
    if (!instances_.contains(route)) {
      const std::string previous = instance_at({route.begin(), route.end() - 1});
      const auto [connectivity, slot] = route.back();
      instances_[route] = new_name('i');
      line("const instance ", instances_[route], " = follow(w[",
           first_connectivity_word() + position_in(kernel_.connectivities, connectivity), "], ", previous,
           ", ", connectivity->arity(), ", ", slot, ");");
    }
    return instances_[route];
  }

  // The source of an input. An attribute's whole row is loaded when the first of its entries is needed.
  std::string load(const KernelBuilder::Input& input) {
    using Kind = KernelBuilder::Input::Kind;
    if (input.kind == Kind::number) return text("from_bits(w[", input.argument, "])");
    const Attribute* attribute = input.reference.attribute;
    const int word = input.kind == Kind::attribute ? attribute_word(input) : input.argument;
    if (input.kind == Kind::attribute ? attribute->domain().is_uniform() : input.kind == Kind::uniform_row) {
      return text("load_uniform(w[", word, "], ", input.reference.component, ")");
    }
    const std::string instance = instance_at(input.reference.route);
    std::string& row = rows_[{word, instance}];
    if (row.empty()) {
      const int size = input.kind == Kind::row ? input.row_size : attribute->shape().size();
      row = new_name('a');
      line("real ", row, "[", size, "]; load<", size, ">(w[", word, "], ", instance, ", ", row, ");");
    }
    return text(row, "[", input.reference.component, "]");
  }

  // Emits a call of the SVD or of the projection. Each works in place on an array, whose entries Op::part
  // reads.
  std::string call_routine(Expr node) {
    const bool projects = node.op() == Op::project;
    const bool single = is_single(node);
    const char* space = single ? "single::" : "";
    std::vector<std::string> entries;
    for (int i = projects ? 1 : 0; i < node.arity(); ++i) entries.push_back(name_as(node.operand(i), single));
    std::string name = new_name('r');
    line(space, "real ", name, "[", projects ? count_of(entries) : kSvdV + 9, "] = {", joined(entries), "};");
    if (projects) {
      line(single ? "single::project_scaled<" : "project<", node.index(), ">(", name, ", ",
           name_as(node.operand(0), single), ");");
    } else {
      line(space, "svd<", with_vectors_.contains(node) ? "true" : "false", ">(", name, ");");
    }
    (single ? single_routines_ : routines_).insert(projects ? "project.h" : "svd.h");
    return name;
  }

  std::string define(Expr node) {
    if (node.op() == Op::part) return text(name_of(node.operand(0)), "[", node.index(), "]");
    if (node.op() == Op::svd || node.op() == Op::project) return call_routine(node);
    std::string value;
    if (node.op() == Op::input) {
      value = load(builder_.input(node));
    } else {
      int next = 0;
      for (const char c : std::string_view(pattern_of(node.op()))) {
        value += c == '@' ? name_as(node.operand(next++), is_single(node)) : std::string(1, c);
      }
    }
    const bool is_condition = node.op() >= Op::less && node.op() <= Op::opposite;
    std::string name = new_name('v');
    line("const ", is_condition ? "mask " : (is_single(node) ? "single::real " : "real "), name, " = ", value,
         ";");
    return name;
  }

  // Each value is computed just before it is written, which keeps few of them in registers at once.
  void emit(const KernelBuilder::Output& output) {
    const std::string name = new_name('o');
    const int size = count_of(output.values);
    const bool stored = output.routine.empty();
    const bool as_single = output.is_single && backend_ == Backend::cuda;
    if (!stored) {
      line("real ", name, "[", size, "];");
    } else {
      line("Output<", size, as_single ? ", float> " : "> ", name, "(w[", output.argument, "], i);");
    }
    for (int k = 0; k < size; ++k) {
      for (const Expr node : post_order({&output.values[k], 1}, [&](Expr e) { return names_.contains(e); })) {
        if (names_.contains(node)) continue;
        std::string defined = define(node);
        names_[node] = std::move(defined);
      }
      const std::string value = name_as(output.values[k], as_single);
      line(!stored ? text(name, "[", k, "] = ", value, ";") : text(name, ".set(", k, ", ", value, ");"));
    }
    if (!stored) {
      routines_.insert(output.routine + ".h");
      line(output.routine, "<", size / 9, ">(", name, ", w + ", output.argument, ", i);");
    } else {
      line(name, ".flush(w[", output.argument, "], i);");
    }
  }

  const KernelBuilder& builder_;
  Backend backend_;
  int first_attribute_word_;
  GeneratedKernel& kernel_;
  std::string body_;
  std::set<std::string> routines_;
  std::set<std::string> single_routines_;
  NodeMap<bool> single_;
  NodeMap<bool> with_vectors_;  // the SVDs whose singular vectors are used, and not only their values
  NodeMap<std::string> names_;
  std::map<Route, std::string> instances_;
  std::map<std::pair<int, std::string>, std::string> rows_;
  int names_made_ = 0;
};

}  // namespace

std::string emit_kernel(const KernelBuilder& builder, const std::vector<KernelBuilder::Output>& outputs,
                        int first_attribute_word, Backend backend, GeneratedKernel& kernel) {
  std::vector<KernelBuilder::Output> lowered = outputs;
  for (KernelBuilder::Output& output : lowered) output.values = lower_spectral(output.values);
  return Emitter(builder, lowered, first_attribute_word, backend, kernel).source();
}

}  // namespace yasps
