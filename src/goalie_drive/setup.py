from setuptools import setup

setup(
    name="goalie_drive",
    version="0.2.0",
    packages=["goalie_drive"],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/goalie_drive"]),
        ("share/goalie_drive", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["drive = goalie_drive.__main__:main"]},
)
