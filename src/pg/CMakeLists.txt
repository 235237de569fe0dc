# The Makefile alone knows how to build and install the extension. This only runs it.
find_program(PG_CONFIG pg_config REQUIRED DOC "The pg_config of the server to build the extension for")
find_program(IDGEN_GNU_MAKE NAMES gmake make REQUIRED)

# make runs in a tree of links to the sources. Pointed at the sources themselves, it would take up objects that
# another build left among them, and it cannot read a path with a space in it.
set(tree ${CMAKE_CURRENT_BINARY_DIR}/tree)
set(patterns src/*.cpp src/*.hpp src/*.map sql/*)
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB_RECURSE sources RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${patterns})
file(GLOB control_files RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.control)
file(REMOVE_RECURSE ${tree})
foreach(source IN LISTS sources control_files ITEMS Makefile)
    get_filename_component(directory ${tree}/${source} DIRECTORY)
    file(MAKE_DIRECTORY ${directory})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${source} ${tree}/${source} SYMBOLIC)
endforeach()

if(CMAKE_GENERATOR MATCHES Makefiles)
    set(make "$(MAKE)")  # shares the outer make's jobs
else()
    cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
    set(make ${IDGEN_GNU_MAKE} -j ${cores})
endif()
add_custom_target(idgen_extension ALL
    COMMAND ${make} PG_CONFIG=${PG_CONFIG} $<$<BOOL:${IDGEN_WERROR}>:WERROR=1>
    WORKING_DIRECTORY ${tree}
    COMMAND_EXPAND_LISTS VERBATIM)

# The server decides where its extensions go, so DESTDIR applies and the install prefix does not.
if(IDGEN_INSTALL)
    install(CODE "
        execute_process(COMMAND [[${IDGEN_GNU_MAKE}]] install [[PG_CONFIG=${PG_CONFIG}]] \"DESTDIR=\$ENV{DESTDIR}\"
                        WORKING_DIRECTORY [[${tree}]] RESULT_VARIABLE failed)
        if(failed)
            message(FATAL_ERROR \"make could not install the extension\")
        endif()"
        COMPONENT extension)
endif()
