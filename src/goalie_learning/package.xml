<?xml version="1.0"?>
<package format="3">
  <name>goalie_learning</name>
  <version>0.2.0</version>
  <description>goalie's networks, Q-learning, imitation and evaluation.</description>
  <maintainer email="maintainers@goalie.example">The goalie maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>goalie_core</exec_depend>
  <exec_depend>goalie_policy</exec_depend>
  <exec_depend>goalie_sim</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
