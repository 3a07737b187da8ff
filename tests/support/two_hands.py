"""Scenes with two hands, and trackers that treat them as MediaPipe does."""

import numpy as np

from isyarat.producers.camera.signing_hand import SigningHand

SIZE = (640, 480)


def hand_at(x, y, palm=40):
    """Its middle knuckle is at that pixel. With a negative palm it hangs."""
    points = np.tile(np.array([x, y, 0], np.float32), (21, 1))
    points[0, 1] += palm
    points[[5, 17], 0] += (-palm / 4, palm / 4)
    return points / np.array([*SIZE, 1], np.float32)


def follow(scene):
    """Each frame is {name: hand}. Gives each frame's chosen name, and every look as (tracker, box, hand found)."""
    signing, held, looks, chosen = SigningHand(), [None, None], [], []

    def look(tracker, box):
        seen = [name for name, hand in hands.items() if not (box and _inside(hand[9, :2] * SIZE, box))]
        # One that holds a hand stays with it, and spends a look on finding that it has gone.
        held[tracker] = next((name for name in seen if held[tracker] in (None, name)), None)
        looks.append((tracker, box, hands.get(held[tracker])))
        return looks[-1][2]

    for hands in scene:
        found = signing.find(look, SIZE)
        chosen.append(next((name for name, hand in hands.items() if hand is found), None))
    return chosen, looks


def _inside(point, box):
    return box[0] <= point[0] <= box[2] and box[1] <= point[1] <= box[3]


def with_a_hanging_hand(cv2, folder, letter):
    """A real clip's pictures, made taller for the same signer's hand to hang at the bottom right from the start."""
    donor = _pictures(cv2, folder / "B.mp4")
    hanging = donor[len(donor) // 2][215:100:-1, 60:125]
    pictures = [np.pad(one, ((0, 100), (0, 0), (0, 0))) for one in _pictures(cv2, folder / f"{letter}.mp4")]
    for picture in pictures:
        picture[300:] = picture[5, 5]
        picture[280:395, 205:270] = hanging
    return pictures


def _pictures(cv2, video):
    capture, pictures = cv2.VideoCapture(str(video)), []
    while (picture := capture.read()[1]) is not None:
        pictures.append(picture)
    return pictures
