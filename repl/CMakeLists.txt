# Every module at once, for the tests.
add_library(curepl_modules INTERFACE)

# curepl_module(NAME USES... [EXCEPT FOLDER]) makes the library curepl_NAME from the folder's C files.
function(curepl_module name)
  cmake_parse_arguments(module "" EXCEPT "" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  if(module_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "/${name}/${module_EXCEPT}/")
  endif()
  add_library(curepl_${name} STATIC ${sources})
  target_include_directories(curepl_${name} PUBLIC ${PROJECT_SOURCE_DIR}/repl)
  list(TRANSFORM module_UNPARSED_ARGUMENTS PREPEND curepl_ OUTPUT_VARIABLE uses)
  target_link_libraries(curepl_${name} PUBLIC ${uses})
  target_link_libraries(curepl_modules INTERFACE curepl_${name})
endfunction()

# curepl_find(NAME HEADER DEBIAN_PACKAGE) makes the target system_NAME, for the library libNAME.
function(curepl_find name header package)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY ${name})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "curepl needs lib${name} and its headers (${package} on Debian). "
                        "`./dev run` installs them.")
  endif()
  add_library(system_${name} INTERFACE)
  target_include_directories(system_${name} SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
  target_link_libraries(system_${name} INTERFACE ${${name}_LIBRARY})
endfunction()

file(GLOB modules CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(module ${modules})
  get_filename_component(folder ${module} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

add_executable(curepl main.c)
target_link_libraries(curepl curepl_shell curepl_doctor)
add_dependencies(curepl curepl-gpu)
