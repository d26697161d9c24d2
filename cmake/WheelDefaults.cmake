# The options' values when pip builds the project. Any that the user defines take precedence.
set(YASPS_PYTHON ON)
if(NOT DEFINED YASPS_TESTS)
  set(YASPS_TESTS OFF)
endif()

# A server without the viewer's libraries can still have the rest.
if(NOT DEFINED YASPS_VIEWER)
  find_package(glfw3 3.3 QUIET)
  find_package(glm QUIET)
  find_library(EPOXY_LIBRARY epoxy)
  find_library(IMGUI_LIBRARY imgui)
  find_library(STB_LIBRARY stb)
  if(NOT (glfw3_FOUND AND glm_FOUND AND EPOXY_LIBRARY AND IMGUI_LIBRARY AND STB_LIBRARY))
    message(WARNING "The viewer and PNG output are left out, because GLFW, GLM, Epoxy, Dear ImGui or stb is missing.")
    set(YASPS_VIEWER OFF)
  endif()
endif()

# As in tools/build, the cards that are present compile much sooner than all.
if(NOT DEFINED YASPS_CARDS)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE cards RESULT_VARIABLE status ERROR_QUIET)
  if(status EQUAL 0)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${cards}")
    set(YASPS_CARDS "${cards}" CACHE STRING "")
  endif()
endif()
