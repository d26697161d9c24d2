yasps_library(base SOURCES disk_cache.cpp files.cpp process.cpp text.cpp PRIVATE ${XXHASH_LIBRARY})
