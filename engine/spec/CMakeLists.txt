yasps_library(spec SOURCES host_scope.cpp USES geometry symbolic)
