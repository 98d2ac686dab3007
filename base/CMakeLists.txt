cutline_folder(base PACKAGES absl_time jansson libutf8proc libxxhash LIBRARIES m Threads::Threads)

option(CUTLINE_BUNDLED "The library will be shipped with copies of those that it links" OFF)
set_source_files_properties(authorities.c PROPERTIES
  COMPILE_DEFINITIONS CUTLINE_BUNDLED=$<BOOL:${CUTLINE_BUNDLED}>)
