find_package(ZLIB REQUIRED)
curepl_module(report base compile formats trace view)
target_link_libraries(curepl_report PRIVATE ZLIB::ZLIB)
