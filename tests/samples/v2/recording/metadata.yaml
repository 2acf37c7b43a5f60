rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  duration: {nanoseconds: 6550000000}
  files:
  - duration: {nanoseconds: 6550000000}
    message_count: 794
    path: recording_0.mcap
    starting_time: {nanoseconds_since_epoch: 50000000}
  message_count: 794
  relative_file_paths: [recording_0.mcap]
  starting_time: {nanoseconds_since_epoch: 50000000}
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 132
    topic_metadata: {name: /goalie/recorded/observation, offered_qos_profiles: '',
      serialization_format: cdr, type: sensor_msgs/msg/Image}
  - message_count: 132
    topic_metadata: {name: /goalie/recorded/rover_pose, offered_qos_profiles: '',
      serialization_format: cdr, type: geometry_msgs/msg/PoseStamped}
  - message_count: 132
    topic_metadata: {name: /goalie/recorded/ball, offered_qos_profiles: '', 
        serialization_format: cdr, type: geometry_msgs/msg/PointStamped}
  - message_count: 132
    topic_metadata: {name: /goalie/recorded/action, offered_qos_profiles: '', 
        serialization_format: cdr, type: sensor_msgs/msg/Joy}
  - message_count: 132
    topic_metadata: {name: /goalie/recorded/applied_action, offered_qos_profiles: '',
      serialization_format: cdr, type: sensor_msgs/msg/Joy}
  - message_count: 132
    topic_metadata: {name: /goalie/recorded/command, offered_qos_profiles: '', 
        serialization_format: cdr, type: geometry_msgs/msg/TwistStamped}
  - message_count: 2
    topic_metadata: {name: /goalie/recorded/outcome, offered_qos_profiles: '', 
        serialization_format: cdr, type: std_msgs/msg/String}
  version: 5
