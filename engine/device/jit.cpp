#include "engine/device/jit.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "engine/base/files.h"
#include "engine/base/portable.h"
#include "engine/base/stopwatch.h"

namespace yasps {

Jit::Jit(Device& device, DiskCache cache, std::filesystem::path dump_folder)
    : device_(&device), cache_(std::move(cache)), dump_folder_(std::move(dump_folder)) {}

const Jit::Kernel& Jit::request(const std::string& label, const std::string& source) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = kernels_.try_emplace(source);
  if (is_new) entry->second.label = label;
  if (is_new && !dump_folder_.empty()) {
    std::string name = label.substr(0, 100);
    std::replace_if(
        name.begin(), name.end(), [](char c) { return !is_ascii_letter(c) && !is_ascii_digit(c); }, '_');
    name += "-" + content_hash(source).substr(0, 8) + (device_->is_cuda() ? ".cu" : ".cpp");
    std::filesystem::create_directories(dump_folder_);
    write_file_atomically(dump_folder_ / name, source);
  }
  return entry->second;
}

void Jit::compile_pending() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::pair<const std::string, Kernel>*> pending;
  for (auto& entry : kernels_) {
    if (!entry.second.is_loaded) pending.push_back(&entry);
  }
  if (pending.empty()) return;
  const Stopwatch stopwatch;
  if (compiler_identity_.empty()) compiler_identity_ = device_->compiler_identity();
  const std::filesystem::path& scratch = cache_.writable_folder();

  // Longest first, each thread taking the next, so that no long compilation starts last.
  std::sort(pending.begin(), pending.end(),
            [](auto* a, auto* b) { return a->first.size() > b->first.size(); });
  std::vector<std::string> binaries(pending.size());
  std::atomic<int> next = 0;
  std::atomic<int> compiled = 0;
  device_->for_each_chunk(count_of(pending), 1, [&](int /*chunk*/, int /*begin*/, int /*end*/) {
    const int i = next++;
    const std::string& source = pending[i]->first;
    binaries[i] = cache_.fetch("kernel", compiler_identity_ + "\n" + source, [&] {
      ++compiled;
      return device_->compile(source, scratch);
    });
  });
  for (std::size_t i = 0; i < pending.size(); ++i) {
    pending[i]->second.run = device_->load(binaries[i], scratch);
    pending[i]->second.is_loaded = true;
  }
  statistics_.compiled += compiled;
  statistics_.cached += count_of(pending) - compiled;
  statistics_.seconds += stopwatch.seconds();
}

void Jit::launch(const Kernel& kernel, int count, std::span<const Word> arguments) {
  if (count == 0) return;
  if (!kernel.is_loaded) compile_pending();
  kernel.run(count, arguments);
}

void Jit::launch_together(std::vector<Launch> launches) {
  std::erase_if(launches, [](const Launch& each) { return each.count == 0; });
  if (std::ranges::any_of(launches, [](const Launch& each) { return !each.kernel->is_loaded; }))
    compile_pending();
  device_->overlap(count_of(launches),
                   [&](int k) { launches[k].kernel->run(launches[k].count, launches[k].arguments); });
}

}  // namespace yasps
