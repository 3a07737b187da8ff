from concurrent.futures import ThreadPoolExecutor

import pytest

from isyarat.cli import doctor
from isyarat.infra.bus.kafka.admin import ensure_topics
from tests.system.chaos.cluster import Cluster
from tests.system.chaos.trial import EVERY_OTHER_ROLE, Trial


@pytest.mark.timeout(600)
def test_nothing_is_lost_or_doubled(tmp_path):
    plan = [
        "poison",
        "kill_worker market",
        "repeat_and_reorder",
        "freeze_worker sign",
        "kill_role consume webhook",
        "restart_redis",
        "break_inference market",
        "camera_clock_jumps",
        "restart_kafka",
        "kill_role produce news",
        "worker_joins_and_leaves sign",
        "kill_worker sign",
    ]
    with Trial(tmp_path, seed=1, others=EVERY_OTHER_ROLE) as trial:
        assert trial.run(plan).problems == [], (tmp_path / "roles.log").read_text()


def test_the_check_fails_when_input_is_acked_early(tmp_path):
    with Trial(tmp_path, seed=1, ack_early=True) as trial:
        trial.run(["camera_restarts", "camera_restarts", "kill_all_workers"], settle_s=0)
        # Some seconds more, so that what is missing cannot just be late.
        trial.cluster.wait_until_acked("market")
        problems = trial.judge(settle_s=8)
    assert any("headlines sent are not in Redis" in problem for problem in problems)
    assert any("lost in the `signs` topic" in problem for problem in problems)


def test_clients_start_while_the_cluster_still_lists_a_dead_broker(tmp_path):
    with Cluster(tmp_path, brokers=3) as cluster, ThreadPoolExecutor(36) as pool:
        starts = [
            (lambda: ensure_topics(cluster.settings), None),
            (lambda: list(cluster.bus.read("alerts")), []),
            (lambda: [finding.fix for finding in doctor.broker(cluster.settings)], [None, None]),
        ]
        cluster.brokers[1].process.kill()
        # Each client picks a broker at random, so it takes many to be sure that some pick the dead one.
        for started, expected in [(pool.submit(start), expected) for start, expected in starts * 12]:
            assert started.result() == expected
