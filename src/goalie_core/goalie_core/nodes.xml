<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's settings for goalie's processes. Each one removes a wait that would hold up play. -->
<profiles xmlns="http://www.eprosima.com">
  <!-- A new process, such as `goalie stop`, is often met only at the next announcement, by default
       up to three seconds away. Meeting one that is over a second old is also dangerous: Fast DDS
       may stop receiving for a third of a second, while it checks that one's shared memory. -->
  <participant profile_name="goalie" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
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
