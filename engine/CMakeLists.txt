cutline_folder(engine USES base graph slices ingest state
  PACKAGES jansson zlib rdkafka libcurl libedit libutf8proc libmicrohttpd libxxhash yaml-0.1
  LIBRARIES csv m)
foreach(folder discover service cluster api cli)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ../${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  target_sources(cut_engine PRIVATE ${sources})
endforeach()
target_compile_definitions(cut_engine PRIVATE CUTLINE_VERSION="${PROJECT_VERSION}")

set(assets ${CMAKE_CURRENT_SOURCE_DIR}/../service/http/assets)
file(GLOB asset_files ${assets}/*)
set_source_files_properties(../service/http/routes.c PROPERTIES
  COMPILE_DEFINITIONS CUTLINE_ASSETS="${assets}"
  OBJECT_DEPENDS "${asset_files}")

add_executable(cutline ../cli/main.c)
target_link_libraries(cutline PRIVATE cut_engine)

# The version script exports cutline.h and nothing else, not even the static libraries' symbols.
add_library(libcutline SHARED ../api/cutline.h)
target_link_libraries(libcutline PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,cut_engine>")
target_link_options(libcutline PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/../api/cutline.map)
set_target_properties(libcutline PROPERTIES OUTPUT_NAME cutline LINKER_LANGUAGE CXX)
set_target_properties(cutline libcutline PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(SKBUILD)
  install(TARGETS libcutline LIBRARY DESTINATION cutline)
  return()
endif()

include(GNUInstallDirs)
set_target_properties(libcutline PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(../api/cutline.pc.in cutline.pc @ONLY)
install(TARGETS cutline libcutline)
install(FILES ../api/cutline.h TYPE INCLUDE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cutline.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
