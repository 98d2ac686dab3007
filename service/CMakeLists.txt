cutline_folder(service USES engine PACKAGES rdkafka libmicrohttpd libxxhash LIBRARIES m)

set(assets ${CMAKE_CURRENT_SOURCE_DIR}/http/assets)
file(GLOB asset_files ${assets}/*)
set_source_files_properties(http/routes.c PROPERTIES
  COMPILE_DEFINITIONS CUTLINE_ASSETS="${assets}"
  OBJECT_DEPENDS "${asset_files}")
