#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "engine/device/cuda/card.h"
#include "engine/device/device.h"

namespace yasps::cuda {

// Loads and launches generated kernels.
class GeneratedKernels : public std::enable_shared_from_this<GeneratedKernels> {
 public:
  // Kernels go to whichever stream `stream` is at their launch.
  GeneratedKernels(std::shared_ptr<const Card> card, const CUstream& stream)
      : card_(std::move(card)), stream_(&stream) {}

  LoadedKernel load(const std::string& image);
  // The kernels that `launch` starts become the branches of one graph, which the host launches sooner than it
  // would each of them.
  void launch_together(const std::function<void()>& launch);

 private:
  // Must match the launch bounds in compiler/runtime/cuda_lanes.h.
  static constexpr unsigned kThreadsPerBlock = 64;

  struct Call {
    CUfunction function;
    int count;
    std::span<const Word> words;
  };

  struct Graph {
    std::shared_ptr<CUgraph_st> plan;
    std::shared_ptr<CUgraphExec_st> runnable;
    std::vector<CUgraphNode> nodes;
  };

  // Calls visit(parameters).
  template <class Visit>
  static void describe(Call call, const Visit& visit);
  void launch(const Call& call) const;
  Graph make_graph(const std::vector<Call>& calls) const;

  std::shared_ptr<const Card> card_;
  const SharedLibrary& driver_ = card_->driver();
  decltype(cuLaunchKernel)* launch_kernel_ = driver_.find<decltype(cuLaunchKernel)>("cuLaunchKernel");
  decltype(cuGraphLaunch)* launch_graph_ = driver_.find<decltype(cuGraphLaunch)>("cuGraphLaunch");
  decltype(cuGraphExecKernelNodeSetParams)* set_node_ =
      driver_.find<decltype(cuGraphExecKernelNodeSetParams)>("cuGraphExecKernelNodeSetParams_v2");
  const CUstream* stream_;
  std::optional<std::vector<Call>> batch_;
  std::map<std::vector<CUfunction>, Graph> graphs_;
};

}  // namespace yasps::cuda
