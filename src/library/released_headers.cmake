# Release 1.0 had these headers in core/ and core/library/. Each of those paths gets a header that forwards.
set(forwarders ${CMAKE_CURRENT_BINARY_DIR}/forwarders)

function(idgen_forward from to)
    file(RELATIVE_PATH relative /${from} /${to})
    foreach(name IN LISTS ARGN)
        file(CONFIGURE OUTPUT ${forwarders}/build/${from}/${name}.hpp
             CONTENT "#include \"${PROJECT_SOURCE_DIR}/src/${to}/${name}.hpp\"\n")
        file(CONFIGURE OUTPUT ${forwarders}/install/${from}/${name}.hpp
             CONTENT "#include \"${relative}/${name}.hpp\"\n")
    endforeach()
endfunction()

idgen_forward(core core/formats bit_text formats ksuid layout nanoid objectid smalltimeid snowcrystal timeid
              typeid ulid uuid uuid_v7 wide_format xid)
idgen_forward(core core/sequencing lanes lease lease_holder lease_registry mark sequencer tail)
idgen_forward(core core/inspect inspect pasted reader reading)
idgen_forward(core/library library errors generator node_lanes process random snowflake_generator
              tail_generator text)

target_include_directories(idgen_core INTERFACE $<BUILD_INTERFACE:${forwarders}/build>)
