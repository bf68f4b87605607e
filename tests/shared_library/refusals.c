/* What docs/extensions.md says is refused: each with its status and a message that names the cause. */

#include "rig.h"

#define REFUSED(call, status, cause) CHECK((call) == (status) && strstr(last_error(), cause))

static clfftPlanHandle plan;
static const clfftExtTrig dct1[] = {CLFFT_EXT_DCT1, CLFFT_EXT_DCT1};

static void new_plan(size_t n)
{
    OK(clfftCreateDefaultPlan(&plan, context, CLFFT_1D, &n));
}

static clfftStatus bake(void)
{
    return clfftBakePlan(plan, 1, &queue, NULL, NULL);
}

static clfftStatus add_callback(clfftCallbackType type)
{
    return clfftSetPlanCallback(plan, "f", "", 0, type, NULL, 0);
}

static int has_layouts(clfftLayout expected)
{
    clfftLayout in, out;
    OK(clfftGetLayout(plan, &in, &out));
    return in == expected && out == expected;
}

static void storage(void)
{
    new_plan(8);
    OK(clfftExtSetPlanStorage(plan, CLFFT_EXT_HALF, CLFFT_EXT_NATIVE));
    REFUSED(clfftExtSetPlanStorage(plan, CLFFT_EXT_NATIVE, CLFFT_EXT_INT16), CLFFT_INVALID_PLAN, "only the input");
    REFUSED(add_callback(PRECALLBACK), CLFFT_INVALID_PLAN, "half or integer storage");
    OK(add_callback(POSTCALLBACK));
    REFUSED(clfftExtSetPlanStorage(plan, CLFFT_EXT_HALF, CLFFT_EXT_HALF), CLFFT_INVALID_PLAN, "callback");
}

static void cosines(void)
{
    const clfftExtTrig mixed[] = {CLFFT_EXT_DCT2, CLFFT_EXT_FOURIER};
    new_plan(8);
    REFUSED(clfftExtSetPlanTrig(plan, 2, mixed), CLFFT_INVALID_ARG_VALUE, "0 is not a cosine or sine");
    REFUSED(clfftExtSetPlanKinds(plan, 2, mixed, CLFFT_REAL, CLFFT_REAL), CLFFT_INVALID_PLAN, "a Fourier axis");
    CHECK(has_layouts(CLFFT_COMPLEX_INTERLEAVED));
    OK(clfftExtSetPlanTrig(plan, 2, dct1));
    REFUSED(clfftSetLayout(plan, CLFFT_REAL, CLFFT_HERMITIAN_PLANAR), CLFFT_INVALID_PLAN, "real on both");
    CHECK(has_layouts(CLFFT_REAL));
    REFUSED(bake(), CLFFT_INVALID_PLAN, "1 axes but 2");
    REFUSED(clfftExtSetPlanFourier(plan, CLFFT_REAL, CLFFT_REAL), CLFFT_NOTIMPLEMENTED, "Hermitian");
    OK(clfftExtSetPlanFourier(plan, CLFFT_COMPLEX_PLANAR, CLFFT_COMPLEX_PLANAR));
    CHECK(has_layouts(CLFFT_COMPLEX_PLANAR));

    new_plan(1);
    OK(clfftExtSetPlanTrig(plan, 1, dct1));
    REFUSED(bake(), CLFFT_INVALID_PLAN, "axis 0 needs a length of at least 2");
}

static clfftStatus convolve(clfftLayout layout, cl_mem spectrum)
{
    return clfftExtSetPlanConvolution(plan, CLFFT_EXT_CONVOLVE, layout, spectrum);
}

static void convolutions(void)
{
    cl_mem data = upload(NULL, 64);
    new_plan(8);
    REFUSED(convolve(CLFFT_REAL, NULL), CLFFT_INVALID_MEM_OBJECT, "spectrum");
    REFUSED(convolve(CLFFT_HERMITIAN_INTERLEAVED, data), CLFFT_INVALID_PLAN, "convolution");
    CHECK(has_layouts(CLFFT_COMPLEX_INTERLEAVED));
    OK(convolve(CLFFT_REAL, upload(NULL, 39)));
    REFUSED(run(plan, CLFFT_FORWARD, data, NULL), CLFFT_INVALID_BUFFER_SIZE, "39 bytes, and needs 40");
    OK(convolve(CLFFT_REAL, data));
    REFUSED(run(plan, CLFFT_FORWARD, data, NULL), CLFFT_INVALID_MEM_OBJECT, "overwrite");
    OK(clfftSetPlanTransposeResult(plan, CLFFT_TRANSPOSED));
    REFUSED(bake(), CLFFT_TRANSPOSED_NOTIMPLEMENTED, "complex transform");
}

static clfftStatus run_at(cl_mem data, size_t in, size_t out)
{
    return clfftExtEnqueueTransform(plan, CLFFT_FORWARD, queue, 0, NULL, NULL, NULL, &data, in, NULL, out, NULL);
}

static void geometry(void)
{
    cl_mem data = upload(NULL, 16 * 8);
    size_t nine = 9;
    clfftExtAxis axis = {8, 1, 1}, stacked = {2, 0, 0};
    new_plan(8);
    REFUSED(run_at(data, 3, 0), CLFFT_INVALID_ARG_VALUE, "same place");
    REFUSED(run_at(data, 9, 9), CLFFT_INVALID_BUFFER_SIZE, "128 bytes, and the plan addresses 136");
    REFUSED(run_at(data, (size_t)-1, (size_t)-1), CLFFT_INVALID_BUFFER_SIZE, "input");
    REFUSED(clfftExtSetPlanGeometry(plan, 9, &axis, 0, NULL), CLFFT_NOTIMPLEMENTED, "1 to 8");
    OK(clfftExtSetPlanGeometry(plan, 1, &axis, 1, &stacked));
    REFUSED(run_at(data, 0, 0), CLFFT_INVALID_PLAN, "several results");
    OK(clfftExtSetPlanPadding(plan, 1, NULL, &nine));
    REFUSED(bake(), CLFFT_INVALID_PLAN, "9 entries along axis 0");

    new_plan(8);
    OK(add_callback(PRECALLBACK));
    REFUSED(run_at(data, 0xfffffff9, 0xfffffff9), CLFFT_NOTIMPLEMENTED, "2^32");
}

static void axes_by_name(void)
{
    clfftExtAxis axes[] = {{8, 1, 1}, {2, 8, 8}}, empty[] = {{2, 16, 16}, {0, 32, 32}};
    clfftExtAxis uneven[] = {{1, 5, 6}, {2, 16, 32}};
    size_t held[] = {4, 0};
    new_plan(8);
#define GEOMETRY(axes, batches) clfftExtSetPlanGeometry(plan, 2, axes, 2, batches)
    REFUSED(GEOMETRY(empty, axes), CLFFT_INVALID_ARG_VALUE, "the length of axis 1 is 0");
    REFUSED(GEOMETRY(axes, empty), CLFFT_INVALID_ARG_VALUE, "the length of batch axis 1 is 0");
    REFUSED(clfftExtSetPlanGeometry(plan, 1, axes, 9, axes), CLFFT_NOTIMPLEMENTED, "of batch axes is 9");
    REFUSED(clfftExtSetPlanPadding(plan, 2, held, NULL), CLFFT_INVALID_ARG_VALUE, "input length of axis 1");
    REFUSED(clfftExtSetPlanPadding(plan, 2, NULL, held), CLFFT_INVALID_ARG_VALUE, "output length of axis 1");
    OK(GEOMETRY(uneven, axes));
    REFUSED(bake(), CLFFT_INVALID_PLAN, "strides of axis 1 must");
    OK(GEOMETRY(axes, uneven));
    REFUSED(bake(), CLFFT_INVALID_PLAN, "strides of batch axis 1 must");
}

static void settings_of_jobs(void)
{
#define WEIGH(side, axis, buffer, offset) clfftExtSetPlanWeights(plan, (clfftExtSide)(side), axis, buffer, offset)
#define ORIGIN(axis, origin, order) clfftExtSetPlanOrigin(plan, CLFFT_EXT_INPUT, axis, origin, (clfftExtOrder)(order))
    cl_mem data = upload(NULL, 16 * 8), weights = upload(NULL, 8 * 4);
    clfftExtSignedAxis reversed = {8, -1, -1}, opposed = {8, -1, 1}, two = {2, 8, 8};
    size_t scratch, strides[] = {8, 8};
    new_plan(8);
    OK(WEIGH(CLFFT_EXT_INPUT, 0, weights, 0));
    OK(bake());
    REFUSED(WEIGH(3, 0, weights, 0), CLFFT_INVALID_ARG_VALUE, "3 is not a clfftExtSide");
    REFUSED(WEIGH(CLFFT_EXT_INPUT, 16, weights, 0), CLFFT_INVALID_ARG_VALUE, "16 is not the number of an axis");
    REFUSED(ORIGIN(CLFFT_EXT_BATCH_AXIS, 1, CLFFT_EXT_SHIFTED), CLFFT_INVALID_ARG_VALUE, "batch axis has no origin");
    REFUSED(ORIGIN(0, 1, 0), CLFFT_INVALID_ARG_VALUE, "clfftExtOrder");
    REFUSED(clfftExtSetPlanDetector(plan, (clfftExtDetector)5), CLFFT_INVALID_ARG_VALUE, "clfftExtDetector");
    REFUSED(clfftExtSetPlanSpectrumLayout(plan, CLFFT_COMPLEX_PLANAR, 0, 0, NULL), CLFFT_INVALID_ARG_VALUE, "planar");
    OK(WEIGH(CLFFT_EXT_INPUT, 0, weights, 1));
    OK(clfftGetTmpBufSize(plan, &scratch)); /* None of those has unbaked it. */
    REFUSED(run_at(data, 0, 0), CLFFT_INVALID_BUFFER_SIZE, "input weights of axis 0 has 32 bytes, and needs 36");
    OK(WEIGH(CLFFT_EXT_INPUT, 0, data, 0));
    REFUSED(run_at(data, 0, 0), CLFFT_INVALID_MEM_OBJECT, "overwrite the input weights");
    OK(WEIGH(CLFFT_EXT_INPUT, 0, NULL, 0));
    OK(WEIGH(CLFFT_EXT_OUTPUT, CLFFT_EXT_BATCH_AXIS + 1, weights, 0));
    REFUSED(bake(), CLFFT_INVALID_PLAN, "weights along batch axis 1, which the plan lacks");

    new_plan(8);
    OK(ORIGIN(1, 3, CLFFT_EXT_NATURAL));
    REFUSED(bake(), CLFFT_INVALID_PLAN, "an origin along axis 1");
    OK(ORIGIN(1, 0, CLFFT_EXT_NATURAL));
    OK(clfftExtSetPlanSignedGeometry(plan, 1, &opposed, 0, NULL));
    REFUSED(bake(), CLFFT_INVALID_PLAN, "strides of axis 0 must be equal");
    OK(clfftExtSetPlanSignedGeometry(plan, 1, &reversed, 1, &two));
    REFUSED(run_at(data, 6, 6), CLFFT_INVALID_BUFFER_SIZE, "reach 7 elements below");
    OK(convolve(CLFFT_COMPLEX_INTERLEAVED, weights));
    OK(clfftExtSetPlanSpectrumLayout(plan, CLFFT_REAL, 0, 2, strides));
    REFUSED(bake(), CLFFT_INVALID_PLAN, "1 batch axes but 2 strides");
    OK(clfftExtSetPlanSpectrumLayout(plan, CLFFT_REAL, 3, 1, strides));
    REFUSED(run_at(data, 7, 7), CLFFT_INVALID_BUFFER_SIZE, "spectrum has 32 bytes, and needs 76");
}

static cl_mem new_image(void)
{
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 64, .image_height = 64};
    cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
    CHECK(image);
    return image;
}

static clfftStatus run_on(cl_mem *inputs, cl_mem *outputs, cl_mem scratch)
{
    return clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue, 0, NULL, NULL, inputs, outputs, scratch);
}

static void images(void)
{
#define NO_IMAGE(call, role) REFUSED(call, CLFFT_INVALID_MEM_OBJECT, "the " role " is an image")
    cl_mem image = new_image(), data = upload(NULL, 1024);
    cl_mem planes[] = {upload(NULL, 64), upload(NULL, 64)}, mixed[] = {data, image};
    new_plan(8);
    NO_IMAGE(run_on(&image, NULL, NULL), "input");
    NO_IMAGE(convolve(CLFFT_REAL, image), "spectrum");
    NO_IMAGE(clfftSetPlanCallback(plan, "f", "", 0, PRECALLBACK, &image, 1), "user data");
    OK(clfftSetResultLocation(plan, CLFFT_OUTOFPLACE));
    NO_IMAGE(run_on(&data, &image, NULL), "output");
    OK(clfftSetLayout(plan, CLFFT_COMPLEX_PLANAR, CLFFT_COMPLEX_PLANAR));
    NO_IMAGE(run_on(mixed, planes, NULL), "input");
    NO_IMAGE(run_on(planes, mixed, NULL), "output");
    OK(add_callback(PRECALLBACK));
    NO_IMAGE(run_on(mixed, planes, NULL), "input");

    /* These rows move, and so need scratch. */
    new_plan(4);
    OK(clfftSetLayout(plan, CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED));
    OK(clfftSetPlanBatchSize(plan, 4));
    NO_IMAGE(run_on(&data, NULL, image), "scratch");
}

static void scratch_limit(void)
{
    /* The input and output rows do not line up, so all the data must pass through scratch. */
    new_plan(64);
    OK(clfftSetLayout(plan, CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED));
    OK(clfftSetPlanBatchSize(plan, 1000));
    OK(clfftExtSetPlanScratchLimit(plan, 4096));
    REFUSED(bake(), CLFFT_MEM_OBJECT_ALLOCATION_FAILURE, "may have only 4096");
}

static void texts(void)
{
    char cut[] = "xxxxxxx";
    size_t size;
    REFUSED(clfftExtGetPlanDescription(plan, 0, NULL, &size), CLFFT_INVALID_OPERATION, "not baked");
    OK(clfftExtGetLastError(6, cut, &size));
    CHECK(memcmp(cut, "clfft\0x", 7) == 0 && size == strlen(last_error()) + 1);
    CHECK(strcmp(clfftExtGetStatusName(CLFFT_INVALID_EVENT), "CLFFT_INVALID_EVENT") == 0);
    CHECK(strcmp(clfftExtGetStatusName((clfftStatus)7), "CLFFT_UNKNOWN_STATUS") == 0);
}

int main(void)
{
    start();
    CHECK(*last_error() == 0);
    storage();
    cosines();
    convolutions();
    geometry();
    axes_by_name();
    settings_of_jobs();
    images();
    scratch_limit();
    texts();
    return clfftTeardown();
}
