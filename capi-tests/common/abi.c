/* What a compiled program has built into it. */
#include <clAmdFft.h>
#include <clAmdFft.version.h>
#include <string.h>

#include "job.h"

#define IN_ORDER(first, ...)                                                     \
    do {                                                                         \
        const int values[] = {__VA_ARGS__};                                      \
        for (size_t i = 0; i < COUNT(values); i++) EQUAL(values[i], (first) + (int)i); \
    } while (0)

TEST(enumerators_have_their_values) {
    IN_ORDER(1, CLFFT_1D, CLFFT_2D, CLFFT_3D, ENDDIMENSION);
    IN_ORDER(1, CLFFT_COMPLEX_INTERLEAVED, CLFFT_COMPLEX_PLANAR, CLFFT_HERMITIAN_INTERLEAVED,
             CLFFT_HERMITIAN_PLANAR, CLFFT_REAL, ENDLAYOUT);
    IN_ORDER(1, CLFFT_SINGLE, CLFFT_DOUBLE, CLFFT_SINGLE_FAST, CLFFT_DOUBLE_FAST, ENDPRECISION);
    IN_ORDER(-1, CLFFT_FORWARD, 0, CLFFT_BACKWARD, ENDDIRECTION);
    IN_ORDER(-1, CLFFT_MINUS, 0, CLFFT_PLUS);
    IN_ORDER(1, CLFFT_INPLACE, CLFFT_OUTOFPLACE, ENDPLACE);
    IN_ORDER(1, CLFFT_NOTRANSPOSE, CLFFT_TRANSPOSED, ENDTRANSPOSED);
    IN_ORDER(0, PRECALLBACK, POSTCALLBACK);
    IN_ORDER(4096, CLFFT_BUGCHECK, CLFFT_NOTIMPLEMENTED, CLFFT_TRANSPOSED_NOTIMPLEMENTED,
             CLFFT_FILE_NOT_FOUND, CLFFT_FILE_CREATE_FAILURE, CLFFT_VERSION_MISMATCH,
             CLFFT_INVALID_PLAN, CLFFT_DEVICE_NO_DOUBLE, CLFFT_DEVICE_MISMATCH, CLFFT_ENDSTATUS);
    EQUAL(CLFFT_DUMP_PROGRAMS, 1);
}

TEST(opencl_statuses_have_aliases) {
#define A(name) EQUAL(CLFFT_##name, CL_##name);
#define I(name) EQUAL(CLFFT_INVALID_##name, CL_INVALID_##name);
    A(SUCCESS) A(DEVICE_NOT_FOUND) A(DEVICE_NOT_AVAILABLE) A(COMPILER_NOT_AVAILABLE)
    A(MEM_OBJECT_ALLOCATION_FAILURE) A(OUT_OF_RESOURCES) A(OUT_OF_HOST_MEMORY)
    A(PROFILING_INFO_NOT_AVAILABLE) A(MEM_COPY_OVERLAP) A(IMAGE_FORMAT_MISMATCH)
    A(IMAGE_FORMAT_NOT_SUPPORTED) A(BUILD_PROGRAM_FAILURE) A(MAP_FAILURE)
    I(VALUE) I(DEVICE_TYPE) I(PLATFORM) I(DEVICE) I(CONTEXT) I(QUEUE_PROPERTIES) I(COMMAND_QUEUE)
    I(HOST_PTR) I(MEM_OBJECT) I(IMAGE_FORMAT_DESCRIPTOR) I(IMAGE_SIZE) I(SAMPLER) I(BINARY)
    I(BUILD_OPTIONS) I(PROGRAM) I(PROGRAM_EXECUTABLE) I(KERNEL_NAME) I(KERNEL_DEFINITION) I(KERNEL)
    I(ARG_INDEX) I(ARG_VALUE) I(ARG_SIZE) I(KERNEL_ARGS) I(WORK_DIMENSION) I(WORK_GROUP_SIZE)
    I(WORK_ITEM_SIZE) I(GLOBAL_OFFSET) I(EVENT_WAIT_LIST) I(EVENT) I(OPERATION) I(GL_OBJECT)
    I(BUFFER_SIZE) I(MIP_LEVEL) I(GLOBAL_WORK_SIZE)
}

TEST(types_have_their_sizes) {
    size_t enums[] = {sizeof(clfftStatus), sizeof(clfftDim), sizeof(clfftLayout),
                      sizeof(clfftPrecision), sizeof(clfftDirection), sizeof(clfftResultLocation),
                      sizeof(clfftResultTransposed), sizeof(clfftCallbackType)};
    for (size_t i = 0; i < COUNT(enums); i++) EQUAL(enums[i], 4);
    EQUAL(sizeof(clfftPlanHandle), sizeof(size_t));
    EQUAL(offsetof(clfftSetupData, minor), 4);
    EQUAL(offsetof(clfftSetupData, patch), 8);
    EQUAL(offsetof(clfftSetupData, debugFlags), 16);
    EQUAL(sizeof(clfftSetupData), 24);
}

TEST(header_library_and_setup_data_agree_on_the_version) {
    cl_uint major, minor, patch;
    clfftSetupData data;
    memset(&data, 0xff, sizeof data);
    OK(clfftGetVersion(&major, &minor, &patch));
    OK(clfftInitSetupData(&data));
    CHECK(major == clfftVersionMajor && minor == clfftVersionMinor && patch == clfftVersionPatch);
    CHECK(data.major == major && data.minor == minor && data.patch == patch);
    EQUAL(data.debugFlags, 0);
}

clfftStatus clfftLocalMemSize(clfftPlanHandle, cl_ulong *);

TEST(local_memory_size_is_the_devices_up_to_32_kib) {
    cl_ulong has, given;
    OK(clGetDeviceInfo(device(), CL_DEVICE_LOCAL_MEM_SIZE, sizeof has, &has, NULL));
    clfftPlanHandle plan = line_plan(16);
    for (int baked = 0; baked < 2; baked++) {
        OK(clfftLocalMemSize(plan, &given));
        EQUAL(given, has < 32768 ? has : 32768);
        OK(bake(plan));
    }
    EQUAL(clfftLocalMemSize(0, &given), CLFFT_INVALID_PLAN);
}

TEST(the_amd_names_work) {
    clAmdFftSetupData data;
    clAmdFftPlanHandle plan;
    CHECK(clAmdFftVersionMajor == 2 && clAmdFftVersionMinor == 0 && clAmdFftVersionPatch == 0);
    OK(clAmdFftInitSetupData(&data));
    OK(clAmdFftSetup(&data));
    OK(clAmdFftCreateDefaultPlan(&plan, context(), CLFFT_1D, SIZES(16)));
    OK(clAmdFftSetResultLocation(plan, CLFFT_OUTOFPLACE));
    OK(clAmdFftBakePlan(plan, 1, queue(), NULL, NULL));
    job *j = prepare(plan);
    OK(clAmdFftEnqueueTransform(plan, CLFFT_FORWARD, 1, queue(), 0, NULL, NULL, j->in.buffer,
                                j->out.buffer, NULL));
    VERIFY(j);
    OK(clAmdFftDestroyPlan(&plan));
    OK(clAmdFftTeardown());
}
