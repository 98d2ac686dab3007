cutline_folder(engine USES base graph slices ingest state PACKAGES zlib libutf8proc LIBRARIES csv m)
