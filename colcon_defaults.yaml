# colcon stops at the first package.xml that it finds, so it must be shown src/ as well.
build:
  base-paths: [., src]
list:
  base-paths: [., src]
test:
  base-paths: [., src]
