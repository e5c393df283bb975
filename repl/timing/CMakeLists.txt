curepl_module(timing base device compile ptx measure model runtime trace)
