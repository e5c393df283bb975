curepl_module(model analysis base measure ptx trace)
