cmake_minimum_required(VERSION 3.16)
project(goalie NONE)

find_package(ament_cmake_core REQUIRED)
find_package(ament_cmake_python REQUIRED)

ament_index_has_resource(core_is_built packages goalie_core)
if(NOT core_is_built)
  message(FATAL_ERROR
    "colcon has not found the packages in ${CMAKE_CURRENT_SOURCE_DIR}/src. From a workspace, run:\n"
    "  colcon build --base-paths src src/goalie/src")
endif()

ament_python_install_package(goalie)
install(PROGRAMS goalie/__main__.py DESTINATION bin RENAME goalie)
install(PROGRAMS goalie/page/__main__.py DESTINATION lib/goalie RENAME page)
install(PROGRAMS goalie/online/__main__.py DESTINATION lib/goalie RENAME learner)
install(PROGRAMS goalie/bags/player.py DESTINATION lib/goalie RENAME player)
install(PROGRAMS goalie/bags/recorder.py DESTINATION lib/goalie RENAME recorder)
install(DIRECTORY launch layouts DESTINATION share/goalie PATTERN __pycache__ EXCLUDE)

ament_package()
