find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++ protobuf)
find_library(GRPC_REFLECTION grpc++_reflection HINTS ${GRPC_LIBRARY_DIRS} REQUIRED)
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)

file(READ openapi.yaml openapi_text)
configure_file(embedded.hpp.in ${generated}/embedded.hpp @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS openapi.yaml)

set(stubs idgen.pb.cc idgen.pb.h idgen.grpc.pb.cc idgen.grpc.pb.h health.pb.cc)
list(TRANSFORM stubs PREPEND ${generated}/)
add_custom_command(
    OUTPUT ${stubs}
    COMMAND ${PROTOC} --cpp_out=${generated} --grpc_out=${generated} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN}
            idgen.proto
    COMMAND ${PROTOC} --cpp_out=${generated} health.proto
    DEPENDS idgen.proto health.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    VERBATIM)
# Objects, since a linker would leave the health service out of an archive: nothing refers to it.
add_library(idgen_gateway_stubs OBJECT ${stubs})
# The service's two files read the headers of gRPC and protobuf once.
set_target_properties(idgen_gateway_stubs PROPERTIES UNITY_BUILD ON)
set_source_files_properties(${generated}/health.pb.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(idgen_gateway_stubs SYSTEM PUBLIC ${generated})
target_link_libraries(idgen_gateway_stubs PUBLIC ${GRPC_REFLECTION} PkgConfig::GRPC)

# All but main(), which the benchmark replaces.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(idgen_gateway STATIC ${sources})
target_compile_options(idgen_gateway PUBLIC ${IDGEN_WARNINGS})
# Beast, gRPC, CLI11 and the JSON library are each read by one file, so precompiling them would gain nothing.
if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(idgen_gateway PRIVATE <idgen/idgen.hpp> <map> <mutex> <thread>)
else()
    # GCC takes a source file that is included for a header.
    target_compile_options(idgen_gateway PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()
target_link_libraries(idgen_gateway PUBLIC
    idgen::core idgen_gateway_stubs Boost::headers CLI11::CLI11 nlohmann_json::nlohmann_json OpenSSL::SSL
    PkgConfig::LIBPQ PkgConfig::PROMETHEUS Threads::Threads)

add_executable(idgen-gateway main.cpp)
set_target_properties(idgen-gateway PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(idgen-gateway PRIVATE idgen_gateway idgen_gateway_stubs)

if(IDGEN_INSTALL)
    install(TARGETS idgen-gateway RUNTIME COMPONENT gateway)
    install(FILES idgen.proto openapi.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/idgen COMPONENT gateway)
    install(FILES idgen-gateway.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT gateway)
    install(FILES idgen-gateway.service DESTINATION lib/systemd/system COMPONENT gateway)
    install(FILES idgen-gateway.sysusers DESTINATION lib/sysusers.d RENAME idgen-gateway.conf COMPONENT gateway)
endif()
