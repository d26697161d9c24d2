#include "app/stop_signals.h"

#include <pthread.h>

#include "engine/base/stopwatch.h"

namespace yasps {

StopSignals::StopSignals() {
  // A write past a limit on file size, or to a closed pipe, then fails as any other does.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  watcher_ = std::thread([this] { watch(); });
}

StopSignals::~StopSignals() {
  closing_ = true;
  pthread_kill(watcher_.native_handle(), SIGINT);
  watcher_.join();
}

void StopSignals::watch() {
  Stopwatch since_first;
  for (int signal = 0; sigwait(&signals_, &signal) == 0 && !closing_;) {
    if (deferred_ && received_ == 0) {
      received_ = signal;
      since_first = {};
    }
    // `timeout` and batch systems may send one signal twice: to the process, and to its group.
    if (received_ != 0 && since_first.seconds() < 1) continue;
    std::signal(signal, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
    std::raise(signal);
  }
}

}  // namespace yasps
