find_path(IDGEN_CSV_INCLUDE_DIR csv.h REQUIRED DOC "Where libcsv's header is: install libcsv-dev")
find_library(IDGEN_CSV_LIBRARY csv REQUIRED DOC "libcsv: install libcsv-dev")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(idgen-cli ${sources})
set_target_properties(idgen-cli PROPERTIES OUTPUT_NAME idgen)
target_compile_options(idgen-cli PRIVATE ${IDGEN_WARNINGS})
target_include_directories(idgen-cli SYSTEM PRIVATE ${IDGEN_CSV_INCLUDE_DIR})
target_link_libraries(idgen-cli PRIVATE idgen::core ${IDGEN_CSV_LIBRARY})

if(IDGEN_INSTALL)
    install(TARGETS idgen-cli COMPONENT cli)
    install(FILES idgen.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT cli)
endif()
