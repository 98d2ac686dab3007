cutline_folder(base LIBRARIES m)
