cutline_folder(engine USES base graph slices ingest state PACKAGES avro-c zlib libutf8proc LIBRARIES csv m)
