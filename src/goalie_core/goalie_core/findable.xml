<?xml version="1.0" encoding="UTF-8"?>
<!-- For whatever drives the motors. A new process, such as `goalie stop`, often finds it only at
     its next announcement, which by default is up to three seconds away. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="findable" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>200000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
