# clFFT's own CMake project is in src/, so that is where the projects that vendor it look.
cmake_minimum_required(VERSION 3.16...3.31)
project(clFFT LANGUAGES C)

get_filename_component(checkout "${PROJECT_SOURCE_DIR}" DIRECTORY)
add_subdirectory("${checkout}" clfft-rs)
