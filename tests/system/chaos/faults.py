"""Every kind of fault. Each takes the trial, and leaves the system with all of its parts started again."""

import signal
import time
from contextlib import closing
from functools import partial

from isyarat.infra.bus.kafka.subscription import SESSION_TIMEOUT_S
from tests.support.harness import eventually
from tests.support.poison import POISON


def _worker(trial, pipeline):
    return trial.rng.choice(trial.cluster.processes(f"process {pipeline}"))


def kill_worker(pipeline, trial):
    """The other worker must take over unaided, and is timed."""
    role = trial.cluster.end(_worker(trial, pipeline))
    time.sleep(0.5)
    trial.takeovers.append(0.5 + trial.cluster.wait_until_acked(pipeline))
    trial.cluster.start(role)


def kill_all_workers(trial):
    for pipeline in ("market", "sign"):
        for worker in trial.cluster.processes(f"process {pipeline}"):
            trial.cluster.start(trial.cluster.end(worker))


def kill_role(role, trial):
    trial.cluster.start(trial.cluster.end(trial.cluster.processes(role)[0]))


def freeze_worker(pipeline, trial):
    worker = _worker(trial, pipeline)
    worker.send_signal(signal.SIGSTOP)
    time.sleep(SESSION_TIMEOUT_S + trial.rng.uniform(3, 5))
    worker.send_signal(signal.SIGCONT)


def worker_joins_and_leaves(pipeline, trial):
    trial.cluster.start(f"process {pipeline}")
    trial.cluster.wait_for_workers()
    time.sleep(trial.rng.uniform(0, 2))
    leaver = _worker(trial, pipeline)
    trial.cluster.end(leaver, patience_s=60)
    assert leaver.returncode == 0, f"a worker that was asked to leave exited with {leaver.returncode}"


def break_inference(pipeline, trial):
    worker = _worker(trial, pipeline)
    worker.send_signal(signal.SIGUSR1)
    eventually(lambda: worker.poll() is not None)
    assert worker.returncode == 1, f"a worker whose inference raised exited with {worker.returncode}"
    trial.cluster.start(trial.cluster.end(worker))


def restart_kafka(trial):
    for broker in trial.cluster.brokers:
        broker.process.kill()
    trial.cluster.restart(*trial.cluster.brokers)


def kill_leader(topic, trial):
    leader = trial.cluster.leader(topic)
    leader.process.kill()
    # The other two must carry on without it.
    eventually(lambda: trial.cluster.leader(topic) is not leader, every=0.5)
    time.sleep(3)
    trial.cluster.restart(leader)


def restart_redis(trial):
    """It comes back with what its last snapshot held, which may be nothing."""
    trial.cluster.redis.process.kill()
    time.sleep(trial.rng.uniform(0, 2))
    trial.cluster.restart(trial.cluster.redis)


def poison(trial):
    with closing(trial.cluster.bus.publisher()) as publisher:
        for topic, records in POISON.items():
            for value, _ in records:
                publisher.write(topic, b"poison", value)
        publisher.flush()


def repeat_and_reorder(trial):
    trial.load.disorder_until = time.monotonic() + 3


def camera_clock_jumps(trial):
    with trial.load.lock:
        for camera, jump_ms in zip(trial.rng.sample(trial.load.cameras, 2), (3_600_000, -20_000), strict=True):
            camera.shift_ms += jump_ms


def camera_restarts(trial):
    with trial.load.lock:
        trial.rng.choice(trial.load.cameras).restart()


def all_faults(other_roles, brokers):
    faults = [
        kill_all_workers,
        restart_kafka,
        restart_redis,
        poison,
        repeat_and_reorder,
        camera_clock_jumps,
        camera_restarts,
    ]
    for kind in (kill_worker, freeze_worker, worker_joins_and_leaves, break_inference):
        faults += [partial(kind, pipeline) for pipeline in ("market", "sign")]
    faults += [partial(kill_role, role) for role in other_roles]
    faults += [partial(kill_leader, topic) for topic in ("sentiment", "landmarks") if brokers > 1]
    return {_name(fault): fault for fault in faults}


def _name(fault):
    return f"{fault.func.__name__} {fault.args[0]}" if isinstance(fault, partial) else fault.__name__
