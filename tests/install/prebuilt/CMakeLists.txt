# Stands in for the project under pip, so that the build in BUILT becomes a wheel with no compiling.
cmake_minimum_required(VERSION 3.18)
project(prebuilt NONE)
add_custom_target(curepl COMMAND ${CMAKE_COMMAND} --install ${BUILT} --component wheel --strip
                                 --prefix ${SKBUILD_DATA_DIR} VERBATIM)
