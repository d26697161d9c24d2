yasps_library(formats
  SOURCES export/json_reports.cpp export/library_reference.cpp export/obj_writer.cpp export/run_writer.cpp
          export/vtu_writer.cpp
          mesh/mesh_file.cpp mesh/obj_reader.cpp mesh/tetgen_reader.cpp mesh/text_lines.cpp
          scene/body_reader.cpp scene/definitions_reader.cpp scene/document.cpp scene/mesh_reader.cpp
          scene/link_reader.cpp scene/motion_reader.cpp scene/output_reader.cpp scene/primitive_reader.cpp
          scene/scene_reader.cpp scene/values.cpp
  USES simulation
  PRIVATE nlohmann_json::nlohmann_json yaml-cpp ${TINYOBJ_LIBRARY})
file(GLOB library CONFIGURE_DEPENDS RELATIVE "${yasps_SOURCE_DIR}" "${yasps_SOURCE_DIR}/assets/library/*.yaml")
yasps_embed(yasps_formats library_files ${library})
