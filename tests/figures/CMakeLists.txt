if(TARGET curepl)
  curepl_case_test(figures figures sim)
endif()
