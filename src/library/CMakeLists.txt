find_package(Threads REQUIRED)
find_package(OpenSSL 3 QUIET COMPONENTS Crypto)
if(NOT TARGET OpenSSL::Crypto)
    message(FATAL_ERROR "idgen needs OpenSSL 3: install libssl-dev, or set OPENSSL_ROOT_DIR.")
endif()
find_path(IDGEN_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED DOC "Where nlohmann/json.hpp is: install nlohmann-json3-dev")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ../core/*.cpp *.cpp)
add_library(idgen_core STATIC ${sources})
add_library(idgen::core ALIAS idgen_core)
set_target_properties(idgen_core PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME core)
target_compile_features(idgen_core PUBLIC cxx_std_20)
target_compile_options(idgen_core PRIVATE ${IDGEN_WARNINGS})
target_include_directories(idgen_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
# Reading these would take half of the time of each file.
if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(idgen_core PRIVATE
        <algorithm> <array> <atomic> <charconv> <chrono> <condition_variable> <functional> <map> <memory> <mutex>
        <optional> <span> <string> <vector>)
endif()
# libpq is not linked: a program loads it when it first asks for a lease.
find_path(IDGEN_LIBPQ_INCLUDE_DIR libpq-fe.h PATH_SUFFIXES postgresql pgsql REQUIRED
          DOC "Where libpq's header is: install libpq-dev")
target_include_directories(idgen_core SYSTEM PRIVATE ${IDGEN_LIBPQ_INCLUDE_DIR} ${IDGEN_JSON_INCLUDE_DIR})
target_link_libraries(idgen_core PRIVATE OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS})

if(IDGEN_INSTALL)
    include(CMakePackageConfigHelpers)
    write_basic_package_version_file(idgen-config-version.cmake COMPATIBILITY SameMajorVersion)

    # Its paths are relative to the file, so that an installed copy can be moved.
    file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE pkgconfig_dl)
    configure_file(idgen.pc.in idgen.pc @ONLY)

    set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
    set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/idgen)
    set(header_directory ${CMAKE_INSTALL_INCLUDEDIR}/idgen)
    install(TARGETS idgen_core EXPORT idgen-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(EXPORT idgen-targets NAMESPACE idgen:: DESTINATION ${package_directory})
    install(FILES idgen-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/idgen-config-version.cmake
            DESTINATION ${package_directory})
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/idgen.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
    install(FILES ../idgen/idgen.hpp DESTINATION ${header_directory})
    install(DIRECTORY ../core ../library DESTINATION ${header_directory} FILES_MATCHING PATTERN *.hpp)
endif()
