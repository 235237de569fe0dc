find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(Threads REQUIRED)

# The frameworks' headers are heavy, so they are compiled once.
file(CONFIGURE OUTPUT frameworks.cpp CONTENT "")
add_library(test_frameworks OBJECT ${CMAKE_CURRENT_BINARY_DIR}/frameworks.cpp)
target_link_libraries(test_frameworks PUBLIC idgen::core GTest::gtest_main rapidcheck Threads::Threads)
target_precompile_headers(test_frameworks PRIVATE <gtest/gtest.h>)

# Each file is a program and a target of the same name. Only those named *_threads_test.cpp may start threads.
add_custom_target(core_tests)
add_custom_target(core_threads_tests)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_frameworks)
    # Optimising makes a file twice as slow to compile, which only the long runs win back.
    if(IDGEN_SANITIZE AND name MATCHES "simulation|sequencer")
        target_compile_options(${name} PRIVATE -O1)
    else()
        target_precompile_headers(${name} REUSE_FROM test_frameworks)
    endif()
    add_test(NAME ${name} COMMAND ${name})
    add_dependencies(core_tests ${name})
    if(name MATCHES "_threads_test$")
        add_dependencies(core_threads_tests ${name})
    endif()
endforeach()

target_link_libraries(fingerprint_test PRIVATE farmhash)
