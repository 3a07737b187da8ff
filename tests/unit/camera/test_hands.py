from itertools import accumulate

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from isyarat.events import decode, encode, from_ms
from isyarat.hands import HandFrame, Packer, unpack

HAND = np.linspace(0, 1, 63, dtype=np.float32).reshape(21, 3)


def pack(frames):
    packer = Packer("desk", from_ms(0))
    records = [*(record for frame in frames for record in packer.add(frame)), packer.close()]
    return [decode("landmarks", encode(record)) for record in records]


@given(
    st.lists(st.tuples(st.sampled_from([1, 33, 100, 900]), st.booleans(), st.sampled_from([640, 480])), max_size=200)
)
def test_every_hand_arrives_once_in_order_and_unchanged(steps):
    times = accumulate(step for step, _, _ in steps)
    frames = [HandFrame(t, HAND * t if hand else None, w, 480) for t, (_, hand, w) in zip(times, steps, strict=True)]
    frames = [frame._replace(points=None if frame.points is None else frame.points % 1) for frame in frames]
    records = pack(frames)

    def hands(frames):
        return [(f.t_ms, f.points.tobytes(), f.width) for f in frames if f.points is not None]

    assert hands(frame for record in records for frame in unpack(record)) == hands(frames)
    assert len({record.id for record in records}) == len(records)
    assert [record.end for record in records] == [False] * (len(records) - 1) + [True]


def test_a_hand_gives_ten_records_a_second_and_an_empty_room_one():
    times = [round(n * 1000 / 30) for n in range(300)]
    busy, idle = (pack([HandFrame(t, points, 4, 3) for t in times])[:-1] for points in (HAND, None))
    assert (len(busy), len(idle)) == (100, 10)
    assert busy[5].fps == idle[5].fps == 30
