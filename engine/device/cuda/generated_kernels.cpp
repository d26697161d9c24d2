#include "engine/device/cuda/generated_kernels.h"

#include <algorithm>
#include <array>
#include <utility>

// `symbol` is in the driver that `driver_` holds.
#define YASPS_FROM_DRIVER(symbol) driver_.find<decltype(symbol)>(#symbol)

namespace yasps::cuda {

LoadedKernel GeneratedKernels::load(const std::string& image) {
  const auto visit = card_->visit();
  CUmodule loaded = nullptr;
  check_driver(YASPS_FROM_DRIVER(cuModuleLoadData)(&loaded, image.data()));
  const std::shared_ptr<CUmod_st> module(
      loaded, [self = shared_from_this(), unload = YASPS_FROM_DRIVER(cuModuleUnload)](CUmodule old) {
        const auto last_visit = self->card_->visit();
        self->graphs_.clear();
        unload(old);
      });
  CUfunction function = nullptr;
  check_driver(YASPS_FROM_DRIVER(cuModuleGetFunction)(&function, loaded, "generated"));
  return [this, module, function](int count, std::span<const Word> words) {
    batch_ ? batch_->push_back({function, count, words}) : launch({function, count, words});
  };
}

template <class Visit>
void GeneratedKernels::describe(Call call, const Visit& visit) {
  std::array<void*, 2> arguments{&call.count, const_cast<Word*>(call.words.data())};
  CUDA_KERNEL_NODE_PARAMS node{};
  node.func = call.function;
  node.gridDimX = (call.count - 1) / kThreadsPerBlock + 1;
  node.blockDimX = kThreadsPerBlock;
  node.gridDimY = node.gridDimZ = node.blockDimY = node.blockDimZ = 1;
  node.kernelParams = arguments.data();
  check_driver(visit(node));
}

void GeneratedKernels::launch(const Call& call) const {
  const auto visit = card_->visit();
  describe(call, [&](const CUDA_KERNEL_NODE_PARAMS& node) {
    return launch_kernel_(node.func, node.gridDimX, 1, 1, node.blockDimX, 1, 1, 0, *stream_,
                          node.kernelParams, nullptr);
  });
}

GeneratedKernels::Graph GeneratedKernels::make_graph(const std::vector<Call>& calls) const {
  Graph graph;
  CUgraph plan = nullptr;
  check_driver(YASPS_FROM_DRIVER(cuGraphCreate)(&plan, 0));
  graph.plan.reset(plan, YASPS_FROM_DRIVER(cuGraphDestroy));
  for (const Call& call : calls) {
    describe(call, [&](const CUDA_KERNEL_NODE_PARAMS& node) {
      return YASPS_FROM_DRIVER(cuGraphAddKernelNode_v2)(&graph.nodes.emplace_back(), plan, nullptr, 0, &node);
    });
  }
  CUgraphExec runnable = nullptr;
  check_driver(YASPS_FROM_DRIVER(cuGraphInstantiateWithFlags)(&runnable, plan, 0));
  graph.runnable.reset(runnable, YASPS_FROM_DRIVER(cuGraphExecDestroy));
  return graph;
}

void GeneratedKernels::launch_together(const std::function<void()>& launch) {
  batch_.emplace();
  launch();
  const std::vector<Call> calls = *std::exchange(batch_, std::nullopt);
  const auto visit = card_->visit();
  std::vector<CUfunction> functions(calls.size());
  std::ranges::transform(calls, functions.begin(), &Call::function);
  if (!graphs_.contains(functions)) graphs_.emplace(functions, make_graph(calls));
  const Graph& graph = graphs_.at(functions);
  for (std::size_t k = 0; k < calls.size(); ++k) {
    describe(calls[k], [&](const CUDA_KERNEL_NODE_PARAMS& node) {
      return set_node_(graph.runnable.get(), graph.nodes[k], &node);
    });
  }
  check_driver(launch_graph_(graph.runnable.get(), *stream_));
}

}  // namespace yasps::cuda
