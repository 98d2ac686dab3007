# Each <folder>/<name>_test.c is a cmocka program that sees only what that folder sees. The other C
# files beside it are helpers that all of the folder's tests share.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
file(GLOB tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */*_test.c)
foreach(test ${tests})
  get_filename_component(folder ${test} DIRECTORY)
  get_filename_component(name ${test} NAME_WE)
  file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER helpers EXCLUDE REGEX "_test\\.c$")
  add_executable(${folder}_${name} ${test} ${helpers})
  target_link_libraries(${folder}_${name} cut_${folder} PkgConfig::cmocka m)
  add_test(NAME ${folder}_${name} COMMAND ${folder}_${name})
endforeach()
