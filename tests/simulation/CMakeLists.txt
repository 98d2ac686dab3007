# The program, with a clock that a simulation sets. Only the project's own code sees that clock.
add_executable(simulated ${PROJECT_SOURCE_DIR}/cli/main.c clock.c)
target_link_libraries(simulated PRIVATE cut_cli)
target_link_options(simulated PRIVATE -Wl,--wrap=clock_gettime)
if(CUTLINE_SANITIZE)
  set_target_properties(simulated PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
