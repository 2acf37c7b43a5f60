"""Reading anyone's bag, in stored order and constant memory, as far as it is sound.

The storage files are read directly. `metadata.yaml` may be missing, stale or at odds with them.
"""

import re
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import zstandard
from mcap.records import Channel, Message, Metadata, Schema
from mcap.stream_reader import StreamReader
from rosbags.serde import SerdeError

from goalie.bags.format import FORMAT_VERSION, typestore
from goalie_core.errors import GoalieError

_STORAGE = re.compile(r".*\.(mcap|db3)(\.zstd)?", re.IGNORECASE)
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_LARGEST_RECORD = 1 << 30


class Stored(NamedTuple):
    topic: str
    kind: str
    seconds: float
    """When it was recorded."""
    data: bytes

    def serialized(self) -> bytes:
        if self.data.startswith(_ZSTD_MAGIC):  # rosbag2's per-message compression
            return zstandard.decompress(self.data, _LARGEST_RECORD)
        return self.data

    def decoded(self) -> Any:
        try:
            return typestore().deserialize_cdr(self.serialized(), self.kind)
        except (SerdeError, zstandard.ZstdError, ValueError, AssertionError):
            raise GoalieError(f"a message on {self.topic} is not a sound {self.kind}") from None


def is_bag(path: Path) -> bool:
    """Going by its name. What is missing is taken for one too."""
    return not path.is_file() or path.name == "metadata.yaml" or bool(_STORAGE.fullmatch(path.name))


class Bag:
    def __init__(self, path: Path) -> None:
        """`path` is a bag's folder, its metadata.yaml, or one storage file."""
        self.path = path.parent if path.name == "metadata.yaml" else path
        if not self.path.exists():
            raise GoalieError(f"{path}: No such file or directory")
        candidates = self.path.iterdir() if self.path.is_dir() else [self.path]
        storage = {each for each in candidates if _STORAGE.fullmatch(each.name)}
        # rosbag2 leaves the plain file beside a compressed one that it has played.
        storage -= {each.with_name(f"{each.name}.zstd") for each in storage}
        self._files = sorted(storage, key=_split_order)
        if not self._files:
            raise GoalieError(f"{path}: not a ROS 2 bag, which has .mcap or .db3 files")
        self.topics: dict[str, str] = {}
        """The name and type of each topic met so far."""

    def messages(self) -> Iterator[Stored]:
        total, damage = 0, []
        for file in self._files:
            count = 0
            try:
                for count, stored in enumerate(self._read(file), 1):  # noqa: B007
                    yield stored
            except GoalieError:
                raise
            except Exception:  # damage shows as any of a dozen errors, from four libraries
                damage.append(f"{file} is cut short or damaged; read {count:,} messages")
            total += count
        if damage and not total:
            raise GoalieError(damage[0])
        for fault in damage:
            print(f"goalie: {fault}", file=sys.stderr)

    def notes(self) -> dict[str, str] | None:
        """What goalie's recorder put before the first message, or None if it is another's bag."""
        if self._files[0].suffix.lower() != ".mcap":
            return None
        with self._files[0].open("rb") as stream, suppress(Exception):  # `messages` names damage
            for record in islice(
                StreamReader(stream, record_size_limit=_LARGEST_RECORD).records, 2
            ):
                if isinstance(record, Metadata) and record.name == "goalie":
                    return record.metadata
        return None

    def lacks(self, wanted: str) -> GoalieError:
        listed = ", ".join(
            f"{name} ({kind.split('/')[-1]})" for name, kind in sorted(self.topics.items())
        )
        return GoalieError(f"{self.path} has no {wanted}; its topics are: {listed or 'none'}")

    def _read(self, file: Path) -> Iterator[Stored]:
        if file.suffix.lower() == ".zstd":
            with tempfile.TemporaryDirectory() as scratch:
                plain = Path(scratch) / file.stem
                with file.open("rb") as source, plain.open("wb") as target:
                    zstandard.ZstdDecompressor().copy_stream(source, target)
                yield from self._read(plain)
        else:
            yield from (
                self._read_mcap(file) if file.suffix.lower() == ".mcap" else self._read_sqlite(file)
            )

    def _read_mcap(self, file: Path) -> Iterator[Stored]:
        schemas, channels = dict[int, str](), dict[int, tuple[str, str]]()
        with file.open("rb") as stream:
            for record in StreamReader(
                stream, validate_crcs=True, record_size_limit=_LARGEST_RECORD
            ).records:
                if isinstance(record, Message):
                    topic, kind = channels[record.channel_id]
                    yield Stored(topic, kind, record.log_time * 1e-9, record.data)
                elif isinstance(record, Schema):
                    schemas[record.id] = record.name
                elif isinstance(record, Channel):
                    self.topics[record.topic] = kind = schemas.get(record.schema_id, "")
                    channels[record.id] = (record.topic, kind)
                elif isinstance(record, Metadata) and record.name == "goalie":
                    version = record.metadata.get("format_version")
                    if version not in [str(each + 1) for each in range(FORMAT_VERSION)]:
                        raise GoalieError(
                            f"{file} is a recording of format {version}: update goalie"
                        )

    def _read_sqlite(self, file: Path) -> Iterator[Stored]:
        # A crashed recorder leaves its newest rows in a -wal file, which immutable would ignore.
        access = "mode=ro" if file.with_name(f"{file.name}-wal").exists() else "immutable=1"
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?{access}", uri=True)) as database:
            # Lets SQLite open a file that is cut short.
            database.execute("PRAGMA writable_schema=ON")
            topics = {
                row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")
            }
            self.topics.update(topics.values())
            rows = database.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY id")
            for topic_id, nanoseconds, data in rows:
                topic, kind = topics[topic_id]
                yield Stored(topic, kind, nanoseconds * 1e-9, data)


def _split_order(file: Path) -> list[str]:
    """So that bag_10 comes after bag_9."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", file.name)]
