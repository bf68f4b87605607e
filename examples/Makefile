# Builds the examples against an installed library. If pkg-config does not find it:
#   export PKG_CONFIG_PATH=PREFIX/lib/pkgconfig

OUT ?= .
CFLAGS ?= -O2 -std=c99 -Wall -Wextra
CXXFLAGS ?= -O2 -std=c++11 -Wall -Wextra

ifeq ($(shell uname),Darwin)
OPENCL ?= -framework OpenCL
endif
OPENCL ?= -lOpenCL

# The run path makes the examples load this library even where another clFFT is installed.
CLFFT = $(shell pkg-config --cflags --libs clFFT) $(OPENCL) -lm \
	$(subst -L/,-Xlinker -rpath -Xlinker /,$(shell pkg-config --libs-only-L clFFT))

# Where stb is headers alone, it is compiled in.
STB ?= $(shell pkg-config --silence-errors --cflags --libs stb || \
	echo -DSTB_IMAGE_IMPLEMENTATION -DSTB_IMAGE_WRITE_IMPLEMENTATION)

# For another system, EXE is the suffix of its programs and RUNNER the command that starts one.
NAMES = complex_1d real_2d_in_place callbacks lowpass spectrogram filter_bank deconvolve poisson
PROGRAMS = $(NAMES:%=$(OUT)/%$(EXE))

.PHONY: all run
all: $(PROGRAMS)

run: all
	cd $(OUT) && $(foreach name,$(NAMES),$(RUNNER) ./$(name)$(EXE) &&) true

$(OUT)/lowpass$(EXE) $(OUT)/spectrogram$(EXE): files.h
$(OUT)/lowpass$(EXE) $(OUT)/spectrogram$(EXE): override LDLIBS += $(STB)

$(OUT)/%$(EXE): %.c common.h
	@mkdir -p $(OUT)
	$(CC) $(CFLAGS) $< -o $@ $(CLFFT) $(LDLIBS)

$(OUT)/%$(EXE): %.cpp common.h
	@mkdir -p $(OUT)
	$(CXX) $(CXXFLAGS) $< -o $@ $(CLFFT) $(LDLIBS)
