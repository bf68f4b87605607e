# Drives cargo. On its own it builds and installs everything; inside another project it also gives
# the target clFFT. docs/install.md explains both.
cmake_minimum_required(VERSION 3.16...3.31)
project(clFFT LANGUAGES C)
if(PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  message(FATAL_ERROR "That would overwrite the Makefile. Delete CMakeCache.txt, and use: cmake -B build")
endif()

set(vendored ON)
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR OR CMAKE_SOURCE_DIR STREQUAL "${PROJECT_SOURCE_DIR}/src")
  set(vendored OFF)
  set(tool_by_default ON)
endif()
option(CLFFT_TOOL "Build and install the clfft tool" ${tool_by_default})
set(CLFFT_RUST_TARGET "$ENV{CARGO_BUILD_TARGET}" CACHE STRING "Rust's name of the system to build for")
set(CLFFT_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")

find_program(CLFFT_CARGO cargo PATHS "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin")
if(NOT CLFFT_CARGO)
  message(FATAL_ERROR "Rust's cargo was not found. Install Rust from https://rustup.rs.")
endif()
# CMake's own module, since a project's FindOpenCL.cmake may set other variables.
set(CMAKE_MODULE_PATH "")
find_package(OpenCL REQUIRED)

set(arguments build --release --locked --target-dir "${CLFFT_CARGO_TARGET_DIR}")
set(environment "")
if(NOT CLFFT_TOOL)
  list(APPEND arguments --no-default-features)
endif()

execute_process(COMMAND "${CLFFT_CARGO}" -vV OUTPUT_VARIABLE about_cargo)
string(REGEX REPLACE ".*host: ([^\r\n]+).*" "\\1" host "${about_cargo}")
set(triple "${CLFFT_RUST_TARGET}")
if(NOT triple AND CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "Name Rust's target too, as in -DCLFFT_RUST_TARGET=aarch64-unknown-linux-gnu.")
elseif(NOT triple AND MINGW AND host MATCHES "msvc$")
  string(REPLACE msvc gnu triple "${host}")
endif()
set(built "${CLFFT_CARGO_TARGET_DIR}/release")
if(triple)
  list(APPEND arguments --target ${triple})
  set(built "${CLFFT_CARGO_TARGET_DIR}/${triple}/release")
else()
  set(triple ${host})
endif()
if(CMAKE_CROSSCOMPILING AND NOT MSVC)
  string(MAKE_C_IDENTIFIER "CARGO_TARGET_${triple}_LINKER" linker)
  string(TOUPPER ${linker} linker)
  list(APPEND environment "${linker}=${CMAKE_C_COMPILER}")
endif()

get_filename_component(opencl_dir "${OpenCL_LIBRARY}" DIRECTORY)
if(NOT APPLE AND NOT opencl_dir IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
  list(APPEND environment "CLFFT_OPENCL_DIR=${opencl_dir}")
endif()

if(APPLE)
  set(system macos)
  list(APPEND arguments --features install-name)
elseif(NOT WIN32)
  set(system linux)
elseif(triple MATCHES "msvc$")
  set(system msvc)
else()
  set(system mingw)
endif()

# Cargo knows what is out of date, so it is always asked.
set(commands COMMAND "${CMAKE_COMMAND}" -E env ${environment} "${CLFFT_CARGO}" ${arguments})

if(vendored)
  # The project links a tree that is installed in the build folder, where each file has its right name.
  set(prefix "${PROJECT_BINARY_DIR}/staged")
  set(libdir "${prefix}/lib")
  include(packaging/layout.cmake)
  list(APPEND commands
    COMMAND "${CMAKE_COMMAND}" -E env --unset=DESTDIR "${CMAKE_COMMAND}" -Dsystem=${system}
      "-Dbuilt=${built}" "-Dprefix=${prefix}" -Dlibdir=lib -Dwith_tool=${CLFFT_TOOL}
      -P packaging/install.cmake
    BYPRODUCTS "${loaded}" "${linked}" "${static}")

  # Compiled, because ArrayFire sets private options on it.
  add_library(clFFT STATIC packaging/anchor.c)
  set_target_properties(clFFT PROPERTIES POSITION_INDEPENDENT_CODE ON OUTPUT_NAME clFFT-anchor)
  target_include_directories(clFFT PUBLIC "${PROJECT_SOURCE_DIR}/include" ${OpenCL_INCLUDE_DIRS})
  add_dependencies(clFFT clfft-cargo)
  if(BUILD_SHARED_LIBS)
    add_library(clfft-shared SHARED IMPORTED GLOBAL)
    set_target_properties(clfft-shared PROPERTIES
      IMPORTED_LOCATION "${loaded}" IMPORTED_IMPLIB "${linked}" IMPORTED_SONAME "${soname}")
    target_link_libraries(clFFT PUBLIC clfft-shared)
  else()
    list(FILTER static_needs EXCLUDE REGEX OpenCL)
    list(TRANSFORM static_needs REPLACE "^-l" "")
    target_link_libraries(clFFT PUBLIC "${static}" ${static_needs})
    target_compile_definitions(clFFT PUBLIC CLFFT_STATIC)
    # For the reason that build.rs gives, a library that holds ours must stay loaded too.
    target_link_options(clFFT INTERFACE "$<$<PLATFORM_ID:Linux>:LINKER:-z,nodelete>")
  endif()
  target_link_libraries(clFFT PUBLIC ${OpenCL_LIBRARIES})
  message(STATUS "clFFT is provided by clfft-rs: ${PROJECT_SOURCE_DIR}")
endif()

add_custom_target(clfft-cargo ALL ${commands}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" USES_TERMINAL VERBATIM)

# Declared, so that a relative path on the command line stays relative to the prefix.
if(NOT vendored)
  set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "The library folder, absolute or relative to the prefix")
elseif(NOT CMAKE_INSTALL_LIBDIR)
  set(CMAKE_INSTALL_LIBDIR lib)
endif()
install(CODE "
  set(system ${system})
  set(built [==[${built}]==])
  set(prefix \"\${CMAKE_INSTALL_PREFIX}\")
  set(libdir [==[${CMAKE_INSTALL_LIBDIR}]==])
  set(with_tool ${CLFFT_TOOL})
  include([==[${PROJECT_SOURCE_DIR}/packaging/install.cmake]==])")
