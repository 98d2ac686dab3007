add_executable(example_lookup lookup.c)
target_include_directories(example_lookup PRIVATE ../../api)
target_link_libraries(example_lookup libcutline)
