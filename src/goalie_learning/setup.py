from setuptools import setup

setup(
    name="goalie_learning",
    version="0.2.0",
    packages=["goalie_learning", "goalie_learning.imitation"],
    package_data={"goalie_learning": ["*.jinja"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/goalie_learning"]),
        ("share/goalie_learning", ["package.xml"]),
    ],
)
