<?xml version="1.0" encoding="UTF-8"?>
<!-- For the page and the recorder. To send by shared memory, a publisher takes the subscriber's
     lock, and waits up to a second if the subscriber was frozen while holding it. So they ask for
     the robot's own topics by UDP, which never makes a publisher wait. -->
<profiles xmlns="http://www.eprosima.com">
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
