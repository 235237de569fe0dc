# Read after a release's Makefile. Parsing $(precompiled_headers) is half the time of its build, so it is done once.

precompiled.hpp.gch:
	printf '#include "%s"\n' $(precompiled_headers) >precompiled.hpp
	$(CXX) $(CXXFLAGS) $(CPPFLAGS) -MF precompiled.d -x c++-header -c -o $@ precompiled.hpp

$(filter src/pg/%,$(OBJS)): precompiled.hpp.gch
$(filter src/pg/%,$(OBJS)): private override CPPFLAGS += -include precompiled.hpp -Winvalid-pch
-include precompiled.d
