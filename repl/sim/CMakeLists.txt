curepl_module(sim base device ptx)
target_link_libraries(curepl_sim PUBLIC Threads::Threads m)
# A register's lanes, like device memory, are read as whatever type the instruction names.
target_compile_options(curepl_sim PRIVATE -fno-strict-aliasing)
# Pairing up the words of an affine value costs more in stalls than it saves.
set_source_files_properties(engine/access.c engine/affine.c engine/frame.c engine/lanes.c
                            instructions/comparison.c instructions/transfer.c
                            PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

set(vectorize -fno-math-errno -fno-trapping-math)
# A sanitizer's checks keep loops from being vectorised, so there -O3 would only slow the build.
if(NOT CUREPL_SANITIZE)
  list(PREPEND vectorize -O3)
endif()
set_source_files_properties(simd/portable.c PROPERTIES COMPILE_OPTIONS "${vectorize}")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 ${vectorize} -mavx2 -mfma -mbmi -mbmi2)
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
  set_source_files_properties(simd/avx2.c PROPERTIES COMPILE_OPTIONS "${avx2}")
  set_source_files_properties(simd/avx512.c PROPERTIES COMPILE_OPTIONS "${avx512}")
endif()
