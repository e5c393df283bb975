foreach(name session notebook)
  curepl_case_test(python ${name} sim)
  curepl_case_test(gpu/python ${name} gpu)
endforeach()
