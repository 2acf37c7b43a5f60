import os
from xml.etree import ElementTree

import pytest

from goalie_core.network import LARGE_IMAGES, NODES, keep_to_this_machine, use_profile

RANGE, HUMBLE_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY"
JAZZY = {"ROS_VERSION": "2", "ROS_DISTRO": "jazzy", RANGE: "SUBNET"}
HUMBLE = {"ROS_VERSION": "2", "ROS_DISTRO": "humble", HUMBLE_RANGE: "0"}


@pytest.mark.parametrize(
    ("given", "changes"),
    [
        ({}, {RANGE: "LOCALHOST"}),
        ({"ROS_DOMAIN_ID": "7"}, {RANGE: "LOCALHOST"}),
        ({RANGE: "SUBNET"}, {}),
        (JAZZY, {RANGE: "LOCALHOST"}),
        (JAZZY | {"ROS_DOMAIN_ID": "42"}, {}),
        (JAZZY | {RANGE: "OFF"}, {}),
        (HUMBLE, {HUMBLE_RANGE: "1"}),
        (HUMBLE | {"ROS_DOMAIN_ID": "0"}, {}),
    ],
)
def test_only_the_users_own_choice_opens_the_network(monkeypatch, given, changes):
    monkeypatch.setattr(os, "environ", dict(given))
    keep_to_this_machine()
    assert os.environ == given | changes


@pytest.mark.parametrize(("exported", "used"), [(LARGE_IMAGES, True), ("mine.xml", False)])
def test_a_node_has_its_profile_unless_the_user_has_their_own(monkeypatch, exported, used):
    monkeypatch.setattr(os, "environ", {"FASTDDS_DEFAULT_PROFILES_FILE": str(exported)})
    use_profile(NODES)
    assert (str(NODES) in os.environ.values()) == used


@pytest.mark.parametrize("profile", [NODES, LARGE_IMAGES])
def test_every_profile_meets_a_newcomer_well_within_its_first_second(profile):
    seconds, nanoseconds = ElementTree.parse(profile).find(".//{*}leaseAnnouncement")
    assert int(seconds.text) + int(nanoseconds.text) * 1e-9 < 0.5
