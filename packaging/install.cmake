# Installs what cargo has built, as layout.cmake says, under the environment's DESTDIR.
# It runs with `cmake -D... -P`, and as part of `cmake --install`.
#
#   system, prefix   as for layout.cmake
#   libdir           absolute, or relative to the prefix
#   built            the folder of cargo's results
#   with_tool        whether clfft is among them
#   built_mpi        the folder of the MPI library, if that is wanted
#   movable          the prefix is unknown, as in an archive
#   undo             remove the files instead
cmake_policy(PUSH)
cmake_policy(VERSION 3.16)

# The root is the empty prefix, as `cmake --install` gives it.
string(REGEX REPLACE "/+$" "" prefix "${prefix}")
get_filename_component(prefix "${prefix}/" ABSOLUTE)
get_filename_component(libdir "${libdir}" ABSOLUTE BASE_DIR "${prefix}")
string(REGEX REPLACE "/$" "" prefix "${prefix}")
include("${CMAKE_CURRENT_LIST_DIR}/layout.cmake")

# Templates name other files relative to their own folder, so that the tree can be moved.
function(clfft_fill_in template folder result)
  foreach(name prefix libdir includedir loaded linked)
    file(RELATIVE_PATH to_${name} "${folder}" "${${name}}/")
    string(REGEX REPLACE "/$" "" to_${name} "${to_${name}}")
  endforeach()

  # pkg-config splits its values as a shell does. Its --define-prefix needs folders under ${prefix}.
  set(pc_prefix "${prefix}")
  set(pc_libdir "${libdir}")
  file(RELATIVE_PATH inside "${prefix}/" "${libdir}")
  if(NOT inside MATCHES "^\\.\\./" AND NOT IS_ABSOLUTE "${inside}")
    set(pc_libdir "\${prefix}/${inside}")
  endif()
  if(movable)
    set(pc_prefix "\${pcfiledir}/${to_prefix}")
  endif()
  foreach(name pc_prefix pc_libdir)
    string(REGEX REPLACE "[ \t\"#']" "\\\\\\0" ${name} "${${name}}")
  endforeach()
  if(linked MATCHES "/import/[^/]+$")
    set(pc_imports /import)
  endif()
  list(JOIN static_needs " " pc_static_needs)

  file(READ "${template}" text)
  string(CONFIGURE "${text}" text @ONLY)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(clfft_place kind source target)
  get_filename_component(folder "${target}" DIRECTORY)
  get_filename_component(name "${target}" NAME)
  set(path "$ENV{DESTDIR}${target}")
  if(undo AND (EXISTS "${path}" OR IS_SYMLINK "${path}"))
    message(STATUS "Removed: ${path}")
  endif()
  # CMake would keep an older file that happens to be from the same second.
  file(REMOVE "${path}")
  if(undo)
    return()
  elseif(kind STREQUAL "LINK")
    file(CREATE_LINK "${source}" "${path}" SYMBOLIC)
  elseif(kind STREQUAL "TEMPLATE")
    clfft_fill_in("${source}" "${folder}" text)
    clfft_place(FILE "${source}" "${target}")
    file(WRITE "${path}" "${text}")
    return()
  else()
    file(INSTALL DESTINATION "${folder}" TYPE ${kind} RENAME "${name}" MESSAGE_NEVER FILES "${source}")
  endif()
  set_property(GLOBAL APPEND PROPERTY clfft_placed "${target}")
endfunction()

clfft_place_all("${built}" "${with_tool}")
if(built_mpi)
  clfft_place_mpi("${built_mpi}")
endif()
get_property(placed GLOBAL PROPERTY clfft_placed)
list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${placed})

if(undo)
  # Only folders that bear our name, and only if nothing else is in them.
  foreach(folder IN ITEMS "${packagedir}" "${prefix}/share/clFFT/arrayfire/src"
      "${prefix}/share/clFFT/arrayfire" "${prefix}/share/clFFT")
    execute_process(COMMAND rmdir "$ENV{DESTDIR}${folder}" ERROR_QUIET)
  endforeach()
endif()
cmake_policy(POP)
