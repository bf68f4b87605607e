/* Solves Poisson's equation in a box with one plan. The box is periodic along x, nothing flows
 * through its walls along y, and the solution is zero on its walls along z. */
#include "common.h"

#include <clFFT_ext.h>

/* The values are at the centres of the cells, so each wall is half a cell away. */
enum { NX = 48, NY = 40, NZ = 30, KEPT = NX / 2 + 1 };

static float source[NZ][NY][NX], solution[NZ][NY][NX], factors[NZ][NY][KEPT];

/* What a second difference multiplies a wave by, if that has so many periods in so many cells. */
static double eigenvalue(double periods, int cells) {
    return 2 * cos(TWO_PI * periods / cells) - 2;
}

static void solve(Device *device) {
    for (int z = 0; z < NZ; z++)
        for (int y = 0; y < NY; y++)
            for (int x = 0; x < KEPT; x++)
                factors[z][y][x] =
                    (float)(1 / (eigenvalue(x, NX) + eigenvalue(y / 2.0, NY) + eigenvalue((z + 1) / 2.0, NZ)));
    cl_mem spectrum = new_buffer(device, sizeof factors, factors), data = new_buffer(device, sizeof source, source);

    size_t lengths[] = {NX, NY, NZ};
    clfftExtTrig kinds[] = {CLFFT_EXT_FOURIER, CLFFT_EXT_DCT2, CLFFT_EXT_DST2};
    clfftPlanHandle plan;
    CHECK(clfftCreateDefaultPlan(&plan, device->context, CLFFT_3D, lengths));
    CHECK(clfftExtSetPlanConvolution(plan, CLFFT_EXT_CONVOLVE, CLFFT_REAL, spectrum));
    CHECK(clfftExtSetPlanSpectrumLayout(plan, CLFFT_REAL, 0, 0, NULL));
    CHECK(clfftExtSetPlanKinds(plan, 3, kinds, CLFFT_REAL, CLFFT_REAL));
    CHECK(clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &device->queue, 0, NULL, NULL, &data, NULL, NULL));
    read_buffer(device, data, sizeof solution, solution);

    CHECK(clfftDestroyPlan(&plan));
    CHECK(clReleaseMemObject(spectrum));
    CHECK(clReleaseMemObject(data));
}

/* The solution in a cell that may lie just outside the box. */
static double at(int x, int y, int z) {
    if (z < 0 || z == NZ) return -at(x, y, z < 0 ? 0 : NZ - 1);
    return solution[z][y < 0 ? 0 : y == NY ? NY - 1 : y][(x + NX) % NX];
}

/* How far the solution's Laplacian is from the source. */
static double residual(void) {
    double error = 0, norm = 0;
    for (int z = 0; z < NZ; z++)
        for (int y = 0; y < NY; y++)
            for (int x = 0; x < NX; x++) {
                double around = at(x - 1, y, z) + at(x + 1, y, z) + at(x, y - 1, z) + at(x, y + 1, z) +
                                at(x, y, z - 1) + at(x, y, z + 1);
                error += pow(around - 6 * at(x, y, z) - source[z][y][x], 2);
                norm += pow(source[z][y][x], 2);
            }
    return sqrt(error / norm);
}

int main(void) {
    for (int i = 0; i < NX * NY * NZ; i++)
        source[i / NX / NY][i / NX % NY][i % NX] = (float)rand() / (float)RAND_MAX - 0.5f;
    Device device = open_device();
    CHECK(clfftSetup(NULL));
    solve(&device);
    CHECK(clfftTeardown());

    double error = residual();
    printf("poisson: %d x %d x %d cells on %s, relative residual %.1e\n", NX, NY, NZ, device.name, error);
    close_device(&device);
    return error < 1e-4 ? 0 : 1;
}
