curepl_case_test(gpu endurance gpu)
curepl_case_test(gpu choice gpu)

# Tests of the device interface. Each takes the device as its argument, so that the simulator is held
# to the same answers. With `assemble`, the rewritten kernels are only assembled, which needs no GPU.
find_library(CMOCKA_LIBRARY cmocka)
find_path(CMOCKA_INCLUDE_DIR cmocka.h)
if(NOT CMOCKA_LIBRARY OR NOT CMOCKA_INCLUDE_DIR)
  curepl_skipped_test(device "cmocka is not installed")
  return()
endif()

foreach(name memory faults events recovery)
  add_executable(test_gpu_${name} test_${name}.c rig.c)
  target_include_directories(test_gpu_${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
  target_include_directories(test_gpu_${name} PRIVATE ../unit)
  target_link_libraries(test_gpu_${name} curepl_modules curepl_assembler ${CMOCKA_LIBRARY})
  curepl_test(gpu/device/${name} test_gpu_${name} gpu)
endforeach()

curepl_test(sim/device/memory test_gpu_memory sim)
curepl_test(sim/device/faults test_gpu_faults sim)
curepl_test(unit/gpu_rewriting test_gpu_faults assemble)
curepl_test(unit/gpu_rewriting_sm_75 test_gpu_faults assemble:75)
curepl_test(unit/gpu_rewriting_sm_120 test_gpu_faults assemble:120)
curepl_test(gpu/device/memory_with_host_copies test_gpu_memory gpu)
curepl_test(gpu/device/recovery_with_host_copies test_gpu_recovery gpu)
set_tests_properties(gpu/device/memory_with_host_copies gpu/device/recovery_with_host_copies
                     PROPERTIES ENVIRONMENT CUREPL_GPU_HOST_COPIES=1)
curepl_test(gpu/device/faults_with_driver_jit test_gpu_faults gpu)
set_tests_properties(gpu/device/faults_with_driver_jit
                     PROPERTIES ENVIRONMENT CUREPL_GPU_DRIVER_JIT=1)
