cutline_folder(ingest USES base graph slices
  PACKAGES rdkafka jansson libcurl simdjson protobuf libxxhash zlib snappy libzstd liblzma libarchive
  LIBRARIES bz2 csv m)
