cutline_folder(slices USES base PACKAGES libxxhash LIBRARIES m)
