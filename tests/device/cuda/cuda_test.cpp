#include <csignal>
#include <future>

#include "engine/base/process.h"
#include "engine/device/cuda/cuda_device.h"
#include "formats/scene/scene_reader.h"
#include "tests/support/fixtures.h"
#include "tests/support/scenes.h"

namespace yasps {
namespace {

constexpr const char* kNumberingKernel = R"(
struct Words { int* values; };
extern "C" __global__ void generated(int count, Words words) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) words.values[i] = i;
})";

// Returns 0 + 1 + ... + (count - 2), by a generated kernel and a fixed one.
int triangular_number(Device& device, int count) {
  Buffer<int> values(device, std::vector<int>(count));
  const LoadedKernel kernel = device.load(device.compile(kNumberingKernel, {}), {});
  kernel(count, std::array{reinterpret_cast<Word>(values.data())});
  device.exclusive_scan(values.data(), count);
  return values.download().back();
}

class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string reason = cuda_unavailable_reason(); !reason.empty()) GTEST_SKIP() << reason;
    driver.emplace("libcuda.so.1");
  }

  CUcontext current_context() const {
    CUcontext context = nullptr;
    cuda::check_driver(driver->find<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")(&context));
    return context;
  }

  std::optional<SharedLibrary> driver;
};

}  // namespace

// NVRTC needs no GPU.
TEST(Nvrtc, GivesPtxForACardThatItDoesNotKnow) {
  const Nvrtc known(80);
  EXPECT_TRUE(Nvrtc::Compilation(known, kNumberingKernel).await_binary().starts_with("\177ELF"));
  const Nvrtc newer(990);
  EXPECT_TRUE(mentions(Nvrtc::Compilation(newer, kNumberingKernel).await_binary(),
                       {text(".target sm_", newer.target()), ".entry generated"}));
  EXPECT_TRUE(fails_with<std::runtime_error>([] { Nvrtc(30); }, {"cannot compile for the card (sm_30)"}));
  EXPECT_TRUE(fails_with<std::runtime_error>(
      [&] { Nvrtc::Compilation(known, "#error wrong").await_binary(); }, {"NVRTC failed", "wrong"}));
}

TEST(Nvrtc, FindsItsBuiltinsWhereTheLoaderDoesNotLook) {
  // The loader knows the Toolkit's folder from its cache or from this path, which the program may need too.
  const char* path = std::getenv("LD_LIBRARY_PATH");
  std::vector<std::string> folders = split(path == nullptr ? "" : path, ":");
  std::erase_if(folders, [](const std::string& folder) {
    return std::filesystem::exists(text(folder, "/libnvrtc.so.", CUDART_VERSION / 1000));
  });
  // This function is the loader's own.
  Dl_info loader{};
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "__tls_get_addr"), &loader), 0);
  const ProcessResult result =
      run_process({"env", "LD_LIBRARY_PATH=" + joined(folders, ":"), loader.dli_fname, "--inhibit-cache",
                   binary_folder() / "yasps-tests", "--gtest_filter=Nvrtc.GivesPtx*"});
  EXPECT_TRUE(result.succeeded) << result.output;
  EXPECT_TRUE(mentions(result.output, {"1 test"}));
}

TEST(Nvrtc, LeavesTheFlagsOfHandlersAlone) {
  struct sigaction action {};
  struct sigaction before {};
  action.sa_sigaction = [](int, siginfo_t*, void*) {};
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGTERM, &action, &before);
  const Nvrtc nvrtc(80);
  Nvrtc::Compilation(nvrtc, kNumberingKernel).await_binary();
  sigaction(SIGTERM, &before, &action);
  EXPECT_EQ(action.sa_flags & (SA_SIGINFO | SA_RESTART | SA_RESETHAND), SA_SIGINFO);
}

TEST_F(OnGpu, EveryCardServesAnyThreadAndLeavesItNoContext) {
  int cards = 0;
  cuda::check(cudaGetDeviceCount(&cards));
  for (int index = 0; index < cards; ++index) {
    if (!cuda_unavailable_reason(index).empty()) continue;
    const std::unique_ptr<Device> device = open_device(Backend::cuda, 0, index);
    std::async(std::launch::async, [&] {
      EXPECT_EQ(triangular_number(*device, 10'001), 49'995'000);
      EXPECT_EQ(current_context(), nullptr);
    }).get();
    const Buffer<int> buffer(*device, std::vector{1});
    cudaPointerAttributes attributes{};
    cuda::check(cudaPointerGetAttributes(&attributes, buffer.data()));
    EXPECT_EQ(attributes.device, index);
  }
}

// To CUDA, another context on the same card is as foreign as another card.
TEST_F(OnGpu, AHostKeepsItsOwnContext) {
  CUcontext own = nullptr;
  cuda::check_driver(driver->find<CUresult(CUcontext*, unsigned, CUdevice)>("cuCtxCreate_v2")(&own, 0, 0));
  {
    const std::unique_ptr<Device> device = open_device(Backend::cuda);
    EXPECT_EQ(current_context(), own);
    EXPECT_EQ(triangular_number(*device, 10'001), 49'995'000);
    EXPECT_EQ(current_context(), own);
    // Every kind of fixed kernel has a part in a landing.
    Jit jit(*device);
    Simulation simulation(
        parse_scene(
            text("bodies:\n", kFloor, cube("jelly", 0.2, kind("soft") + ", translate: [0, 0.11, 0]", 6))),
        jit);
    for (int frame = 0; frame < 20; ++frame) simulation.advance();
    EXPECT_NEAR(simulation.frame().positions[simulation.surfaces().back().slots[0]].y, 0, 0.005);
    EXPECT_EQ(current_context(), own);
  }
  EXPECT_EQ(current_context(), own);
  cuda::check_driver(driver->find<CUresult(CUcontext)>("cuCtxDestroy_v2")(own));
}

}  // namespace yasps
