# `./dev bench` builds and runs the benchmarks, not CTest.
add_library(vectorised MODULE EXCLUDE_FROM_ALL vectorised.c)
target_compile_options(vectorised PRIVATE -O3 -march=native -ffast-math)
target_link_libraries(vectorised m)
set_target_properties(vectorised PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(benchmarks)
add_dependencies(benchmarks curepl vectorised)
