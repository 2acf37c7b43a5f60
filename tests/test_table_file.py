import json
import re
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goalie_core.errors import GoalieError
from goalie_core.table_file import load_table, update_table
from tests.support.random_tables import random_table

TEXT = """\
version: 1
field: {width: 1.0, length: 1.2}      # wall to wall
ball: {diameter: 0.04, speed: [0.5, 1.5]}
rover: {length: 0.26, width: 0.12, marker_spacing: 0.16}
camera:
  topic: /image_raw                   # from the Pi
  corners: {far_left: [80, 40], far_right: [560, 40], near_right: [560, 440], near_left: [80, 440]}
motors: {kind: twist_stamped, topic: /cmd_vel, max_speed: 0.9}   # the blue rover
"""
IN_COLOUR = (
    TEXT.replace("1.5]}", "1.5], color: orange}")
    .replace("0.16}", '0.16, marker_colour: "#40c848"}')
    .replace("camera:\n", "camera:\n  perception: color\n")
)


def load(tmp_path, content):
    (tmp_path / "table.yaml").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return load_table(tmp_path / "table.yaml")


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\n\n"),
        TEXT.replace(" ", "\u00a0"),
        TEXT.replace("\n", "\t\n"),
        TEXT.replace("field", "Field")
        .replace("width", "WIDTH")
        .replace("twist_stamped", "Twist_Stamped"),
    ],
    ids=["bom", "utf-16", "crlf", "blank lines", "no-break spaces", "tabs", "letter case"],
)
def test_a_file_as_people_save_it_reads_the_same_and_can_be_added_to(tmp_path, content):
    clean = load(tmp_path, TEXT)
    assert load(tmp_path, content) == clean
    update_table(tmp_path / "table.yaml", {"field": {"width": 1.5}})
    assert load_table(tmp_path / "table.yaml") == clean.replace(field={"width": 1.5})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("length: 1.2", "lenght: 1.2", "field.lenght: unknown key; did you mean length"),
        ("length: 1.2", "length: 1.2, depth: 3", "field.depth: unknown key$"),
        ("width: 1.0", "width: 1,0", "field.width: write decimals with a point"),
        ("1.0, length: 1.2", "1,2, length: 1,2", "line 2.*decimals with a point"),
        ("topic: /image_raw", "fps: 29,97", "camera.fps: write decimals with a point"),
        ("[0.5, 1.5]", "[0,5, 1,5]", "ball.speed: has 4 numbers.*with a point"),
        ("[0.5, 1.5]", "1.5", "ball.speed: should be a list"),
        ("width: 1.0", "width: 100 cm", "field.width: .*no unit"),
        ("width: 1.0", "width: ", "field.width: has no value"),
        ("{diameter: 0.04, speed: [0.5, 1.5]}", "diameter:0.04", "ball: .*space after each colon"),
        ("topic: /image_raw", "size: [64000, 48000]", "camera.size.0: .*8192, not 64000;"),
        ("[560, 40], near_right: [560, 440]", "[81, 40], near_right: [81, 440]", "in the camera's"),
        ("width: 1.0", "width: 100", "field.width: .* 5, not 100 .*metres"),
        ("width: 1.0", "width: .nan", "field.width: .*finite"),
        ("width: 1.0", "width: true", "field.width: cannot be true"),
        ("length: 0.26", "length: 0.9", "rover.length leaves no room"),
        ("[0.5, 1.5]", "[1.5, 0.5]", "slowest, fastest"),
        (
            "near_right: [560, 440], near_left: [80",
            "near_left: [560, 440], near_right: [80",
            "corners: they cross",
        ),
        ("version: 1", "version: 2", "version: this goalie reads version 1, not 2"),
        ("version: 1", "version: 1\nversion: 1", "line 2.*duplicate"),
        ("version: 1", "version: 1\nVersion: 1", "twice"),
        ("twist_stamped", "serial", "needs a port"),
        ("/cmd_vel", "/cmd vel", "motors.topic"),
        ("  topic", "\ttopic", "line 6"),
        ("version: 1", "version: !!bool x", "does not suit its !!tag"),
        ("topic: /image_raw", "fps: 5", "camera.fps: 5 is below 10"),
        (TEXT, "", "expected YAML keys"),
        (TEXT, "#" * 200_000, "larger than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named_in_one_line(tmp_path, old, new, message):
    with pytest.raises(GoalieError, match=f"table.yaml.*{message}") as caught:
        load(tmp_path, TEXT.replace(old, new, 1))
    assert "\n" not in str(caught.value)


@given(
    st.integers(0, len(TEXT)),
    st.integers(0, 12),
    st.binary(max_size=4) | st.text(max_size=4).map(str.encode),
)
def test_any_damage_gives_a_table_or_a_goalie_error(tmp_path_factory, place, removed, inserted):
    content = TEXT.encode()
    try:
        table = load(
            tmp_path_factory.getbasetemp(), content[:place] + inserted + content[place + removed :]
        )
    except GoalieError:
        return
    assert table.contact_y > 0


LENGTHS = list(re.finditer(r"(\w+): (\d\.\d+)", TEXT))


@given(
    st.sampled_from(LENGTHS),
    st.sampled_from(["centimetres", "millimetres", "comma", "typo"]),
    st.data(),
)
def test_any_one_slip_is_refused_and_its_key_named(tmp_path_factory, found, slip, data):
    key, number = found.groups()
    if slip == "typo":
        place = data.draw(st.integers(0, len(key) - 1))
        key = key[:place] + key[place + 1 :]
    elif slip == "comma":
        number = number.replace(".", ",")
    else:
        number = f"{float(number) * (100 if slip == 'centimetres' else 1000):g}"
    text = f"{TEXT[: found.start()]}{key}: {number}{TEXT[found.end() :]}"
    with pytest.raises(GoalieError, match=rf"table\.yaml: \w+\.{key}: "):
        load(tmp_path_factory.getbasetemp(), text)


def test_corners_are_taken_in_any_order_that_goes_round_and_in_no_other(tmp_path):
    corners = re.findall(r"\[\d+, \d+\]", TEXT)
    for order in permutations(range(4)):
        given_order = iter(order)
        text = re.sub(r"\[\d+, \d+\]", lambda _, rest=given_order: corners[next(rest)], TEXT)
        if abs(order[0] - order[2]) == 2:  # opposite corners are still opposite
            assert load(tmp_path, text).camera.corners.pixels == [
                tuple(json.loads(corners[each])) for each in order
            ]
        else:
            with pytest.raises(GoalieError, match=r"camera\.corners: they cross"):
                load(tmp_path, text)


@given(st.integers(0, 10**6))
def test_any_table_is_read_back_as_it_was_written(tmp_path_factory, seed):
    table, path = random_table(seed).truth, tmp_path_factory.mktemp("table") / "table.yaml"
    update_table(path, table.model_dump(exclude_none=True))
    assert load_table(path) == table


def test_updating_keeps_comments_and_a_bad_update_changes_nothing(tmp_path):
    path = tmp_path / "table.yaml"
    path.write_text(TEXT)
    with pytest.raises(GoalieError):
        update_table(path, {"camera": {"fps": -1}})
    assert path.read_text() == TEXT
    update_table(
        path, {"camera": {"reflections": [[1, 2, 3]]}, "motors": {"measured": {"top_speed": 0.7}}}
    )
    assert load_table(path).top_speed == 0.7
    assert all(
        comment in path.read_text()
        for comment in ("# wall to wall", "# from the Pi", "# the blue rover")
    )
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_in_another_encoding_gets_a_line_and_a_hint(tmp_path):
    with pytest.raises(GoalieError, match=r"line 6: .*save the file as UTF-8"):
        load(tmp_path, TEXT.replace("the Pi", "the café").encode("cp1252"))


def test_new_keys_go_above_the_next_sections_comment_and_lists_stay_on_one_line(tmp_path):
    load(tmp_path, TEXT.replace("motors:", "\n# The base\nmotors:"))
    update_table(
        tmp_path / "table.yaml",
        {"camera": {"reflections": [[100, 200, 3] for _ in range(9)], "fps": 30}},
    )
    lines = (tmp_path / "table.yaml").read_text().splitlines()
    assert lines[6:12] == [
        TEXT.splitlines()[6],
        f"  reflections: {[[100, 200, 3]] * 9}",
        "  fps: 30",
        "",
        "# The base",
        TEXT.splitlines()[7],
    ]


@pytest.mark.parametrize(
    ("written", "meant"),
    [('"#FF8020"', "#ff8020"), ("ff8020", "#ff8020"), ("Dark Orange", "darkorange")],
)
def test_colours_may_be_spelt_either_way(tmp_path, written, meant):
    table = load(tmp_path, IN_COLOUR.replace("orange", written))
    assert (table.ball.colour, table.camera.in_colour) == (meant, True)
    update_table(tmp_path / "table.yaml", {"ball": {"colour": "#102030"}})
    assert load_table(tmp_path / "table.yaml").ball.colour == "#102030"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("orange", "#ff8020", 'line 3: YAML takes #ff8020 for a comment.*color: "#ff8020"'),
        ("perception: color", "marker_colour: #F80", "line 6: YAML takes #F80 for a comment"),
        ("orange", "oragne", "ball.colour: should be a CSS name.*not 'oragne'"),
        ("orange", "[255, 128, 32]", "ball.colour: should be a CSS name"),
        ("orange", "orange, colour: red", "ball.colour: given twice"),
        ("  perception: color\n", "", "add `perception: colour`"),
    ],
)
def test_a_mistake_in_a_colour_is_named(tmp_path, old, new, message, encoding):
    with pytest.raises(GoalieError, match=message):
        load(tmp_path, IN_COLOUR.replace(old, new).encode(encoding))
    assert load(tmp_path, f"{IN_COLOUR}# colour: #ff8020\n").ball.colour == "orange"
