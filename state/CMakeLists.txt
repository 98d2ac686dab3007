cutline_folder(state USES base graph slices PACKAGES rocksdb libxxhash jansson LIBRARIES m)
