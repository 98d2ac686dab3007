cmake_minimum_required(VERSION 3.24)
project(cutline VERSION 0.2.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(CUTLINE_TESTS "Build the tests, the benchmarks and the example" OFF)
set(CUTLINE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

add_compile_definitions(_GNU_SOURCE)
# No contraction: a fused multiply-add would make floats differ from one machine to the next.
add_compile_options(-Wall -Wextra -Werror -ffp-contract=off)
# Profiles and stack traces need only the lines. A Debug build has the variables too.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-g1>)
if(CUTLINE_SANITIZE)
  add_compile_options(-fsanitize=${CUTLINE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CUTLINE_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Makes the current folder the library cut_<folder>. Its headers are reached only through a link
# that it hands to the targets that depend on it, so an include against the grain fails the build.
function(cutline_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 the "" "" "USES;PACKAGES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(cut_${folder} STATIC ${sources})
  target_compile_definitions(cut_${folder} PRIVATE CUTLINE_VERSION="${PROJECT_VERSION}")

  set(headers ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${folder} SYMBOLIC)
  target_include_directories(cut_${folder} PUBLIC ${headers})

  list(TRANSFORM the_USES PREPEND cut_)
  target_link_libraries(cut_${folder} PUBLIC ${the_USES} PRIVATE ${the_LIBRARIES})
  if(the_PACKAGES)
    pkg_check_modules(${folder}_packages REQUIRED IMPORTED_TARGET GLOBAL ${the_PACKAGES})
    target_link_libraries(cut_${folder} PRIVATE PkgConfig::${folder}_packages)
  endif()
endfunction()

foreach(folder base slices graph ingest state engine discover web service cluster workbench api cli)
  add_subdirectory(${folder})
endforeach()

if(CUTLINE_SANITIZE)
  target_compile_definitions(cutline PRIVATE CUTLINE_SANITIZED)
endif()

if(CUTLINE_TESTS)
  enable_testing()
  foreach(tests unit faults fuzz races simulation)
    add_subdirectory(tests/${tests})
  endforeach()
  add_subdirectory(bench)
  add_subdirectory(examples/c)
endif()
