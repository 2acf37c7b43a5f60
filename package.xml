<?xml version="1.0"?>
<package format="3">
  <name>goalie</name>
  <version>0.2.0</version>
  <description>A DQN goalkeeper: trained in simulation, played by a rover under a camera.</description>
  <maintainer email="maintainers@goalie.example">The goalie maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake_core</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>

  <depend>goalie_core</depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>goalie_drive</exec_depend>
  <exec_depend>goalie_learning</exec_depend>
  <exec_depend>goalie_perception</exec_depend>
  <exec_depend>goalie_policy</exec_depend>
  <exec_depend>goalie_sim</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosbag2_storage_mcap</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>cv_bridge</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
