cutline_folder(base LIBRARIES m Threads::Threads)
