cutline_folder(engine USES base graph slices ingest state PACKAGES jansson zlib rdkafka libedit LIBRARIES m)
