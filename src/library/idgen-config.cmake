# What find_package(idgen) reads. It defines the target idgen::core.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(OpenSSL 3 COMPONENTS Crypto)
include(${CMAKE_CURRENT_LIST_DIR}/idgen-targets.cmake)
