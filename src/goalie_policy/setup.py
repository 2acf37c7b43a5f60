from setuptools import setup

setup(
    name="goalie_policy",
    version="0.2.0",
    packages=["goalie_policy"],
    package_data={"goalie_policy": ["*.onnx"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/goalie_policy"]),
        ("share/goalie_policy", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["policy = goalie_policy.__main__:main"]},
)
