#pragma once

// The worlds that one model holds, as the host knows them.

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "engine/spec/fixed_uses.h"
#include "engine/spec/host_scope.h"

namespace yasps {

// Where a world's bodies start and what they weigh. Worlds that are alike in that share one.
class Layout {
 public:
  // That of the scene's first world.
  Layout(const SceneSpec& spec, std::shared_ptr<const HostScope> host)
      : spec_(&spec), host_(std::move(host)) {}
  // Reads the scene's bodies and links again. Throws InputError.
  Layout(const SceneSpec& spec, const WorldValues& values)
      : spec_(&spec), host_(std::make_shared<HostScope>(spec, values)) {
    if (spec.lay_out) own_ = spec.lay_out(spec, host_);
  }

  // For the formulas that are evaluated only once.
  const HostScope& host() const { return *host_; }
  const std::vector<BodySpec>& bodies() const { return own_ ? own_->bodies : spec_->bodies; }
  const std::vector<JointSpec>& joints() const { return own_ ? own_->joints : spec_->joints; }
  const std::vector<AttachmentSpec>& attachments() const {
    return own_ ? own_->attachments : spec_->attachments;
  }

 private:
  const SceneSpec* spec_;
  std::shared_ptr<const HostScope> host_;
  std::optional<LayoutSpec> own_;
};

struct World {
  WorldValues placed;  // its number, and what its layout was read with
  std::shared_ptr<const Layout> layout;
  bool repeats;  // it has the layout of the world before it
};

struct BodyShape;

// What all models of one simulation have in common. They may be built on several threads.
class SharedSetup {
 public:
  explicit SharedSetup(const SceneSpec& spec) : uses_(find_fixed_uses(spec)) {}

  const FixedUses& uses() const { return uses_; }

  // Makes each shape once.
  template <class Make>
  std::shared_ptr<const BodyShape> shape(const std::string& key, const Make& make) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const BodyShape>& known = shapes_[key];
    if (!known) known = make();
    return known;
  }

  // Throws InputError unless every world gives the same `value` for what is written at this place.
  void require_alike(const SourceLocation& where, const std::string& what, const std::string& value) {
    // A scene that was filled in by a program has no places to tell its parts by.
    if (where.line == 0) return;
    const std::scoped_lock lock(mutex_);
    if (structure_.try_emplace(where.prefix() + what, value).first->second == value) return;
    throw InputError(
        where, what,
        " would differ from world to world, or from before the reset. That is structural: "
        "all worlds share it. X is a vertex's place after `translate` and `rotate`, so where those vary, "
        "select by index or by group");
  }

 private:
  FixedUses uses_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const BodyShape>> shapes_;
  std::map<std::string, std::string> structure_;
};

}  // namespace yasps
