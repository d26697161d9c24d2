yasps_library(base SOURCES child_process.cpp disk_cache.cpp files.cpp memory.cpp process.cpp text.cpp PRIVATE ${XXHASH_LIBRARY})
