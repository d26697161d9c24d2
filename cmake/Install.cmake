# The program with its scenes and manual, the engine as a CMake package, and a .deb of both.
include(CMakePackageConfigHelpers)

set(yasps_libraries base device geometry symbolic model compiler linear minimizer collision spec simulation formats)
list(TRANSFORM yasps_libraries PREPEND yasps_)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/yasps")
install(TARGETS ${yasps_libraries} EXPORT yasps)
install(EXPORT yasps NAMESPACE yasps:: FILE yasps-targets.cmake DESTINATION "${package_folder}")
install(CODE "set(yasps_source_folder [[${yasps_SOURCE_DIR}]])
  set(yasps_header_folder [[${CMAKE_INSTALL_INCLUDEDIR}/yasps]])")
install(SCRIPT cmake/InstallHeaders.cmake)
configure_package_config_file(cmake/yasps-config.cmake.in yasps-config.cmake INSTALL_DESTINATION "${package_folder}")
write_basic_package_version_file(yasps-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${yasps_BINARY_DIR}/yasps-config.cmake" "${yasps_BINARY_DIR}/yasps-config-version.cmake"
        DESTINATION "${package_folder}")

install(TARGETS yasps-sim)
# Scenes name their meshes as ../assets/NAME, so the two folders stay side by side.
install(DIRECTORY scenes assets examples DESTINATION "${CMAKE_INSTALL_DATADIR}/yasps")
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The yasps-sim project" CACHE STRING "The maintainer that the .deb names")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The CPU back end compiles its kernels at run time, and the viewer opens OpenGL only when it draws.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++")
if(YASPS_VIEWER)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "fonts-roboto-unhinted, libegl1, libgl1, libgl1-mesa-dri")
endif()
# What a program needs to link the engine.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, libcsv-dev, libeigen3-dev, libmetis-dev, libtbb-dev, libtet1.5-dev, \
libassimp-dev, libpugixml-dev, libqhull-dev, liburdfdom-dev, \
libtinygltf-dev, libtinyobjloader-dev, libxxhash-dev, libyaml-cpp-dev, nlohmann-json3-dev")
include(CPack)
