cutline_folder(graph USES base
  PACKAGES yaml-0.1 jansson libxxhash libprotobuf-c libpcre2-8 libutf8proc
  LIBRARIES pg_query m)
