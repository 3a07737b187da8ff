"""J and Z, by the path of the fingertip that draws them. Lengths are in palms, and no rule knows left from right."""

from itertools import pairwise
from math import atan2, hypot, pi, radians

from isyarat.processors.sign.samples import INDEX, NO_FINGER, I, J, Z, reach_of
from isyarat.processors.sign.state import Point, Reading, Sample, Trail

_STEP = 0.15
_LONGEST_MS = 3_000
_QUICKEST_Z_MS = 300
_PAUSE_MS = 450
# A turning hand hides its finger from the tracker for a moment.
_HIDDEN_MS = 400
_STROKE = 0.35


def follow(reading: Reading, sample: Sample) -> int | None:
    """Extend the trail of a finger that stands out alone. Returns J or Z as soon as the trail makes one."""
    trail = reading.trail
    if trail and sample.finger == trail.finger:
        trail.seen_t = sample.t
    elif trail is None or sample.t - trail.seen_t > _HIDDEN_MS or (sample.finger and sample.steady):
        trail = reading.trail = None if sample.finger == NO_FINGER else Trail(sample.finger, sample.size, sample.t, [])
        if trail is None:
            return None
    reach_x, reach_y = reach_of(sample, trail.finger)
    x, y = sample.x + reach_x * sample.size, sample.y + reach_y * sample.size
    points = trail.points
    if points and hypot(x - points[-1].x, y - points[-1].y) < _STEP * trail.size:
        if sample.t - points[-1].t < _PAUSE_MS:
            return J if trail.finger != INDEX and sample.finger == trail.finger and _has_turned(trail) else None
        points.clear()
        trail.size = sample.size
    points.append(Point(sample.t, x, y, atan2(reach_x, -reach_y), sample.finger == trail.finger, sample.letter))
    while sample.t - points[0].t > _LONGEST_MS:
        del points[0]
    if len(points) < 3:
        return None
    if trail.finger == INDEX:
        return Z if _is_zigzag(trail) else None
    return J if _is_hook(trail) else None


def _descent(trail: Trail) -> list[Point]:
    """The trail since it was last at its top."""
    top = min(point.y for point in trail.points) + _STEP * trail.size
    return trail.points[max(index for index, point in enumerate(trail.points) if point.y <= top) :]


def _is_hook(trail: Trail) -> bool:
    """Down, then round to one side. Lowering the hand goes straight, and a bounce comes back the way that it went."""
    points = _descent(trail)
    if len(points) < 3 or not _shows_i(points):
        return False
    path = [((point.x - points[0].x) / trail.size, (point.y - points[0].y) / trail.size) for point in points]
    (before_x, before_y), (last_x, last_y) = path[-2:]
    depth = max(y for _, y in path)
    width = max(x for x, _ in path) - min(x for x, _ in path)
    enclosed = abs(sum(ax * by - ay * bx for (ax, ay), (bx, by) in pairwise(path))) / 2
    levelled = last_y - before_y < 0.5 * abs(last_x - before_x)
    lowest_alone = max((y for point, (_, y) in zip(points, path, strict=True) if point.alone), default=0)
    # At the foot of a J the finger points at the camera and is often lost. The hook must then be the fuller.
    least = 0.12 if lowest_alone > 0.5 * depth and _mostly_alone(points) else 0.35
    return 0.4 < depth < 4 and width > _STROKE and enclosed > least * max(depth, 1) and levelled and lowest_alone > 0.25


def _has_turned(trail: Trail) -> bool:
    """A J from the wrist alone: the little finger has swung from upright to one side, and come to rest there."""
    if len(trail.points) < 3:
        return False
    points = _descent(trail)
    first, last = points[0], points[-1]
    swing = abs((last.bearing - first.bearing + pi) % (2 * pi) - pi)
    sank = (last.y - first.y) / trail.size
    return swing > radians(60) and abs(first.bearing) < radians(60) and 0.5 < sank < 2.5 and _shows_i(points)


def _is_zigzag(trail: Trail) -> bool:
    """Across, back and down, and across again. A wagging finger stays on one line."""
    corners = _corners(trail.points, 0.3 * trail.size)
    if len(corners) < 4:
        return False
    start, upper, lower, end = corners[-4:]
    top, diagonal, bottom = abs(upper.x - start.x), abs(lower.x - upper.x), abs(end.x - lower.x)
    # Down is square to the first and last strokes, which keeps a Z a Z before a tilted camera.
    slope = (upper.y - start.y + end.y - lower.y) / (upper.x - start.x + end.x - lower.x)
    drop = (lower.y - upper.y - slope * (lower.x - upper.x)) / hypot(1, slope)
    return (
        min(top, diagonal, bottom) > _STROKE * trail.size
        and min(top, bottom) > 0.5 * diagonal
        and drop > max(0.3 * trail.size, 0.25 * diagonal)
        and abs(slope) < 1
        and end.t - start.t >= _QUICKEST_Z_MS
        and abs(upper.bearing) < radians(110)
        and _mostly_alone([point for point in trail.points if point.t >= start.t])
    )


def _corners(points: list[Point], slack: float) -> list[Point]:
    """The two ends of the trail, and the places between them where it reverses sideways by more than `slack`."""
    corners, heading = [points[0]], 0.0
    for point in points:
        step = point.x - corners[-1].x
        if step * heading > 0:
            corners[-1] = point
        elif abs(step) > slack:
            corners.append(point)
            heading = step
    return corners


def _shows_i(points: list[Point]) -> bool:
    """Y has the little finger out too."""
    return any(point.letter in (I, J) for point in points)


def _mostly_alone(points: list[Point]) -> bool:
    return 2 * sum(point.alone for point in points) > len(points)
