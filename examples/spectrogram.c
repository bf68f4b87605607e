/* Draws the spectrogram of a sound with one plan: 16-bit samples in, decibels out.
 * Usage: spectrogram [-o RESULT.png] [SOUND.wav] */
#define _POSIX_C_SOURCE 200809L
#define PROGRAM "spectrogram"
#include "common.h"
#include "files.h"

#include <clFFT_ext.h>
#include <stb/stb_image_write.h>
#include <string.h>
#include <unistd.h>

enum { N = 1024, BINS = N / 2 + 1, MOST_FRAMES = 4096, RANGE_DB = 100 };

/* The channels are interleaved, and the first is drawn. */
typedef struct {
    size_t length, channels;
    cl_short *samples;
} Sound;

/* A whistle that rises, over a steady tone. */
static Sound whistle(void) {
    Sound sound = {200000, 1, allocate(200000 * sizeof(cl_short))};
    for (size_t i = 0; i < sound.length; i++)
        sound.samples[i] = (cl_short)(12000 * sin(TWO_PI * 1e-6 * i * i) + 3000 * sin(TWO_PI * 0.1 * i));
    return sound;
}

static size_t little_endian(const unsigned char *bytes, int count) {
    return count == 0 ? 0 : bytes[0] + 256 * little_endian(bytes + 1, count - 1);
}

static Sound load(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) fail("read", path, "no such file, or no permission");
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    unsigned char head[12], format[40] = {0};
    rewind(file);
    if (size < 0 || fread(head, 12, 1, file) != 1 || memcmp(head, "RIFF", 4) || memcmp(head + 8, "WAVE", 4))
        fail("read", path, "not a WAV file");
    for (size_t at = 12; !fseek(file, (long)at, SEEK_SET) && fread(head, 8, 1, file) == 1;) {
        /* A recorder that was cut short leaves a length beyond the end of the file. */
        size_t bytes = (size_t)fmin(little_endian(head + 4, 4), size - at - 8);
        at += 8 + bytes + bytes % 2;
        if (!memcmp(head, "fmt ", 4) && !fread(format, bytes < 40 ? bytes : 40, 1, file)) break;
        if (memcmp(head, "data", 4)) continue;
        /* An extensible header gives the coding further on. 1 is PCM. */
        size_t coding = little_endian(format + (little_endian(format, 2) == 0xfffe ? 24 : 0), 2);
        size_t channels = little_endian(format + 2, 2);
        if (coding != 1 || channels == 0 || little_endian(format + 14, 2) != 16)
            fail("read", path, "its samples are not 16-bit PCM");
        Sound sound = {bytes / 2 / channels, channels, allocate(bytes + 1)};
        if (sound.length < N) fail("draw", path, "it is shorter than one frame of 1024 samples");
        if (fread(sound.samples, bytes, 1, file) != 1) break;
        fclose(file);
        return sound;
    }
    fail("read", path, "its samples are missing");
    return whistle();
}

/* Time runs to the right in `levels`. A negative stride puts high frequencies at the top. */
static void analyse(Device *device, Sound sound, float *window, size_t frames, size_t hop, float *levels) {
    size_t n = N, bytes = BINS * frames * sizeof(float);
    cl_mem samples = new_buffer(device, sound.length * sound.channels * sizeof(cl_short), sound.samples);
    cl_mem weights = new_buffer(device, N * sizeof(float), window), result = new_buffer(device, bytes, NULL);
    clfftExtSignedAxis frame = {N, (ptrdiff_t)sound.channels, -(ptrdiff_t)frames};
    clfftExtSignedAxis batch = {frames, (ptrdiff_t)(hop * sound.channels), 1};

    clfftPlanHandle plan;
    CHECK(clfftCreateDefaultPlan(&plan, device->context, CLFFT_1D, &n));
    CHECK(clfftSetResultLocation(plan, CLFFT_OUTOFPLACE));
    CHECK(clfftSetLayout(plan, CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED));
    CHECK(clfftExtSetPlanSignedGeometry(plan, 1, &frame, 1, &batch));
    CHECK(clfftExtSetPlanStorage(plan, CLFFT_EXT_INT16, CLFFT_EXT_NATIVE));
    CHECK(clfftExtSetPlanWeights(plan, CLFFT_EXT_INPUT, 0, weights, 0));
    CHECK(clfftExtSetPlanDetector(plan, CLFFT_EXT_DECIBELS));
    CHECK(clfftExtEnqueueTransform(plan, CLFFT_FORWARD, device->queue, 0, NULL, NULL, NULL, &samples, 0, &result,
                                   (BINS - 1) * frames, NULL));
    read_buffer(device, result, bytes, levels);

    CHECK(clfftDestroyPlan(&plan));
    CHECK(clReleaseMemObject(samples));
    CHECK(clReleaseMemObject(weights));
    CHECK(clReleaseMemObject(result));
}

/* The largest error among the middle frame's magnitudes, against direct sums. Full scale is 1. */
static double largest_error(Sound sound, const float *window, size_t frames, size_t hop, const float *levels) {
    double largest = 0;
    for (size_t k = 0; k < BINS; k++) {
        double re = 0, im = 0;
        for (size_t j = 0; j < N; j++) {
            double x = (double)window[j] * sound.samples[(frames / 2 * hop + j) * sound.channels];
            re += x * cos(TWO_PI * j * k / N);
            im -= x * sin(TWO_PI * j * k / N);
        }
        double error = fabs(pow(10, levels[(BINS - 1 - k) * frames + frames / 2] / 20) - hypot(re, im));
        if (isnan(error) || error > largest) largest = error;
    }
    return largest;
}

int main(int argc, char **argv) {
    const char *result = "spectrogram.png";
    int option;
    while ((option = getopt(argc, argv, "o:")) == 'o') result = optarg;
    if (option != -1 || argc > optind + 1) {
        fprintf(stderr, "usage: spectrogram [-o RESULT.png] [SOUND.wav]\n");
        return 2;
    }
    const char *path = argv[optind];
    if (path && same_file(path, result)) fail("write", result, "that is the sound to be drawn");
    Sound sound = path ? load(path) : whistle();

    /* Frames overlap by three quarters, unless the picture would be too wide. */
    size_t hop = (size_t)fmax(N / 4, (sound.length - N) / MOST_FRAMES + 1), frames = (sound.length - N) / hop + 1;
    float window[N], *levels = allocate(BINS * frames * sizeof(float));
    /* A Hann window, scaled so that a tone at full scale has 0 dB. */
    for (int j = 0; j < N; j++) window[j] = (float)((1 - cos(TWO_PI * j / N)) * 2 / N / 32768);

    Device device = open_device();
    CHECK(clfftSetup(NULL));
    analyse(&device, sound, window, frames, hop, levels);
    CHECK(clfftTeardown());
    double error = largest_error(sound, window, frames, hop, levels);
    if (!(error < 1e-5)) fail("trust", "the result", "it is far from the direct sums");

    unsigned char *pixels = allocate(BINS * frames);
    for (size_t i = 0; i < BINS * frames; i++)
        pixels[i] = (unsigned char)(255 * fmin(fmax(1 + levels[i] / RANGE_DB, 0), 1));
    if (!stbi_write_png(result, (int)frames, BINS, 1, pixels, 0))
        fail("write", result, "no such folder, or no permission");
    printf("spectrogram: %lu frames on %s, error %.1e of full scale, in %s\n", (unsigned long)frames, device.name,
           error, result);
    close_device(&device);
    free(pixels);
    free(levels);
    free(sound.samples);
    return 0;
}
