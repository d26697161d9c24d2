#include <unistd.h>

#include <array>

#include "engine/device/cpu/simd.h"
#include "tests/support/fixtures.h"

namespace yasps {

TEST(OpenDevice, RefusesANumberThatNoCardHas) {
  for (const Backend backend : {Backend::automatic, Backend::cuda, Backend::cpu}) {
    for (const int index : {-1, 999}) {
      EXPECT_TRUE(fails_with<InputError>([&] { open_device(backend, 0, index); },
                                         {text("there is no device ", index, ": ")}));
    }
  }
  EXPECT_NE(cuda_unavailable_reason(999), "");
}

TEST(OpenDevice, TakesCudaExactlyWhereItIsCalledUsable) {
  const std::string reason = cuda_unavailable_reason();
  EXPECT_EQ(open_device()->is_cuda(), reason.empty());
  if (reason.empty()) return;
  EXPECT_TRUE(fails_with<std::runtime_error>([] { open_device(Backend::cuda); }, {reason}));
}

TEST(HostCompiler, KeysItsKernelsByTheVersionOfGlibc) {
  std::array<char, 64> version{};
  ASSERT_GT(confstr(_CS_GNU_LIBC_VERSION, version.data(), version.size()), 0U);
  EXPECT_TRUE(mentions(open_device(Backend::cpu)->compiler_identity(), {version.data()}));
}

#ifndef __clang__
TEST(Simd, ShufflesAsGcc11Must) {
  using Eight = float __attribute__((vector_size(32)));
  using Two = float __attribute__((vector_size(8)));
  const Floats four{10, 11, 12, 13};
  const Shuffled<Eight, 0, 1, 2, 0, 3, 3, 2, 1> wide(four);
  const Shuffled<Eight, 7, 6, 5, 4, 3, 2, 1, 0> reversed(wide.lanes);
  const std::array<float, 8> expected{10, 11, 12, 10, 13, 13, 12, 11};
  for (int k = 0; k < 8; ++k) {
    EXPECT_EQ(wide.lanes[k], expected[k]);
    EXPECT_EQ(reversed.lanes[7 - k], expected[k]);
  }
  const Shuffled<Two, 3, 1> narrow(four);
  EXPECT_EQ(narrow.lanes[0], 13);
  EXPECT_EQ(narrow.lanes[1], 11);
}
#endif

}  // namespace yasps
