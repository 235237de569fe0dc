# What find_package(idgen) reads. It defines the target idgen::core.
include(${CMAKE_CURRENT_LIST_DIR}/idgen-dependencies.cmake)
if(TARGET idgen::farmhash)
    include(${CMAKE_CURRENT_LIST_DIR}/idgen-targets.cmake)
else()
    set(idgen_FOUND FALSE)
endif()
