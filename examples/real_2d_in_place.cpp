// A real 2D transform in place, from C++: rows are padded so that their spectra fit.
#include "common.h"

#include <complex>
#include <vector>

int main() {
    const size_t width = 120, height = 50, wave_x = 7, wave_y = 3;
    // A row's spectrum holds the frequencies 0 to width / 2. The rest are their conjugates.
    const size_t spectrum_width = width / 2 + 1, padded_width = 2 * spectrum_width;

    std::vector<float> image(padded_width * height);
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            image[y * padded_width + x] = cos(TWO_PI * (1.0 * wave_x * x / width + 1.0 * wave_y * y / height));
    const size_t bytes = image.size() * sizeof(float);
    Device device = open_device();
    cl_mem buffer = new_buffer(&device, bytes, image.data());

    // Each side counts strides in its own elements: floats going in, complex numbers coming out.
    size_t lengths[] = {width, height}, in_strides[] = {1, padded_width}, out_strides[] = {1, spectrum_width};
    clfftPlanHandle plan;
    CHECK(clfftSetup(nullptr));
    CHECK(clfftCreateDefaultPlan(&plan, device.context, CLFFT_2D, lengths));
    CHECK(clfftSetLayout(plan, CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED));
    CHECK(clfftSetPlanInStride(plan, CLFFT_2D, in_strides));
    CHECK(clfftSetPlanOutStride(plan, CLFFT_2D, out_strides));
    CHECK(clfftSetPlanScale(plan, CLFFT_FORWARD, 2.0f / (width * height)));
    CHECK(clfftBakePlan(plan, 1, &device.queue, nullptr, nullptr));
    CHECK(clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &device.queue, 0, nullptr, nullptr, &buffer, nullptr, nullptr));

    std::vector<std::complex<float>> spectrum(spectrum_width * height);
    read_buffer(&device, buffer, bytes, spectrum.data());

    CHECK(clfftDestroyPlan(&plan));
    CHECK(clfftTeardown());
    CHECK(clReleaseMemObject(buffer));
    close_device(&device);

    const std::complex<float> amplitude = spectrum[wave_y * spectrum_width + wave_x];
    printf("real_2d_in_place: the wave's amplitude is %.5f (expected 1)\n", amplitude.real());
    return std::abs(amplitude - 1.0f) < 1e-5f ? 0 : 1;
}
