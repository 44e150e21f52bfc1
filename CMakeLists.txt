cmake_minimum_required(VERSION 3.22)
project(oldflame VERSION 0.3.0 LANGUAGES CXX)

option(OLDFLAME_TESTS "Build the tests" OFF)
option(OLDFLAME_FUZZ "Build the libFuzzer targets, and all else under ASan and UBSan" OFF)
option(OLDFLAME_PREFER_STATIC "Link static libraries where there are any, for a quicker start" OFF)
option(OLDFLAME_WARNINGS_AS_ERRORS "Make compiler warnings errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(MSVC)
  add_compile_options(/W4 /utf-8 /permissive- /Zc:preprocessor /bigobj)
else()
  string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow)
  # GCC 12 reports impossible overlaps inside std::string (GCC bug 105329).
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
endif()
if(OLDFLAME_WARNINGS_AS_ERRORS)
  add_compile_options($<IF:$<BOOL:${MSVC}>,/WX,-Werror>)
endif()

if(OLDFLAME_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

if(WIN32)
  # Windows 7, so that the headers declare nothing newer.
  add_compile_definitions(_WIN32_WINNT=0x0601 WINVER=0x0601 NOMINMAX WIN32_LEAN_AND_MEAN UNICODE)
endif()

include(cmake/dependencies.cmake)

file(GLOB embedded CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" data/*.toml data/*.tsv src/*/*.py src/*/*.html)
add_custom_command(
  OUTPUT embedded.cpp
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DFILES=${embedded}" -DOUTPUT=embedded.cpp
          -P "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
  DEPENDS ${embedded} cmake/embed.cmake
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/cli/main\\.cpp$")
if(OLDFLAME_FUZZ) # these hold no parser of their own, and take a third of the time
  list(FILTER sources EXCLUDE REGEX "/src/(cli|apply|verify)/")
  list(FILTER sources EXCLUDE REGEX "/src/compile/[^w]")
endif()
if(WIN32)
  list(FILTER sources EXCLUDE REGEX "_posix\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "_windows\\.cpp$")
endif()

add_library(oldflame_core STATIC ${sources} "${PROJECT_BINARY_DIR}/embedded.cpp")
target_include_directories(oldflame_core PUBLIC src)
target_compile_definitions(oldflame_core PUBLIC OLDFLAME_VERSION="${PROJECT_VERSION}")
target_link_libraries(oldflame_core PUBLIC oldflame_dependencies)

# Each folder is compiled as one unit, so that the large header-only libraries are read a few times
# and not for each file. What talks to the system stays apart, with its macros.
set_target_properties(oldflame_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  if(source MATCHES "_(posix|windows)\\.cpp$")
    set(group system)
  elseif(source MATCHES "/(archive|parser)\\.cpp$")
    cmake_path(GET source STEM stem)
    set(group ${stem}_file)
  endif()
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
endforeach()

# These spend their time waiting for other programs, and -O2 takes half as long again to compile.
if(NOT MSVC AND CMAKE_BUILD_TYPE STREQUAL Release)
  foreach(group apply cli compile diagnose explain hook index installer parser_file repair store verify)
    set_source_files_properties("${PROJECT_BINARY_DIR}/CMakeFiles/oldflame_core.dir/Unity/unity_${group}_cxx.cxx"
                                PROPERTIES COMPILE_OPTIONS -O1)
  endforeach()
endif()

add_executable(oldflame src/cli/main.cpp)
target_link_libraries(oldflame PRIVATE oldflame_core)
if(WIN32)
  enable_language(RC)
  target_sources(oldflame PRIVATE packaging/oldflame.rc)
  target_link_options(oldflame PRIVATE $<$<BOOL:${MSVC}>:/MANIFEST:NO>)
endif()
install(TARGETS oldflame)

if(OLDFLAME_FUZZ OR OLDFLAME_TESTS)
  add_subdirectory(tests/fuzz)
endif()
if(OLDFLAME_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
