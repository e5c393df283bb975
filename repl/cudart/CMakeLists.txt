# The CUDA runtime that users' programs are linked to. It is no part of curepl's own executable.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cudart_objects OBJECT ${sources} ../base/mem.c ../base/table.c ../base/text.c
            ../device/texture_limits.c)
set_target_properties(cudart_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(cudart_objects PRIVATE ${PROJECT_SOURCE_DIR}/repl)
target_include_directories(cudart_objects SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
target_compile_options(cudart_objects PRIVATE -fno-sanitize=all -fno-lto -fno-semantic-interposition
                       $<$<BOOL:${CUREPL_FUZZ}>:-fno-sanitize=fuzzer-no-link>)

# One object, in which only the API is visible, so that no name of ours can clash with a program's.
set(exported cuda* __cuda* __wrap_* cublas* curand* curepl_* fread fwrite read write pread pwrite writev malloc calloc
             realloc free)
list(TRANSFORM exported PREPEND --keep-global-symbol=)
add_custom_command(
  OUTPUT cudart.o
  COMMAND ${CMAKE_LINKER} -r -o cudart.o $<TARGET_OBJECTS:cudart_objects>
  COMMAND ${CMAKE_OBJCOPY} --strip-debug --wildcard ${exported} cudart.o
  DEPENDS cudart_objects $<TARGET_OBJECTS:cudart_objects>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(curepl_cudart STATIC cudart.o)
set_target_properties(curepl_cudart PROPERTIES LINKER_LANGUAGE C)
