#pragma once

#include <atomic>
#include <csignal>
#include <string>
#include <thread>

namespace yasps {

// Takes SIGINT, SIGTERM and SIGUSR1, which are blocked from the program's start, on a thread of its own. They
// end the process as usual, unless it has asked to stop by itself.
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
  // "SIGINT" and so on.
  std::string received_name() const;

 private:
  void watch();

  std::atomic<bool> deferred_ = false;
  std::atomic<bool> closing_ = false;
  std::atomic<int> received_ = 0;
  std::thread watcher_;
};

}  // namespace yasps
