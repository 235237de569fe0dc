add_executable(idgen-cli arguments.cpp generate.cpp inspect.cpp main.cpp)
set_target_properties(idgen-cli PROPERTIES OUTPUT_NAME idgen)
target_compile_options(idgen-cli PRIVATE ${IDGEN_WARNINGS})
target_link_libraries(idgen-cli PRIVATE idgen::core)

if(IDGEN_INSTALL)
    install(TARGETS idgen-cli COMPONENT cli)
    install(FILES idgen.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT cli)
endif()
