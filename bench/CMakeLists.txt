add_executable(bare_consumer bare_consumer.c)
target_link_libraries(bare_consumer rdkafka)

add_executable(session_timer session_timer.c)
target_include_directories(session_timer PRIVATE .. ../api)
target_link_libraries(session_timer libcutline cut_base)

foreach(load live_load payment_load)
  add_executable(${load} ${load}.c)
  target_link_libraries(${load} cut_base rdkafka)
endforeach()

foreach(client lookup_client score_client throughput_client)
  add_executable(${client} ${client}.c)
  target_link_libraries(${client} cut_base)
endforeach()

add_executable(plan_timer plan_timer.c)
target_include_directories(plan_timer PRIVATE ../api)
target_link_libraries(plan_timer libcutline cut_base)

add_executable(rocksdb_get peers/rocksdb_get.c)
target_include_directories(rocksdb_get PRIVATE ..)
target_link_libraries(rocksdb_get cut_base rocksdb)
