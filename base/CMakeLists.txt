cutline_folder(base PACKAGES icu-i18n icu-uc LIBRARIES m Threads::Threads)
