yasps_library(collision
  SOURCES collision_lists.cpp collision_mesh.cpp gap_bounds.cpp nearest_cell.cpp pair_table.cpp self_intersection.cpp
          smooth_features.cpp straight_creases.cpp surface_model.cpp
  KERNELS broad_phase.cpp bvh.cpp narrow_phase.cpp near_candidates.cpp near_pairs.cpp
  USES geometry model
  PRIVATE Eigen3::Eigen)
# Its vectors are passed only within the file.
set_source_files_properties(gap_bounds.cpp PROPERTIES COMPILE_OPTIONS "-Wno-psabi;-fno-math-errno;-O3")
# A pair is classified in two kernels, which must round alike.
set_source_files_properties(narrow_phase.cpp PROPERTIES
  COMPILE_OPTIONS "$<IF:$<COMPILE_LANGUAGE:CUDA>,--fmad=false;-Xcompiler=-ffp-contract=off,-ffp-contract=off>")
