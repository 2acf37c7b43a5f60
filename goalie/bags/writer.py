"""Writing a rosbag2 MCAP bag that is readable whenever the writer is killed."""

import io
from collections import Counter
from contextlib import suppress
from pathlib import Path

from mcap.writer import Writer
from ruamel.yaml import YAML

from goalie.bags.format import FORMAT_VERSION, typestore
from goalie_core.errors import GoalieError
from goalie_core.files import write_atomically
from goalie_core.table import Table


class BagWriter:
    def __init__(self, folder: Path, table: Table | None) -> None:
        try:
            folder.mkdir(parents=True)
            self._path = folder / f"{folder.name}_0.mcap"
            self._file = self._path.open("xb")
        except OSError as error:
            raise GoalieError(f"cannot record to {folder}: {error.strerror}") from None
        self._mcap = Writer(self._file, chunk_size=4_000_000)
        self._mcap.start(profile="ros2", library="goalie")
        carried = {"table": table.model_dump_json(exclude_none=True)} if table else {}
        self._mcap.add_metadata("goalie", {"format_version": str(FORMAT_VERSION)} | carried)
        self._channels: dict[tuple[str, str], int] = {}
        self._counts = Counter[tuple[str, str]]()
        self._first = self._last = 0

    def write(self, topic: str, kind: str, nanoseconds: int, data: bytes) -> None:
        if (topic, kind) not in self._channels:
            definition = typestore().generate_msgdef(kind, ros_version=2)[0]
            schema = self._mcap.register_schema(kind, "ros2msg", definition.encode())
            qos = {"offered_qos_profiles": ""}
            self._channels[topic, kind] = self._mcap.register_channel(topic, "cdr", schema, qos)
        self._mcap.add_message(self._channels[topic, kind], nanoseconds, data, nanoseconds)
        self._counts[topic, kind] += 1
        self._first, self._last = self._first or nanoseconds, max(self._last, nanoseconds)

    def flush(self) -> None:
        self._mcap.flush()
        self._write_metadata()

    def close(self) -> None:
        self._mcap.finish()
        self._file.close()
        self._write_metadata()

    def abandon(self) -> None:
        """Let go of the file after a failed write. What was flushed stays readable."""
        with suppress(OSError):
            self._file.close()

    def _write_metadata(self) -> None:
        extent = {
            "starting_time": {"nanoseconds_since_epoch": self._first},
            "duration": {"nanoseconds": self._last - self._first},
            "message_count": self._counts.total(),
        }
        topics = [
            {
                "topic_metadata": {
                    "name": topic,
                    "type": kind,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": "",
                },
                "message_count": count,
            }
            for (topic, kind), count in self._counts.items()
        ]
        information = {
            "version": 5,  # Humble's, which later distributions also read
            "storage_identifier": "mcap",
            **extent,
            "topics_with_message_count": topics,
            "compression_format": "",  # MCAP compresses its own chunks
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **extent}],
        }
        yaml, text = YAML(typ="safe"), io.BytesIO()
        yaml.representer.ignore_aliases = lambda _: True
        yaml.dump({"rosbag2_bagfile_information": information}, text)
        write_atomically(self._path.with_name("metadata.yaml"), text.getvalue())
