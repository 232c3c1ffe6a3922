"""Making a learner take a set time for each step."""

import time

PREDICTING_SHARE = 0.8  # of a step's time


def padded(method, seconds):
    def slow(*arguments):
        end = time.perf_counter() + seconds
        answer = method(*arguments)
        while time.perf_counter() < end:
            pass
        return answer

    return slow


def slowed(learner, seconds):
    class Slowed(learner):
        predict = padded(learner.predict, PREDICTING_SHARE * seconds)
        update = padded(learner.update, (1 - PREDICTING_SHARE) * seconds)

    return Slowed
