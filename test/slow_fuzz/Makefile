# Builds the libFuzzer target in the current directory. prepare.sh exports ROOT.
VPATH = $(addprefix $(ROOT)/,test/slow_fuzz src/core src/core/formats src/core/inspect src/library src/cli/inspect)
INSPECT = $(notdir $(wildcard $(ROOT)/src/core/inspect/*.cpp))
OBJECTS = parsers.o layout.o time.o json.o errors.o lines.o rows.o table.o entries.o $(INSPECT:.cpp=.o)
FLAGS = -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

parsers: $(OBJECTS)
	clang++ $(FLAGS) -o $@ $^ -lcsv

%.o: %.cpp
	clang++ -std=c++20 -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -MMD -MP $(FLAGS) -I$(ROOT)/src -c -o $@ $<

-include $(OBJECTS:.o=.d)
