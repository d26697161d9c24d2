#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "engine/base/descriptor.h"

namespace yasps {

// A forked copy of this process, for a library that may crash, never end, or change what belongs to the whole
// process. The child has the "C" locale, and none of the parent's signal handlers or open files. It leaves
// signals from outside to the parent, and ends with this object or with the thread that made it.
class ChildProcess {
 public:
  using Serve = std::function<std::string(std::string_view request)>;

  // `failed` means that `serve` threw, or that the child crashed, was killed or was stuck.
  enum class Outcome { answered, failed, timed_out };
  struct Answer {
    Outcome outcome;
    std::string bytes;
  };

  // `name` is for messages. Throws std::system_error if no child can start.
  ChildProcess(const std::string& name, const Serve& serve);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  // The child works on it while the caller goes on. Take the answer before the next request.
  void request(std::string_view bytes);
  // What `serve` returned in the child. Throws std::bad_alloc if `serve` did. A child that does no work at
  // all for longer than `patience` is stuck. After any outcome but `answered`, the child is gone.
  Answer await_answer(std::optional<std::chrono::milliseconds> limit = std::nullopt,
                      std::chrono::milliseconds patience = std::chrono::minutes(2));

 private:
  void start(const std::string& name, const Serve& serve, int attempt);
  bool is_running();
  void end();

  pid_t child_ = 0;  // 0 when there is none
  Descriptor socket_;
};

}  // namespace yasps
