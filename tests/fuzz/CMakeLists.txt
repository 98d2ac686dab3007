# libFuzzer is a plain library, so this program builds with any compiler. Only clang's build gives
# it the coverage to steer by; in another, it has only whether an input was accepted.
file(GLOB runtimes /usr/lib/llvm-*/lib/clang/*/lib/linux)
find_library(fuzzer_library clang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR} PATHS ${runtimes} REQUIRED)
add_executable(fuzz main.c mutate.c avro.c graph.c pages.c protobuf.c times.c)
target_link_libraries(fuzz cut_ingest cut_state ${fuzzer_library})
if(NOT CUTLINE_SANITIZE MATCHES "address")
  set_target_properties(fuzz PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
