from importlib.util import find_spec

from isyarat.cli.main import COMMANDS
from isyarat.events import TOPIC_TYPES
from isyarat.settings import Settings
from isyarat.topology import DAY_MS, HOUR_MS, PIPELINES, ROLES, TOPICS, topic_layouts


def test_every_topic_has_its_events():
    assert TOPICS.keys() == TOPIC_TYPES.keys()


def test_a_pipeline_reads_each_topic_with_one_route():
    """A worker finds its routes by topic, so a second would hide the first."""
    assert all(len({route.reads for route in routes}) == len(routes) for routes in PIPELINES.values())


def test_every_role_is_a_command_and_a_module():
    assert ROLES.keys() <= set(COMMANDS)
    assert all(find_spec(role.module) for role in ROLES.values())


def test_released_topics_keep_their_partitions_and_retention():
    month, hours = 30 * DAY_MS, 8 * HOUR_MS
    released = {
        "headlines": (6, month, None),
        "sentiment": (1, month, None),
        "signals": (1, month, None),
        "alerts": (1, month, None),
        "landmarks": (6, hours // 2, None),
        "signs": (6, hours, None),
        "dead-letters": (1, hours, None),
        "state.score": (6, None, "headlines"),
        "state.market": (1, None, "sentiment"),
        "state.sign": (6, hours, "landmarks"),
    }
    assert released.items() <= topic_layouts(Settings()).items()
