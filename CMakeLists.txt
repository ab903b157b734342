cmake_minimum_required(VERSION 3.20)

# The plugin must match the clang that loads it, and the runtime uses clang's extensions.
if(NOT CMAKE_C_COMPILER AND NOT DEFINED ENV{CC})
  set(CMAKE_C_COMPILER clang-19)
endif()
if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_CXX_COMPILER clang++-19)
endif()

project(pclang VERSION 0.1.0 LANGUAGES C CXX ASM
        DESCRIPTION "Record, replay and trace toolchain for parallel programs")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Werror "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
add_compile_definitions(_GNU_SOURCE PCLANG_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})

# The build folder has the layout of an installed prefix: commands find the rest at ../lib/pclang.
set(PCLANG_LIBRARY_DIR lib/pclang)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PCLANG_LIBRARY_DIR})

find_package(PkgConfig REQUIRED)

add_subdirectory(runtime)
add_subdirectory(pass)
add_subdirectory(viewer-export)
add_subdirectory(driver)
add_subdirectory(test)

include(cmake/Packaging.cmake)
