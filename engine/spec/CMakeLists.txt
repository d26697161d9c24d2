yasps_library(spec SOURCES fixed_uses.cpp host_scope.cpp rig.cpp scene_spec.cpp USES geometry symbolic)
