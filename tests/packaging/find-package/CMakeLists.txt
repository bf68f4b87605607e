# A project written for clFFT's CMake package. It names neither OpenCL nor the header folder.
cmake_minimum_required(VERSION 3.16)
project(consumer C)

foreach(unsuitable 1.0 2.99 3.0)
  find_package(clFFT ${unsuitable} QUIET CONFIG)
  if(clFFT_FOUND)
    message(FATAL_ERROR "A request for version ${unsuitable} was accepted")
  endif()
endforeach()
find_package(clFFT 2.12 REQUIRED CONFIG)
find_package(clFFT REQUIRED CONFIG)

if(NOT CLFFT_INCLUDE_DIRS STREQUAL "${CMAKE_PREFIX_PATH}/include")
  message(FATAL_ERROR "CLFFT_INCLUDE_DIRS is ${CLFFT_INCLUDE_DIRS}")
endif()

add_executable(consumer ../../../examples/complex_1d.c)
target_link_libraries(consumer ${CLFFT_LIBRARIES} m)
