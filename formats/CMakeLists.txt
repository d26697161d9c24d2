yasps_library(formats
  SOURCES export/appearance.cpp export/checkpoint.cpp export/earlier_runs.cpp export/frame_spool.cpp
          export/json_reports.cpp export/library_reference.cpp export/obj_writer.cpp export/output_folder.cpp
          export/pose.cpp export/frame_files.cpp export/run_writer.cpp export/usd_prim.cpp export/usd_text.cpp export/usd_writer.cpp
          export/vtu_writer.cpp
          mesh/file_mesh.cpp mesh/gmsh_reader.cpp mesh/medit_reader.cpp mesh/mesh_file.cpp mesh/mesh_input.cpp
          mesh/obj_reader.cpp mesh/ply_reader.cpp mesh/stl_reader.cpp mesh/tetgen_reader.cpp
          scene/body_reader.cpp scene/definitions_reader.cpp scene/document.cpp scene/fingerprint.cpp
          scene/key_defaults.cpp scene/link_reader.cpp scene/mesh_reader.cpp scene/motion_reader.cpp scene/output_reader.cpp
          scene/primitive_reader.cpp scene/scene_keys.cpp scene/scene_reader.cpp scene/scene_schema.cpp scene/values.cpp
          scene/parameter_reader.cpp scene/world_reader.cpp scene/unit_check.cpp scene/view_reader.cpp mesh/gmsh_dialects.cpp mesh/repeated_cells.cpp
          export/checkpoint_migration.cpp
          mesh/collada_reader.cpp xml/xml_tree.cpp scene/robot_reader.cpp
          robot/actuation.cpp robot/kinematics.cpp robot/link_bodies.cpp robot/link_pairs.cpp robot/mjcf_drives.cpp
          robot/mjcf_element.cpp robot/mjcf_geoms.cpp robot/mjcf_reader.cpp robot/robot.cpp robot/robot_files.cpp
          robot/shapes.cpp robot/urdf_reader.cpp
          animation/cache_files.cpp animation/mesh_animation.cpp mesh/gltf_document.cpp mesh/gltf_reader.cpp
          scene/animation_reader.cpp export/gltf_writer.cpp export/motion_spool.cpp export/pc2_writer.cpp
          export/loss_plot.cpp scene/fit_reader.cpp
          table/csv_numbers.cpp table/csv_rows.cpp table/csv_table.cpp
  USES simulation
  PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json yaml-cpp ${CSV_LIBRARY} ${TINYGLTF_LIBRARY} ${TINYOBJ_LIBRARY})
target_link_libraries(yasps_formats PRIVATE ${ASSIMP_LIBRARY} ${PUGIXML_LIBRARY} ${URDFDOM_LIBRARY} ${CONSOLE_BRIDGE_LIBRARY})
target_include_directories(yasps_formats SYSTEM PRIVATE ${URDFDOM_HEADERS} ${URDFDOM_MODEL_HEADERS})
file(GLOB library CONFIGURE_DEPENDS RELATIVE "${yasps_SOURCE_DIR}" "${yasps_SOURCE_DIR}/assets/library/*.yaml")
yasps_embed(yasps_formats library_files ${library})
