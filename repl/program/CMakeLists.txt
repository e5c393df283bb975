curepl_module(program hostbuild runtime timing model measure compile ptx base)
target_sources(curepl_program PRIVATE ../cudart/channel.c ../cudart/codes.c)
target_include_directories(curepl_program SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
