set(OLDFLAME_PYTHON python3 CACHE STRING "A Python that has pytest")
set(OLDFLAME_MATERIALS "" CACHE PATH "Where NVIDIA's tools and driver libraries are unpacked")

find_package(GTest CONFIG REQUIRED)

function(add_gtest name label)
  add_executable(${name} ${ARGN} support/binaries.cpp)
  target_include_directories(${name} PRIVATE .)
  target_compile_definitions(${name} PRIVATE OLDFLAME_FROZEN_CATALOG="${CMAKE_CURRENT_SOURCE_DIR}/frozen-catalog")
  target_link_libraries(${name} PRIVATE oldflame_core GTest::gmock_main)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  # The tests' own code gains nothing from optimisation, which doubles the time to compile it.
  target_compile_options(${name} PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O0>)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS ${label})
endfunction()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_gtest(unit_tests unit ${unit_sources})

add_gtest(gpu_container_test gpu gpu/container_test.cpp)
set_tests_properties(gpu_container_test PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")

# One library plays both the CUDA driver and NVML; the tests copy it under each name.
add_library(fake_driver MODULE fakes/driver.cpp)
set_target_properties(fake_driver PROPERTIES PREFIX "" WINDOWS_EXPORT_ALL_SYMBOLS ON)

# Each fakes/NAME_library.cpp becomes NAME.so or NAME.dll.
file(GLOB fake_libraries CONFIGURE_DEPENDS fakes/*_library.cpp)
foreach(source IN LISTS fake_libraries)
  string(REGEX REPLACE ".*/(.*)_library.cpp" "\\1" name "${source}")
  add_library(${name} MODULE "${source}")
  set_target_properties(${name} PROPERTIES PREFIX "" WINDOWS_EXPORT_ALL_SYMBOLS ON)
  add_dependencies(fake_driver ${name})
endforeach()

if(NOT WIN32)
  add_library(faults MODULE fakes/faults.cpp)
  set_target_properties(faults PROPERTIES PREFIX "")

  # Plays the kernel module for NVIDIA's real driver. It is preloaded into Pythons that bring a C++
  # library of their own, so it must load none.
  file(GLOB card_sources CONFIGURE_DEPENDS card/*.cpp)
  add_library(mock_card MODULE ${card_sources})
  set_target_properties(mock_card PROPERTIES PREFIX "" UNITY_BUILD ON)
  target_compile_options(mock_card PRIVATE -O1 -fno-strict-aliasing -U_FORTIFY_SOURCE)
  target_link_options(mock_card PRIVATE -static-libstdc++ -static-libgcc
                      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/card/exports.map")
endif()

add_executable(fake_tool fakes/tool.cpp)
target_link_libraries(fake_tool PRIVATE oldflame_core)

set(environment "OLDFLAME_PROGRAM=$<TARGET_FILE:oldflame>" "OLDFLAME_MATERIALS=${OLDFLAME_MATERIALS}"
                "OLDFLAME_LIBRARIES=${CMAKE_FIND_ROOT_PATH}")
function(add_pytest name label)
  add_test(NAME ${name} COMMAND "${OLDFLAME_PYTHON}" -B -m pytest -q ${ARGN}
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 3000 ENVIRONMENT "${environment}"
                                          SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endfunction()

# The Python tests run on Linux, and drive the Windows executable through Wine. Those share one Wine
# prefix, so they run as one.
if(CMAKE_CROSSCOMPILING)
  add_pytest(under_wine cli -m "not linux_only" tests/cli tests/windows)
elseif(NOT WIN32)
  foreach(label cli gpu real cards packages agreement)
    file(GLOB files CONFIGURE_DEPENDS ${label}/test_*.py)
    foreach(file IN LISTS files)
      cmake_path(GET file STEM name)
      add_pytest(${label}_${name} ${label} "${file}")
    endforeach()
  endforeach()
endif()
