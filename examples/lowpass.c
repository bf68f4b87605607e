/* Low-pass filters an image of any size: transform, damp the high frequencies, transform back.
 * Usage: lowpass [-o RESULT.png] [IMAGE] */
#define _POSIX_C_SOURCE 200809L
#define PROGRAM "lowpass"
#include "common.h"
#include "files.h"

#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <time.h>
#include <unistd.h>

#define BLUR_PIXELS 4.0 /* The filter is a Gaussian of this standard deviation. */

typedef struct {
    int width, height, channels;
    unsigned char *pixels;
} Image;

/* Rings that get finer towards the rim, where the filter will wipe them out. */
static Image rings(void) {
    Image image = {1024, 768, 1, allocate(1024 * 768)};
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++)
            image.pixels[y * image.width + x] = (unsigned char)(127.5 + 127.5 * cos(pow(hypot(x - 512, y - 384), 2) / 1500));
    return image;
}

static Image load(const char *path) {
    Image image;
    if (access(path, R_OK) != 0) fail("read", path, "no such file, or no permission");
    image.pixels = stbi_load(path, &image.width, &image.height, &image.channels, 0);
    if (!image.pixels) fail("read", path, "not a whole PNG, JPEG, BMP, GIF, TGA, PSD or binary PNM image");
    return image;
}

/* The channels are a batch: interleaved among the pixels, one after another in the spectrum. */
static clfftPlanHandle bake(Device *device, Image image, clfftDirection direction) {
    size_t lengths[] = {image.width, image.height};
    size_t pixel_strides[] = {image.channels, lengths[0] * image.channels};
    size_t spectrum_strides[] = {1, lengths[0] / 2 + 1}, plane = spectrum_strides[1] * lengths[1];
    int forward = direction == CLFFT_FORWARD;
    clfftLayout half = CLFFT_HERMITIAN_INTERLEAVED;
    clfftPlanHandle plan;
    CHECK(clfftCreateDefaultPlan(&plan, device->context, CLFFT_2D, lengths));
    CHECK(clfftSetLayout(plan, forward ? CLFFT_REAL : half, forward ? half : CLFFT_REAL));
    CHECK(clfftSetResultLocation(plan, CLFFT_OUTOFPLACE));
    CHECK(clfftSetPlanInStride(plan, CLFFT_2D, forward ? pixel_strides : spectrum_strides));
    CHECK(clfftSetPlanOutStride(plan, CLFFT_2D, forward ? spectrum_strides : pixel_strides));
    CHECK(clfftSetPlanBatchSize(plan, image.channels));
    CHECK(clfftSetPlanDistance(plan, forward ? 1 : plane, forward ? plane : 1));
    CHECK(clfftBakePlan(plan, 1, &device->queue, NULL, NULL));
    return plan;
}

/* Returns the milliseconds taken. A real plan's layouts decide its direction. */
static double transform(Device *device, clfftPlanHandle plan, cl_mem from, cl_mem to) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    CHECK(clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &device->queue, 0, NULL, NULL, &from, &to, NULL));
    CHECK(clFinish(device->queue));
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6;
}

static void damp_high_frequencies(Device *device, Image image, cl_mem spectrum, size_t bytes) {
    float *values = allocate(bytes), *value = values;
    read_buffer(device, spectrum, bytes, values);
    for (int row = 0; row < image.channels * image.height; row++)
        for (int x = 0, y = row % image.height; x <= image.width / 2; x++) {
            double frequency = hypot((double)x / image.width, fmin(y, image.height - y) / image.height);
            float gain = (float)exp(-0.5 * pow(TWO_PI * BLUR_PIXELS * frequency, 2));
            *value++ *= gain;
            *value++ *= gain;
        }
    CHECK(clEnqueueWriteBuffer(device->queue, spectrum, CL_TRUE, 0, bytes, values, 0, NULL, NULL));
    free(values);
}

static double relative_error(const float *values, const unsigned char *pixels, size_t count) {
    double error = 0, norm = 0;
    for (size_t i = 0; i < count; i++) {
        error += pow(values[i] - pixels[i], 2);
        norm += pow(pixels[i], 2);
    }
    return sqrt(error / fmax(norm, 1));
}

/* Filters the image in place, and returns the error of an unfiltered round trip. */
static double filter(Device *device, Image image) {
    size_t rows = (size_t)image.height * image.channels, count = rows * image.width;
    size_t bytes = count * sizeof(float), spectrum_bytes = rows * (image.width / 2 + 1) * sizeof(cl_float2);
    float *values = allocate(bytes);
    for (size_t i = 0; i < count; i++) values[i] = image.pixels[i];
    cl_mem input = new_buffer(device, bytes, values), output = new_buffer(device, bytes, NULL);
    cl_mem spectrum = new_buffer(device, spectrum_bytes, NULL);
    clfftPlanHandle forward = bake(device, image, CLFFT_FORWARD), backward = bake(device, image, CLFFT_BACKWARD);

    /* Drivers finish compiling at the first launch, so the second pair is the one to time. */
    transform(device, forward, input, spectrum);
    transform(device, backward, spectrum, output);
    read_buffer(device, output, bytes, values);
    double error = relative_error(values, image.pixels, count);

    double forward_ms = transform(device, forward, input, spectrum);
    damp_high_frequencies(device, image, spectrum, spectrum_bytes);
    double backward_ms = transform(device, backward, spectrum, output);
    printf("time:             %.2f ms forward, %.2f ms backward\n", forward_ms, backward_ms);
    read_buffer(device, output, bytes, values);
    for (size_t i = 0; i < count; i++) image.pixels[i] = (unsigned char)lround(fmin(fmax(values[i], 0), 255));

    CHECK(clfftDestroyPlan(&forward));
    CHECK(clfftDestroyPlan(&backward));
    CHECK(clReleaseMemObject(input));
    CHECK(clReleaseMemObject(output));
    CHECK(clReleaseMemObject(spectrum));
    free(values);
    return error;
}

int main(int argc, char **argv) {
    const char *result = "lowpass.png";
    int option;
    while ((option = getopt(argc, argv, "o:")) == 'o') result = optarg;
    if (option != -1 || argc > optind + 1) {
        fprintf(stderr, "usage: lowpass [-o RESULT.png] [IMAGE]\n");
        return 2;
    }
    const char *path = argv[optind];
    if (path && same_file(path, result)) fail("write", result, "that is the image to be filtered");
    Image image = path ? load(path) : rings();
    Device device = open_device();
    printf("device:           %s\n", device.name);
    printf("image:            %s, %d x %d x %d\n", path ? path : "generated rings", image.width, image.height, image.channels);
    fflush(stdout);

    CHECK(clfftSetup(NULL));
    double error = filter(&device, image);
    CHECK(clfftTeardown());
    close_device(&device);

    printf("round-trip error: %.1e (relative L2, single precision)\n", error);
    if (!(error < 1e-5)) fail("trust", "the result", "the round trip is far from the image");
    if (!stbi_write_png(result, image.width, image.height, image.channels, image.pixels, 0))
        fail("write", result, "no such folder, or no permission");
    printf("result:           %s\n", result);
    free(image.pixels);
    return 0;
}
