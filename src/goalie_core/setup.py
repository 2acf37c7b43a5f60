from setuptools import setup

setup(
    name="goalie_core",
    version="0.2.0",
    packages=["goalie_core"],
    package_data={"goalie_core": ["*.xml", "*.yaml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/goalie_core"]),
        ("share/goalie_core", ["package.xml"]),
    ],
)
