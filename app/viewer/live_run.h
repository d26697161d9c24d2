#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "app/viewer/joint_drives.h"
#include "app/viewer/sliders.h"
#include "app/viewer/timeline.h"
#include "app/viewer/viewer.h"

namespace yasps {

// Loads and simulates on a thread of its own. The window changes its wishes and takes its news; nothing else
// is shared.
class LiveRun {
 public:
  struct Wishes {
    bool playing = false;
    int frames = 0;      // to step
    int iterations = 0;  // of Newton's method, likewise
    bool reload = false;
    bool retune = false;  // goes on with other `tunings` or `targets`
    bool reset = false;
    Tunings tunings;
    JointTargets targets;
    bool restage = false;  // shows these worlds
    int first_world = 0;
    int worlds = 1;
    int take = 0;  // that the handles belong to
    std::vector<Handle> handles;
    int settlings = 0;  // of a static scene that are left
    bool fields = false;
    bool refresh = false;             // sends the present frame again
    std::filesystem::path recording;  // the folder for OBJ files; empty for none
    bool quit = false;
  };

  struct Failure {
    std::string message;  // empty once it is past
    SourceLocation where = {};
    std::shared_ptr<const SimplexMesh> refused = nullptr;
  };
  struct News {
    std::shared_ptr<const Stage> stage;          // if it has changed
    std::optional<std::vector<Slider>> sliders;  // if the file was read anew
    std::vector<JointSlider> joints;             // with those
    std::vector<std::filesystem::path> files;    // likewise
    int take = 0;                                // counts the starts from frame 0
    std::vector<std::pair<std::shared_ptr<const Snapshot>, FrameRecord>> frames;
    std::shared_ptr<const Snapshot> unfinished;  // the state within a step, for as long as that lasts
    std::optional<Failure> failure;
    std::vector<std::string> notes;
    std::vector<std::string> warnings;
    bool loading = false;
    bool stepping = false;
    bool runnable = false;
  };

  // `wake` is called, on the other thread, when there is news.
  LiveRun(ViewRequest request, std::function<void()> wake);
  ~LiveRun();
  LiveRun(const LiveRun&) = delete;
  LiveRun& operator=(const LiveRun&) = delete;

  void wish(const std::function<void(Wishes&)>& change);
  Wishes wishes() const;
  News take_news();

 private:
  // Thrown out of a step that is no longer wanted.
  struct Interrupted {};

  void work();
  void carry_out(const Wishes& wanted);
  struct Built {
    std::unique_ptr<Simulation> simulation;
    std::vector<Slider> sliders;
    std::map<std::string, std::string> parameters;  // by the paths of sliders
    JointDrives drives;
  };

  Built build(const std::vector<std::string>& overrides, const JointDrives& drives);
  // The parameters that must change for these tunings; none if the scene must be built again.
  std::optional<std::map<std::string, double>> changes_for(const Tunings& tunings) const;
  bool interrupts(const Wishes& wishes) const;
  void retune(const Wishes& wanted);
  void settle_after_change();
  void restage(const Wishes& wanted);
  void start_take();
  void name_failures();
  void load(const Wishes& wanted);
  void adopt(Built fresh, const Wishes& wanted, bool may_continue);
  void step(const Wishes& wanted, bool settles);
  void after_iteration(const NewtonRecord& record);
  void send_frame();
  void tell(const std::function<void(News&)>& change);
  void fail(Failure failure);

  ViewRequest request_;
  std::function<void()> wake_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Wishes wishes_;
  News news_;

  // Only the other thread touches these.
  std::unique_ptr<Device> device_;
  std::unique_ptr<Jit> jit_;
  std::unique_ptr<Simulation> simulation_;
  std::shared_ptr<const Stage> stage_;
  std::shared_ptr<const Snapshot> last_sent_;
  std::map<std::string, std::string> parameters_;
  Tunings originals_;  // of all sliders
  Tunings applied_;
  JointDrives drives_;
  std::vector<bool> has_failed_;
  int take_ = 0;
  bool runnable_ = false;
  bool by_iteration_ = false;
  std::vector<NewtonRecord> trace_;
  std::chrono::steady_clock::time_point last_shown_;
  std::chrono::steady_clock::time_point next_frame_;
  std::thread thread_;
};

}  // namespace yasps
