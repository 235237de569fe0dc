# Read after the extension's Makefile by the scripts. Parsing these headers is half the time of a build, so it is done once.
precompiled_headers = core/formats/formats.hpp pg/boundary/datum.hpp pg/boundary/errors.hpp

precompiled.hpp.gch:
	printf '#include "%s"\n' $(precompiled_headers) >precompiled.hpp
	$(CXX) $(CXXFLAGS) $(CPPFLAGS) -MF precompiled.d -x c++-header -c -o $@ precompiled.hpp

$(filter src/pg/%,$(OBJS)): precompiled.hpp.gch
$(filter src/pg/%,$(OBJS)): private override CPPFLAGS += -include precompiled.hpp -Winvalid-pch
-include precompiled.d
