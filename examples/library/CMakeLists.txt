# A project of its own, which uses an installed idgen. See docs/library.md.
cmake_minimum_required(VERSION 3.18)
project(order_ids LANGUAGES CXX)

find_package(idgen 1.2 REQUIRED)

add_executable(order_ids main.cpp)
target_link_libraries(order_ids PRIVATE idgen::core)
