cmake_minimum_required(VERSION 3.15)
project(example C)
enable_testing()

find_package(memprof REQUIRED)
add_executable(app app.c)
target_link_libraries(app PRIVATE memprof::markers)

memprof_add_test(NAME clean COMMAND app)
memprof_add_test(NAME within_budget RULES --leaks all --max-host-peak 1M COMMAND app)

# This one leaks, to show that the gate closes.
memprof_add_test(NAME leaking COMMAND app leak)
set_tests_properties(leaking PROPERTIES WILL_FAIL TRUE)
