<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's settings for goalie's processes. Each one removes a wait that would hold up play. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shared_memory</transport_id>
      <type>SHM</type>
      <!-- Whoever discovers this process may go deaf for a third of this time, while it checks
           the process's port. The default of a second is enough to trip a robot's watchdog. -->
      <healthy_check_timeout_ms>120</healthy_check_timeout_ms>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="goalie" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>shared_memory</transport_id>
      </userTransports>
      <builtin>
        <discovery_config>
          <!-- A new process, such as `goalie stop`, often finds this one only at its next
               announcement, which by default is up to three seconds away. -->
          <leaseAnnouncement><sec>0</sec><nanosec>200000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>

  <!-- To send by shared memory, a publisher takes the subscriber's lock, and waits up to a second
       if the subscriber was frozen while holding it. UDP never makes a publisher wait. -->
  <data_reader profile_name="/diagnostics">
    <unicastLocatorList><locator><udpv4/></locator></unicastLocatorList>
  </data_reader>
  <data_reader profile_name="/goalie/robot/observation">
    <unicastLocatorList><locator><udpv4/></locator></unicastLocatorList>
  </data_reader>
  <data_reader profile_name="/goalie/robot/rover_pose">
    <unicastLocatorList><locator><udpv4/></locator></unicastLocatorList>
  </data_reader>
  <data_reader profile_name="/goalie/robot/action">
    <unicastLocatorList><locator><udpv4/></locator></unicastLocatorList>
  </data_reader>
  <data_reader profile_name="/goalie/robot/applied_action">
    <unicastLocatorList><locator><udpv4/></locator></unicastLocatorList>
  </data_reader>
  <data_reader profile_name="/goalie/robot/command">
    <unicastLocatorList><locator><udpv4/></locator></unicastLocatorList>
  </data_reader>
  <data_reader profile_name="/goalie/robot/outcome">
    <unicastLocatorList><locator><udpv4/></locator></unicastLocatorList>
  </data_reader>
</profiles>
