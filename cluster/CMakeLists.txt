cutline_folder(cluster USES service PACKAGES rdkafka libcurl libxxhash)
