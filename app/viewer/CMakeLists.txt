if(NOT YASPS_VIEWER)
  yasps_library(viewer SOURCES no_viewer.cpp USES formats)
  return()
endif()

# Epoxy and GLFW load OpenGL when it is first used, so a batch run needs none.
find_package(glfw3 3.3 REQUIRED)
find_package(glm REQUIRED)
find_library(EPOXY_LIBRARY epoxy REQUIRED)
find_library(IMGUI_LIBRARY imgui REQUIRED)
find_library(STB_LIBRARY stb REQUIRED)
find_path(IMGUI_INCLUDE imgui.h PATH_SUFFIXES imgui REQUIRED)
find_file(YASPS_FONT Roboto-Regular.ttf PATHS /usr/share/fonts/truetype/roboto/unhinted/RobotoTTF)

yasps_library(viewer
  SOURCES commands.cpp inspection.cpp joint_drives.cpp live_run.cpp mouse.cpp painter.cpp panels.cpp picking.cpp
          plots.cpp session.cpp sliders.cpp timeline.cpp window.cpp
          render/camera.cpp render/gl_objects.cpp render/gui_context.cpp render/image.cpp render/legend.cpp
          render/offscreen_context.cpp render/renderer.cpp render/sketches.cpp render/snapshot.cpp render/stage.cpp
          render/world_grid.cpp
  USES formats
  PRIVATE ${IMGUI_LIBRARY} glfw glm::glm ${EPOXY_LIBRARY} ${STB_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(yasps_viewer SYSTEM PRIVATE ${IMGUI_INCLUDE})
target_compile_definitions(yasps_viewer PRIVATE YASPS_FONT="${YASPS_FONT}")
# Its files are small and share large headers.
set_target_properties(yasps_viewer PROPERTIES UNITY_BUILD ON)

file(GLOB shaders CONFIGURE_DEPENDS RELATIVE "${yasps_SOURCE_DIR}" "${yasps_SOURCE_DIR}/shaders/*.glsl")
yasps_embed(yasps_viewer shader_files ${shaders})
