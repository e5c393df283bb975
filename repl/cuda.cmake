# Finds the parts of CUDA 12 or 13 that curepl uses, all in one installation. None of them is nvcc.
# One that can serve this machine's GPU comes first.
#
#   CUDA_ROOT          the installation
#   CUDA_INCLUDE_DIR   the headers: cuda.h, cuda_runtime.h, nvrtc.h
#   CUDART_STATIC      libcudart_static.a
#   CUDA_NVRTC         libnvrtc.so.N, which is opened at run time and not linked
#
# `cmake -P repl/cuda.cmake` only searches, and fails if there is none.
cmake_minimum_required(VERSION 3.18)
get_filename_component(checkout ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)

# Sets `out` to the first file that exists among `name` in each of the folders that follow.
function(cuda_first_file out name)
  set(${out} "" PARENT_SCOPE)
  foreach(folder ${ARGN})
    if(EXISTS ${folder}/${name})
      set(${out} ${folder}/${name} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# CUDA 12's wheels keep a folder each. Links make one installation of them.
function(cuda_merge_folders merged)
  file(REMOVE_RECURSE ${merged})
  file(MAKE_DIRECTORY ${merged})
  foreach(folder ${ARGN})
    file(GLOB entries RELATIVE ${folder} ${folder}/*)
    foreach(entry ${entries})
      file(CREATE_LINK ${folder}/${entry} ${merged}/${entry} SYMBOLIC)
    endforeach()
  endforeach()
endfunction()

# Sets the variables, or adds to `cuda_rejected` what the installation at `root` lacks.
function(cuda_try root)
  execute_process(COMMAND uname -m OUTPUT_VARIABLE machine OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REPLACE aarch64 sbsa target ${machine})
  file(GLOB wheels ${root}/cuda_*/include ${root}/curand/include ${root}/nvtx/include)
  file(GLOB wheel_libraries ${root}/cuda_*/lib)
  set(includes ${root}/include ${root}/targets/${target}-linux/include ${wheels})
  set(libraries ${root}/lib64 ${root}/lib ${root}/targets/${target}-linux/lib
                ${root}/lib/${machine}-linux-gnu ${wheel_libraries})

  cuda_first_file(header cuda.h ${includes})
  if(NOT header)
    return()
  endif()
  file(STRINGS ${header} version REGEX "^#define CUDA_VERSION [0-9]+")
  string(REGEX REPLACE "[^0-9]*([0-9]+)[0-9][0-9][0-9].*" "\\1" major "${version}")
  if(major LESS 12 OR major GREATER cuda_newest)
    set(cuda_rejected "${cuda_rejected}  ${root} is CUDA ${major}\n" PARENT_SCOPE)
    return()
  endif()
  foreach(name cuda_runtime.h crt/host_config.h nvrtc.h libcudart_static.a libnvrtc.so.${major})
    cuda_first_file(path ${name} ${includes} ${libraries})
    if(NOT path)
      set(cuda_rejected "${cuda_rejected}  ${root} lacks ${name}\n" PARENT_SCOPE)
      return()
    endif()
  endforeach()

  get_filename_component(include ${header} DIRECTORY)
  if(include IN_LIST wheels AND NOT CMAKE_SCRIPT_MODE_FILE)
    set(include ${CMAKE_BINARY_DIR}/cuda/include)
    cuda_merge_folders(${include} ${wheels})
    cuda_merge_folders(${CMAKE_BINARY_DIR}/cuda/lib ${wheel_libraries})
    set(libraries ${CMAKE_BINARY_DIR}/cuda/lib)
  endif()
  cuda_first_file(cudart libcudart_static.a ${libraries})
  cuda_first_file(nvrtc libnvrtc.so.${major} ${libraries})
  set(CUDA_INCLUDE_DIR ${include} PARENT_SCOPE)
  set(CUDART_STATIC ${cudart} PARENT_SCOPE)
  set(CUDA_NVRTC ${nvrtc} PARENT_SCOPE)
  set(CUDA_ROOT ${root} PARENT_SCOPE)
  # An installation that goes away or changes makes CMake look again.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
endfunction()

# Sets `cuda_newest` to the latest major release whose code this machine's driver and cards can run.
function(cuda_ask_machine)
  execute_process(COMMAND nvidia-smi OUTPUT_VARIABLE summary ERROR_QUIET TIMEOUT 20)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE cards ERROR_QUIET TIMEOUT 20)
  set(cuda_newest 13 PARENT_SCOPE)
  # CUDA 13 cannot compile for cards before Turing, though its first drivers still run them.
  if(summary MATCHES "CUDA Version *: 12\\." OR "\n${cards}" MATCHES "\n([56]\\.|7\\.[0-4])")
    set(cuda_newest 12 PARENT_SCOPE)
  endif()
endfunction()

macro(cuda_search)
  foreach(root ${ARGN})
    if(NOT CUDA_NVRTC)
      cuda_try(${root})
    endif()
  endforeach()
endmacro()

# Sets `packages` to the folders of NVIDIA's wheels.
macro(cuda_ask_python python)
  execute_process(COMMAND ${python} -c "import nvidia; print(*nvidia.__path__, sep=';', end='')"
                  OUTPUT_VARIABLE packages ERROR_QUIET)
endmacro()

# The last choice comes after the environment, which may have changed since.
macro(cuda_search_everywhere)
  set(cuda_rejected "")
  file(GLOB releases /usr/local/cuda-1[23]*)
  list(REVERSE releases)
  cuda_search($ENV{CUDA_HOME} $ENV{CUDA_PATH} ${CUREPL_LAST_CUDA} ${checkout}/.cuda/nvidia/cu13
              ${checkout}/.cuda/nvidia $ENV{CONDA_PREFIX} /usr/local/cuda ${releases} /opt/cuda /usr)
  if(NOT CUDA_NVRTC)
    cuda_ask_python(python3)
    foreach(package ${packages} $ENV{HOME}/.local/share/curepl/cuda/nvidia)
      cuda_search(${package}/cu13 ${package})
    endforeach()
  endif()
endmacro()

set(CUREPL_CUDA "" CACHE PATH "The CUDA installation to build with, whatever the machine's GPU")
set(cuda_newest 13)
cuda_search(${CUREPL_CUDA})
# A wheel is for any machine, so it takes the CUDA 12 that pyproject.toml asks for.
if(SKBUILD)
  cuda_ask_python(${Python_EXECUTABLE})
  cuda_search(${packages})
endif()
if(NOT CUDA_NVRTC)
  cuda_ask_machine()
  cuda_search_everywhere()
endif()
if(NOT CUDA_NVRTC AND cuda_newest EQUAL 12)
  message(STATUS "This machine's GPU needs CUDA 12, and none was found")
  set(cuda_newest 13)
  cuda_search_everywhere()
endif()
if(NOT CUDA_NVRTC)
  message(FATAL_ERROR
          "curepl needs NVRTC, the static cudart and the headers of CUDA 12 or 13, and found none "
          "in CUDA_HOME, .cuda/, the conda environment, the system's folders or Python's packages."
          "\n${cuda_rejected}"
          "Run `./dev run`, which fetches them into .cuda/, or name an installation with "
          "-DCUREPL_CUDA=FOLDER.")
endif()
set(CUREPL_LAST_CUDA ${CUDA_ROOT} CACHE INTERNAL "The CUDA installation that was found")
message(STATUS "Found CUDA: ${CUDA_ROOT}")
