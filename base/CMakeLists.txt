cutline_folder(base PACKAGES icu-i18n icu-uc jansson libxxhash LIBRARIES m Threads::Threads)
