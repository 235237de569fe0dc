find_package(benchmark REQUIRED)
find_library(UUID_LIBRARY uuid REQUIRED)

add_executable(library_bench library.cpp)
target_compile_options(library_bench PRIVATE ${IDGEN_WARNINGS})
target_link_libraries(library_bench PRIVATE idgen::core benchmark::benchmark_main ${UUID_LIBRARY})

if(IDGEN_BUILD_GATEWAY)
    add_executable(gateway_empty gateway_empty.cpp)
    target_link_libraries(gateway_empty PRIVATE idgen_gateway idgen_gateway_stubs)
endif()
