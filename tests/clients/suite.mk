# Compiles clFFT's test suite, unmodified. build-suite.sh runs this in the suite's folder.

FLAGS = -w -DCL_TARGET_OPENCL_VERSION=120 -Isource/src/include $(shell pkg-config --cflags clFFT)
VPATH = source/src/tests source/src/client

# The persistent-plan tests call functions that clFFT never exported.
SOURCES = $(filter-out %persistent_plans.cpp,$(notdir $(wildcard source/src/tests/*.cpp)))

# The suite spends its time in its buffer templates. The linker keeps the first copy of each, so
# optimising the first object speeds up every test, and the others still compile quickly.
FAST = accuracy_test_random.o buffer.o buffer_memory.o
$(FAST): FLAGS += -O2
OBJECTS = $(FAST) $(filter-out $(FAST),$(SOURCES:.cpp=.o)) openCL.misc.o c-compliance.o one-context.o

Test: $(OBJECTS)
	$(CXX) -s $^ -o $@ -Wl,--wrap=clCreateContext $(shell pkg-config --libs clFFT) \
		-lOpenCL -lgtest -lboost_program_options -lfftw3 -lfftw3f -lpthread -ldl

%.o: %.cpp
	@echo "compiling $(notdir $<)"
	@$(CXX) -std=c++14 $(FLAGS) -c $< -o $@

%.o: %.c
	@$(CC) $(FLAGS) -c $< -o $@
