# Builds the examples against an installed library. If pkg-config does not find it:
#   export PKG_CONFIG_PATH=PREFIX/lib/pkgconfig

OUT ?= .
CFLAGS ?= -O2 -std=c99 -Wall -Wextra
CXXFLAGS ?= -O2 -std=c++11 -Wall -Wextra

# The run path makes the examples load this library even where another clFFT is installed.
CLFFT = $(shell pkg-config --cflags --libs clFFT) -lOpenCL -lm \
	$(subst -L/,-Xlinker -rpath=/,$(shell pkg-config --libs-only-L clFFT))

PROGRAMS = $(addprefix $(OUT)/,complex_1d real_2d_in_place callbacks lowpass)

.PHONY: all run
all: $(PROGRAMS)

run: all
	cd $(OUT) && ./complex_1d && ./real_2d_in_place && ./callbacks && ./lowpass

$(OUT)/lowpass: LDLIBS += $(shell pkg-config --cflags --libs stb)

$(OUT)/%: %.c common.h
	@mkdir -p $(OUT)
	$(CC) $(CFLAGS) $< -o $@ $(CLFFT) $(LDLIBS)

$(OUT)/%: %.cpp common.h
	@mkdir -p $(OUT)
	$(CXX) $(CXXFLAGS) $< -o $@ $(CLFFT) $(LDLIBS)
