foreach(name lessons exercises steering submissions glossary)
  curepl_case_test(course ${name} sim)
  curepl_case_test(gpu/course ${name} gpu)
endforeach()
