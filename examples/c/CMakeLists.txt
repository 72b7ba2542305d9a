# A project of its own, which uses an installed Lanewise.
cmake_minimum_required(VERSION 3.21)
project(normals LANGUAGES C)

find_package(lanewise 0.1 REQUIRED)

add_executable(normals normals.c)
target_link_libraries(normals PRIVATE lanewise::lanewise m)

add_executable(saved_program saved_program.c)
target_link_libraries(saved_program PRIVATE lanewise::lanewise)
