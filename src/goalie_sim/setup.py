from setuptools import setup

setup(
    name="goalie_sim",
    version="0.2.0",
    packages=["goalie_sim", "goalie_sim.contact"],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/goalie_sim"]),
        ("share/goalie_sim", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["simulator = goalie_sim.__main__:main"]},
)
