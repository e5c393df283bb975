curepl_module(gpu ptx device base EXCEPT worker)
file(RELATIVE_PATH libexec ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/curepl)
set_source_files_properties(process.c PROPERTIES COMPILE_DEFINITIONS CUREPL_LIBEXEC="${libexec}")

# The worker is a program of its own, so that cudart (closed) is never linked with Readline (GPL).
file(GLOB sources CONFIGURE_DEPENDS worker/*.c)
list(FILTER sources EXCLUDE REGEX "/assembler\\.c$")
add_executable(curepl-gpu ${sources})
target_include_directories(curepl-gpu SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
target_link_libraries(curepl-gpu curepl_assembler curepl_gpu ${CUDART_STATIC} rt)

# The tests assemble kernels too.
add_library(curepl_assembler STATIC worker/assembler.c)
target_link_libraries(curepl_assembler PUBLIC curepl_compile)
