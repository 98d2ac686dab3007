cutline_folder(workbench USES service discover PACKAGES libxxhash)
