yasps_library(symbolic
  SOURCES builtins.cpp derivatives.cpp enclosure.cpp expr.cpp formula.cpp matrix.cpp matrix_functions.cpp
          numeric.cpp scope.cpp signed_svd.cpp svd_expansion.cpp traversal.cpp
  USES base
  PRIVATE Eigen3::Eigen)
