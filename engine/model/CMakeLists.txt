yasps_library(model
  SOURCES attribute.cpp connectivity.cpp domain.cpp primitive.cpp scene.cpp
  USES device symbolic)
