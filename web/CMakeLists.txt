# Bundles the workbench, which service/http/pages.c embeds.
find_program(NPM npm)
if(NOT NPM)
  message(FATAL_ERROR "The workbench is built with Node.js 18 or later. On Debian: apt-get install nodejs npm")
endif()

set(bundle index.html workbench.js workbench.css licenses.txt)
list(TRANSFORM bundle PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT ${bundle}
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run bundle ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS ${sources} run bundle.js package-lock.json tsconfig.json
  COMMENT "Bundling the workbench" VERBATIM)
add_custom_target(web DEPENDS ${bundle})
set(CUTLINE_BUNDLE ${bundle} PARENT_SCOPE)

if(SKBUILD)
  set(documents cutline)
else()
  set(documents share/doc/cutline)
endif()
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/licenses.txt DESTINATION ${documents} RENAME workbench-licenses.txt)
