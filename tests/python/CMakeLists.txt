# Each file is one test, so that CTest can run them side by side.
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "Python.\\1" name "${file}")
  add_test(NAME ${name} COMMAND "${Python_EXECUTABLE}" -m pytest --quiet "${file}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT
    "PYTHONPATH=${yasps_BINARY_DIR}/python;YASPS_CACHE=${yasps_BINARY_DIR}/test-cache;YASPS_BINARY_DIR=${yasps_BINARY_DIR}")
endforeach()
