cutline_folder(service USES engine PACKAGES rdkafka libmicrohttpd libxxhash LIBRARIES m)

set(assets ${CMAKE_CURRENT_SOURCE_DIR}/http/assets)
file(GLOB asset_files ${assets}/*)
set_source_files_properties(http/pages.c PROPERTIES
  COMPILE_DEFINITIONS "CUTLINE_ASSETS=\"${assets}\";CUTLINE_BUNDLE=\"${PROJECT_BINARY_DIR}/web\""
  OBJECT_DEPENDS "${asset_files};${CUTLINE_BUNDLE}")
add_dependencies(cut_service web)
