# A project that fetches clFFT's sources. It names neither OpenCL nor the header folder.
cmake_minimum_required(VERSION 3.16)
project(consumer C)

include(FetchContent)
FetchContent_Declare(clfft SOURCE_DIR "${CHECKOUT}")
FetchContent_MakeAvailable(clfft)

add_executable(consumer ../../../examples/complex_1d.c)
target_link_libraries(consumer PRIVATE clFFT m)
