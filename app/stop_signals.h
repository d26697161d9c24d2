#pragma once

#include <atomic>
#include <csignal>
#include <thread>

namespace yasps {

// Takes SIGINT and SIGTERM on a thread of its own, so it must be made before any other thread. They end the
// process as usual, unless it has asked to stop by itself.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  // From now on a signal is only recorded. One that comes a second later still ends the process.
  void defer() { deferred_ = true; }
  // The signal's number, or 0.
  int received() const { return received_; }

 private:
  void watch();

  sigset_t signals_{};
  std::atomic<bool> deferred_ = false;
  std::atomic<bool> closing_ = false;
  std::atomic<int> received_ = 0;
  std::thread watcher_;
};

}  // namespace yasps
