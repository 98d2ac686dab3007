cutline_folder(api USES cluster discover)
