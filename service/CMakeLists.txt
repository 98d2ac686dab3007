cutline_folder(service USES engine PACKAGES rdkafka libmicrohttpd gnutls libxxhash LIBRARIES m)

set(assets ${CMAKE_CURRENT_SOURCE_DIR}/http/assets)
file(GLOB asset_files ${assets}/*)
# ccache cannot see the embedded files and would give old ones, but leaves -save-temps alone.
set_source_files_properties(http/pages.c PROPERTIES
  COMPILE_OPTIONS -save-temps=obj
  COMPILE_DEFINITIONS "CUTLINE_ASSETS=\"${assets}\";CUTLINE_BUNDLE=\"${PROJECT_BINARY_DIR}/web\""
  OBJECT_DEPENDS "${asset_files};${CUTLINE_BUNDLE}")
add_dependencies(cut_service web)
