cutline_folder(cli USES api discover workbench PACKAGES rdkafka libedit)

add_executable(cutline main.c)
target_link_libraries(cutline PRIVATE cut_cli)

# The library has the command line too, as cutline_main.
# The version script exports cutline.h and nothing else, not even the static libraries' symbols.
add_library(libcutline SHARED $<TARGET_OBJECTS:cut_api> $<TARGET_OBJECTS:cut_cli>)
target_link_libraries(libcutline PRIVATE cut_cli)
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
