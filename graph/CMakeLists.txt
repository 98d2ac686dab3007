cutline_folder(graph USES base
  PACKAGES yaml-0.1 jansson libxxhash libprotobuf-c libpcre2-8 libutf8proc sqlite3
  LIBRARIES pg_query m)

# The table of facts/sql_files.h. A new rule is a new file, and nothing more.
file(GLOB_RECURSE sql_files CONFIGURE_DEPENDS *.sql)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sql_files})
set(entries "")
foreach(path ${sql_files})
  string(REGEX MATCH "([^/]+)/([^/]+)\\.sql$" unused ${path})
  string(APPEND entries "{\"${CMAKE_MATCH_1}\", \"${CMAKE_MATCH_2}\", ")
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
  string(APPEND entries "\"${bytes}\"},\n")
endforeach()
file(CONFIGURE OUTPUT sql_files.c CONTENT
  "#include \"graph/facts/sql_files.h\"\nconst cut_sql_file cut_sql_files[] = {\n${entries}{0}};\n")
target_sources(cut_graph PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/sql_files.c)
