# Run by wheel.cmake at install time. It copies the libraries that `program` links, those that are
# `opened` at run time, all that these need, and the fonts, since pip cannot install any of them.
get_filename_component(data ${data} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})

# A system has its own of these, and its other libraries are tied to them.
set(of_the_system "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so")
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} LIBRARIES ${opened}
     RESOLVED_DEPENDENCIES_VAR needed PRE_EXCLUDE_REGEXES ${of_the_system})

# A wheel cannot hold links, so each library gets the one name by which it is asked for.
set(copied "")
foreach(library ${opened} ${needed})
  get_filename_component(library ${library} REALPATH)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
  string(REGEX MATCH "SONAME +([^\n]+)" ignored "${headers}")
  configure_file(${library} ${data}/libexec/curepl/lib/${CMAKE_MATCH_1} COPYONLY)
  list(APPEND copied ${library})
endforeach()

foreach(name DejaVuSans DejaVuSans-Bold DejaVuSansMono DejaVuSansMono-Bold)
  file(GLOB_RECURSE fonts /usr/share/fonts/${name}.ttf /usr/local/share/fonts/${name}.ttf)
  if(fonts)
    list(GET fonts 0 font)
    configure_file(${font} ${data}/libexec/curepl/fonts/${name}.ttf COPYONLY)
    list(APPEND copied ${font})
  endif()
endforeach()

# Their licences, where Debian's tools can say which packages they came from.
list(TRANSFORM copied REPLACE "^.*/" "*/")
execute_process(COMMAND dpkg --search ${copied} OUTPUT_VARIABLE owners ERROR_QUIET)
string(REGEX MATCHALL "[^\n]+" packages "${owners}")
list(TRANSFORM packages REPLACE ":.*" "")
foreach(package ${packages})
  if(EXISTS /usr/share/doc/${package}/copyright)
    configure_file(/usr/share/doc/${package}/copyright
                   ${data}/share/doc/curepl/licences/${package} COPYONLY)
  endif()
endforeach()
foreach(name GPL-3 LGPL-2.1 Apache-2.0)
  if(EXISTS /usr/share/common-licenses/${name})
    configure_file(/usr/share/common-licenses/${name} ${data}/share/doc/curepl/licences COPYONLY)
  endif()
endforeach()
