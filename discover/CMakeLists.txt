cutline_folder(discover USES engine PACKAGES libutf8proc libxxhash yaml-0.1 LIBRARIES m)
