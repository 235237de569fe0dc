# Finds what idgen::core links to, both for its own build and for find_package(idgen).
find_package(Threads QUIET)
find_package(OpenSSL 3 QUIET COMPONENTS Crypto)

# The static library comes first, so that nothing needs FarmHash at run time.
find_library(IDGEN_FARMHASH_LIBRARY NAMES libfarmhash.a farmhash)

if(NOT Threads_FOUND)
    set(idgen_NOT_FOUND_MESSAGE "idgen needs POSIX threads.")
elseif(NOT TARGET OpenSSL::Crypto)
    set(idgen_NOT_FOUND_MESSAGE "idgen needs OpenSSL 3: install libssl-dev, or set OPENSSL_ROOT_DIR.")
elseif(NOT IDGEN_FARMHASH_LIBRARY)
    set(idgen_NOT_FOUND_MESSAGE "idgen needs FarmHash: install libfarmhash-dev, or set IDGEN_FARMHASH_LIBRARY.")
elseif(NOT TARGET idgen::farmhash)
    add_library(idgen::farmhash UNKNOWN IMPORTED)
    set_target_properties(idgen::farmhash PROPERTIES IMPORTED_LOCATION ${IDGEN_FARMHASH_LIBRARY})
endif()
