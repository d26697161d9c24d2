yasps_library(compiler
  SOURCES derivative_kernel.cpp emitter.cpp evaluator.cpp hoisting.cpp isotropy.cpp kernel_builder.cpp
          linear_cut.cpp local_derivatives.cpp precision.cpp reverse_kernel.cpp reverse_sweep.cpp tangents.cpp
  KERNELS list_sum.cpp row_scatter.cpp
  USES model)
file(GLOB runtime CONFIGURE_DEPENDS RELATIVE "${yasps_SOURCE_DIR}" runtime/*.h)
yasps_embed(yasps_compiler kernel_runtime_files ${runtime})
