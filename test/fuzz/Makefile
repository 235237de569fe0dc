# Builds the libFuzzer target in the current directory. prepare.sh exports ROOT.
VPATH = $(ROOT)/test/fuzz $(ROOT)/src/core $(ROOT)/src/core/formats $(ROOT)/src/core/inspect
OBJECTS = parsers.o diagram.o inspect.o layout.o pasted.o reading.o time.o
FLAGS = -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

parsers: $(OBJECTS)
	clang++ $(FLAGS) -o $@ $^

%.o: %.cpp
	clang++ -std=c++20 -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -MMD -MP $(FLAGS) -I$(ROOT)/src -c -o $@ $<

-include $(OBJECTS:.o=.d)
