from setuptools import setup

setup(
    name="goalie_perception",
    version="0.2.0",
    packages=["goalie_perception"],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/goalie_perception"]),
        ("share/goalie_perception", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "perception = goalie_perception.__main__:main",
            "camera = goalie_perception.camera:main",
        ]
    },
)
