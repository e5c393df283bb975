if(CUREPL_SANITIZE)
  return()
endif()

set(environment CUREPL=$<TARGET_FILE:curepl> CPACK=${CMAKE_CPACK_COMMAND} CMAKE=${CMAKE_COMMAND}
                CUDA_ROOT=${CUDA_ROOT} CUDA_NVRTC=${CUDA_NVRTC} CUDA_HEADERS=${CUDA_INCLUDE_DIR})
foreach(name packages doctor)
  curepl_python_test(install/${name} -m unittest test_${name})
  set_tests_properties(install/${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
