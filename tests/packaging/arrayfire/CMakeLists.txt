# Asks of a folder what ArrayFire's build does: a compiled target called clFFT in
# src/, which takes private options and can be linked into a shared library.
cmake_minimum_required(VERSION 3.16)
project(consumer C)

set(BUILD_SHARED_LIBS OFF)
add_subdirectory("${FETCHCONTENT_SOURCE_DIR_OCL_CLFFT}/src" clfft EXCLUDE_FROM_ALL)
get_target_property(headers clFFT INTERFACE_INCLUDE_DIRECTORIES)
set_property(TARGET clFFT PROPERTY INTERFACE_SYSTEM_INCLUDE_DIRECTORIES "${headers}")
target_compile_options(clFFT PRIVATE -w)

add_library(backend SHARED ../../../examples/complex_1d.c)
target_compile_definitions(backend PRIVATE main=run_backend)
target_link_libraries(backend PRIVATE clFFT OpenCL m)

add_executable(consumer main.c)
target_link_libraries(consumer backend)
