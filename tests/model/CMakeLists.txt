curepl_case_test(model estimates sim)
curepl_case_test(model profile sim)
curepl_case_test(gpu/model profile gpu)
