cutline_folder(state USES base graph slices PACKAGES rocksdb libxxhash LIBRARIES m)
