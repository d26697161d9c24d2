#include "engine/simulation/recording.h"

#include <algorithm>

#include "engine/simulation/adjoint/backward_pass.h"
#include "engine/simulation/worlds/setup_differences.h"

namespace yasps {

class Recording::Parts {
 public:
  Parts(WorldSet& set, std::size_t least_bytes)
      : worlds(set), least_tape_bytes(least_bytes), jumps(set.jumps), inputs{set.inputs()} {
    checkpoints[0] = worlds.save();
    for (int k = 0; k < worlds.batches.count(); ++k) {
      WorldBatch& batch = worlds.batches[k];
      batch.context().make_differentiable();
      for (int world = 0; world < batch.count(); ++world) placed.push_back(batch.placed(world));
    }
  }

  void take_frame() {
    std::vector<TapedFrame> frame;
    worlds.advance(&frame);
    for (const TapedFrame& own : frame) tape_bytes += own.bytes();
    tape.push_back(std::move(frame));
  }

  void start_tape(int frame) {
    tape.clear();
    tape_start = frame;
    tape_bytes = 0;
  }

  // Has the batches be those of the recorded layout, and ready for the wanted values.
  void enter() {
    worlds.leave();
    const auto is_placed = [this](int world) {
      return worlds.in_world(world, [&](const WorldBatch& batch, int place) {
        return batch.purpose() == Purpose::stepping && batch.placed(place) == placed[world];
      });
    };
    for (int world = 0; world < count_of(placed); ++world) {
      if (!is_placed(world)) worlds.restore(checkpoints.at(0), worlds.all());
    }
    worlds.batches.for_each([this](int k) { worlds.batches[k].backward().choose(wanted); });
  }

  // For each batch, the frame that ends at the cursor.
  const std::vector<TapedFrame>& frame_at_cursor() {
    if (cursor <= tape_start || cursor > tape_start + count_of(tape)) {
      const auto& [first, state] = *std::prev(checkpoints.lower_bound(cursor));
      start_tape(first);
      worlds.restore(state, worlds.all());
      for (int frame = first + 1; frame <= cursor; ++frame) {
        worlds.set_inputs(inputs[frame]);
        take_frame();
      }
    }
    return tape[cursor - tape_start - 1];
  }

  WorldSet& worlds;
  std::size_t least_tape_bytes;
  long jumps;
  std::vector<WorldValues> placed;
  std::vector<WorldSet::Inputs> inputs;  // at the start, and then in each frame
  std::map<int, SavedState> checkpoints;
  int tape_start = 0;
  std::vector<std::vector<TapedFrame>> tape;  // of the frames after that
  std::size_t tape_bytes = 0;

  Sought wanted;
  int cursor = -1;
  std::vector<Costate> costates;  // for each batch
};

Recording::Recording(Simulation& simulation, std::size_t least_tape_bytes)
    : parts_(std::make_unique<Parts>(simulation.present(), least_tape_bytes)) {}
Recording::~Recording() = default;

int Recording::frames() const { return count_of(parts_->inputs) - 1; }
int Recording::cursor() const { return parts_->cursor; }

std::size_t Recording::bytes() const {
  std::size_t bytes = parts_->tape_bytes;
  for (const auto& checkpoint : parts_->checkpoints) {
    for (const SavedWorld& world : checkpoint.second) {
      for (const auto& array : world) bytes += array.second.size();
    }
  }
  return bytes;
}

bool Recording::is_current() const {
  parts_->worlds.come_back();
  return parts_->worlds.jumps == parts_->jumps;
}

void Recording::advance() {
  Parts& parts = *parts_;
  if (!is_current())
    throw ModelError("the simulation has been changed since the last frame that was recorded");
  const int length = frames() - parts.checkpoints.rbegin()->first;
  if (parts.tape_start + count_of(parts.tape) != frames() ||
      (length * length >= frames() && parts.tape_bytes >= parts.least_tape_bytes)) {
    parts.checkpoints[frames()] = parts.worlds.save();
    parts.start_tape(frames());
  }
  parts.take_frame();
  parts.inputs.push_back(parts.worlds.inputs());
  parts.jumps = parts.worlds.jumps;
}

void Recording::start_backward(int frame, const std::vector<std::string>& parameters, bool from_reset) {
  Parts& parts = *parts_;
  if (frame < 0 || frame > frames()) throw ModelError("frame ", frame, " has not been recorded");
  parts.cursor = -1;
  parts.worlds.leave();
  parts.wanted = {parameters, {}};
  const FixedUses& uses = parts.worlds.batches.fixed_uses();
  for (const std::string& name : parameters) {
    if (!uses.contains(name)) continue;
    if (uses.at(name).until == FixedUse::Until::ever)
      throw InputError(uses.at(name).where, "there is no gradient by '", name, "', which ", kStructural);
    if (from_reset)
      parts.wanted.constants.merge(
          SetupDifferences(parts.worlds, parts.inputs[0], name, false).changing_arrays());
  }
  parts.costates = std::vector<Costate>(parts.worlds.batches.count());
  parts.cursor = frame;
}

void Recording::seed(const ArrayName& name, const double* adjoints) {
  Parts& parts = *parts_;
  if (parts.cursor < 0) throw ModelError("no backward pass has started");
  BatchSet& batches = parts.worlds.batches;
  located({}, [&] {
    const std::size_t width = size_of(batches[0].shape(name));
    const Buffer<double> given(parts.worlds.staged.device(),
                               std::span(adjoints, width * batches.world_count()));
    parts.enter();
    const std::vector<TapedFrame>* frame = parts.cursor > 0 ? &parts.frame_at_cursor() : nullptr;
    if (frame == nullptr) {
      parts.worlds.set_inputs(parts.inputs[0]);
      parts.worlds.restore(parts.checkpoints.at(0), parts.worlds.all());
    }
    batches.for_each([&](int k) {
      // A batch whose worlds have all failed takes no frames.
      if (frame != nullptr && !(*frame)[k].end) return;
      batches[k].backward().seed(frame != nullptr ? &(*frame)[k] : nullptr, name,
                                 given.data() + width * batches.worlds_of(k).begin, parts.costates[k]);
    });
  });
}

void Recording::step_back() {
  Parts& parts = *parts_;
  if (parts.cursor <= 0) throw ModelError("there is no frame to go back through");
  parts.enter();
  const std::vector<TapedFrame>& frame = parts.frame_at_cursor();
  // After a failure the costates are half done.
  const int cursor = std::exchange(parts.cursor, -1);
  parts.worlds.batches.for_each([&](int k) {
    if (frame[k].end) parts.worlds.batches[k].backward().step_back(frame[k], parts.costates[k]);
  });
  parts.cursor = cursor - 1;
}

std::vector<double> Recording::take_gradient(const std::string& parameter) {
  std::vector<double> gradient;
  for (int k = 0; k < count_of(parts_->costates); ++k) {
    ModelContext& context = parts_->worlds.batches[k].context();
    Costate& costate = parts_->costates[k];
    const auto take = [&](const Attribute& attribute) {
      std::vector<double> values = download(context.device(), costate.of(attribute), attribute.size());
      costate.forget(attribute);
      return values;
    };
    // Each row ends with its flag.
    const Attribute& given = context.parameters().given(parameter);
    const std::size_t width = given.shape().size() - 1;
    const std::vector<double> rows = take(given);
    const Attribute* list = context.parameters().find_listed(parameter);
    const std::vector<double> listed =
        list != nullptr ? take(*list) : std::vector<double>(width * context.world_count());
    for (std::size_t i = 0; i < listed.size(); ++i) gradient.push_back(rows[i + i / width] + listed[i]);
  }
  return gradient;
}

std::vector<double> Recording::take_table_gradient(const std::string& table) {
  std::vector<double> gradient(parts_->inputs[0][0].tables.at(table)->size());
  for (Costate& costate : parts_->costates) {
    if (const auto own = costate.tables.extract(table))
      std::ranges::transform(own.mapped().download(), gradient, gradient.begin(), std::plus());
  }
  return gradient;
}

std::vector<double> Recording::gradient_of_start(const std::string& name, bool of_table) {
  if (parts_->cursor != 0) throw ModelError("the backward pass has not come to the start");
  parts_->worlds.leave();
  return SetupDifferences(parts_->worlds, parts_->inputs[0], name, of_table).gradient(parts_->costates);
}

}  // namespace yasps
