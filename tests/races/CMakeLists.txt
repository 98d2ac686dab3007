add_library(watched_calls OBJECT EXCLUDE_FROM_ALL c11_threads.c open_folder.c)
if(CUTLINE_SANITIZE STREQUAL "thread")
  target_sources(cutline PRIVATE $<TARGET_OBJECTS:watched_calls>)
endif()
