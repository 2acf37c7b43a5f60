rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  duration: {nanoseconds: 10988156137}
  files:
  - duration: {nanoseconds: 10988156137}
    message_count: 1117
    path: recording_0.mcap
    starting_time: {nanoseconds_since_epoch: 1798914370537871636}
  message_count: 1117
  relative_file_paths: [recording_0.mcap]
  starting_time: {nanoseconds_since_epoch: 1798914370537871636}
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 217
    topic_metadata: {name: /goalie/recorded/observation, offered_qos_profiles: '',
      serialization_format: cdr, type: sensor_msgs/msg/Image}
  - message_count: 217
    topic_metadata: {name: /goalie/recorded/rover_pose, offered_qos_profiles: '',
      serialization_format: cdr, type: geometry_msgs/msg/PoseStamped}
  - message_count: 210
    topic_metadata: {name: /goalie/recorded/action, offered_qos_profiles: '', 
        serialization_format: cdr, type: sensor_msgs/msg/Joy}
  - message_count: 1
    topic_metadata: {name: /goalie/recorded/camera_info, offered_qos_profiles: '',
      serialization_format: cdr, type: sensor_msgs/msg/CameraInfo}
  - message_count: 208
    topic_metadata: {name: /goalie/recorded/image_raw, offered_qos_profiles: '', 
        serialization_format: cdr, type: sensor_msgs/msg/Image}
  - message_count: 131
    topic_metadata: {name: /goalie/recorded/applied_action, offered_qos_profiles: '',
      serialization_format: cdr, type: sensor_msgs/msg/Joy}
  - message_count: 131
    topic_metadata: {name: /goalie/recorded/command, offered_qos_profiles: '', 
        serialization_format: cdr, type: geometry_msgs/msg/TwistStamped}
  - message_count: 2
    topic_metadata: {name: /goalie/recorded/outcome, offered_qos_profiles: '', 
        serialization_format: cdr, type: std_msgs/msg/String}
  version: 5
