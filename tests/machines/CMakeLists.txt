# The stand-in for NVIDIA's driver. It has a folder to itself, which only these tests search.
add_library(stand_in SHARED stand_in.c)
set_target_properties(stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/driver)
target_include_directories(stand_in SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})

foreach(name machines worker builds blackwell)
  curepl_case_test(machines ${name} sim)
  set_property(TEST machines/${name} APPEND PROPERTY ENVIRONMENT
               STAND_IN_FOLDER=$<TARGET_FILE_DIR:stand_in> CUDA_NVRTC=${CUDA_NVRTC}
               CMAKE=${CMAKE_COMMAND})
endforeach()
