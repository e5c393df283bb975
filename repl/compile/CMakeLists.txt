curepl_module(compile base cxx ptx)
target_include_directories(curepl_compile SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
target_link_libraries(curepl_compile PRIVATE ${CMAKE_DL_LIBS})
# pip deletes the CUDA that it builds with.
set(lasting_cuda $<$<NOT:$<BOOL:${SKBUILD}>>:${CUDA_ROOT}>)
set_source_files_properties(toolkit.c PROPERTIES COMPILE_DEFINITIONS
                            "CUREPL_BUILD_CUDA=\"${lasting_cuda}\"")

file(GLOB_RECURSE embedded LIST_DIRECTORIES false CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/kernels/* ${PROJECT_SOURCE_DIR}/scripts/*
     ${PROJECT_SOURCE_DIR}/repl/report/*.html ${PROJECT_SOURCE_DIR}/repl/report/*.css
     ${PROJECT_SOURCE_DIR}/repl/report/*.js ${PROJECT_SOURCE_DIR}/repl/program/*.cu
     ${PROJECT_SOURCE_DIR}/repl/compile/*.cu ${PROJECT_SOURCE_DIR}/repl/compile/child_queue.h)
# Rewritten only when it changes, so that taking a file away also remakes the table.
file(CONFIGURE OUTPUT embedded.txt CONTENT "${embedded}" @ONLY)
add_custom_command(
  OUTPUT embedded.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${CMAKE_CURRENT_BINARY_DIR}/embedded.txt ${embedded}
  VERBATIM)
target_sources(curepl_compile PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded.c)
