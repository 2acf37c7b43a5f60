"""The XML that configures DDS for one of goalie's processes."""

from goalie_core import topics

_USUAL_SEGMENT = 512 * 1024  # bytes of shared memory, from which a larger frame is often lost
_LARGE_SEGMENT = 16 * 1024 * 1024
_MOST_PROCESSES = 32  # in one domain on this machine, as in ROS's own LOCALHOST range

# A new process, such as `goalie stop`, is often met only at the next announcement, by default up
# to three seconds away. Meeting one that is over a second old is also dangerous: Fast DDS may stop
# receiving for a third of a second, while it checks that one's shared memory.
_ANNOUNCEMENTS = """
<discovery_config>
  <leaseAnnouncement><sec>0</sec><nanosec>200000000</nanosec></leaseAnnouncement>
</discovery_config>"""

# To send by shared memory, a publisher takes the subscriber's lock, and waits up to a second if
# the subscriber was frozen while holding it. UDP never makes a publisher wait.
_BY_UDP = (
    *(topics.OBSERVATION, topics.ROVER_POSE, topics.BALL, topics.ACTION),
    *(topics.APPLIED_ACTION, topics.COMMAND, topics.OUTCOME),
)
_UDP_READER = """
<data_reader profile_name="{}">
  <unicastLocatorList><locator><udpv4/></locator></unicastLocatorList>
</data_reader>"""

# Fast DDS 3.2's type lookup service can crash a process as it starts, and ROS does not need it.
_NO_TYPE_LOOKUP = """
<propertiesPolicy><properties><property>
  <name>fastdds.type_propagation</name><value>registration_only</value>
</property></properties></propertiesPolicy>"""

_SHARED_MEMORY = """
<transport_descriptor>
  <transport_id>memory</transport_id><type>SHM</type><segment_size>{}</segment_size>
</transport_descriptor>"""
_LOOPBACK = f"""
<transport_descriptor>
  <transport_id>loopback</transport_id><type>UDPv4</type>
  <maxInitialPeersRange>{_MOST_PROCESSES}</maxInitialPeersRange>
  <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
</transport_descriptor>"""
_LOOPBACK_ONLY = """
<userTransports><transport_id>memory</transport_id><transport_id>loopback</transport_id>
</userTransports>
<useBuiltinTransports>false</useBuiltinTransports>"""
# Naming a unicast locator keeps Fast DDS from listening for multicast.
_LOOPBACK_DISCOVERY = """
<metatrafficUnicastLocatorList><locator><udpv4/></locator></metatrafficUnicastLocatorList>
<initialPeersList><locator><udpv4><address>127.0.0.1</address></udpv4></locator>
</initialPeersList>"""

CYCLONE_ON_LOOPBACK = f"""<CycloneDDS><Domain>
<General>
  <Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces>
  <AllowMulticast>false</AllowMulticast>
</General>
<Discovery>
  <ParticipantIndex>auto</ParticipantIndex>
  <MaxAutoParticipantIndex>{_MOST_PROCESSES}</MaxAutoParticipantIndex>
  <Peers><Peer address="127.0.0.1"/></Peers>
</Discovery>
</Domain></CycloneDDS>"""


def fast_dds_profile(closed: bool, sends_images: bool, robot: str) -> str:
    """A `closed` process has no socket that another machine could reach. `robot` is a namespace."""
    memory = _SHARED_MEMORY.format(_LARGE_SEGMENT if sends_images else _USUAL_SEGMENT)
    added = "<userTransports><transport_id>memory</transport_id></userTransports>" * sends_images
    by_udp = ["/diagnostics", *(f"{robot}/{name}" for name in _BY_UDP)]
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com">
<transport_descriptors>{memory}{_LOOPBACK}</transport_descriptors>
<participant profile_name="goalie" is_default_profile="true"><rtps>
{_LOOPBACK_ONLY if closed else added}
<builtin>{_LOOPBACK_DISCOVERY if closed else ""}{_ANNOUNCEMENTS}</builtin>
{_NO_TYPE_LOOKUP}
</rtps></participant>
{"".join(map(_UDP_READER.format, by_udp))}
</profiles>"""
