"""Ordinary ROS 2 bags: reading and writing them without ROS, and the nodes that use that."""
