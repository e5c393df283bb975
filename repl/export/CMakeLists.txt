curepl_module(export base cxx lang compile ptx runtime eval formats)
