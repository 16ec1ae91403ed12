"""Timing commands against each other on a noisy machine."""

import os
import random
import select
import signal
import statistics
import subprocess
import time

from harness import ENVIRONMENT, command

TURN_SECONDS = 0.025


def start(words, variables, stdout=subprocess.DEVNULL, stdin=None):
    environment = {**ENVIRONMENT, "PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "0", **(variables or {})}
    return subprocess.Popen(command(words), env=environment, stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL)


def run(words, variables=None):
    """Seconds until the exit, the output, and the moment of the exit."""
    began = time.monotonic()
    process = start(words, variables, subprocess.PIPE)
    output = process.communicate()[0]
    end = time.monotonic()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return end - began, output, end


def paired(measure, base, pairs, combine=lambda a, b: a / b):
    """The median over pairs of measurements, which take turns at going first."""
    results = []
    for pair in range(pairs):
        before = base() if pair % 2 else None
        results.append(combine(measure(), before or base()))
    return statistics.median(results)


def ratios_on_request(base, others, rounds):
    """For each of the others, its ratio in a first round, and the median over the later ones.

    Each is words and variables, of a program that says when it is ready, and then answers a line with the seconds that
    it took.
    """
    processes = [start(*one, subprocess.PIPE, subprocess.PIPE) for one in (base, *others)]
    for process in processes:
        process.stdout.readline()

    def seconds(process):
        process.send_signal(signal.SIGCONT)
        os.write(process.stdin.fileno(), b"\n")
        answer = float(process.stdout.readline())
        process.send_signal(signal.SIGSTOP)  # or its idle OpenMP threads would spin on, in the next one's time
        return answer

    def one_round():
        """A fixed order would favour some places in it."""
        answers = {process: seconds(process) for process in random.sample(processes, len(processes))}
        return [answers[process] / answers[processes[0]] for process in processes[1:]]

    first, *later = (one_round() for _ in range(1 + rounds))
    for process in processes:
        process.send_signal(signal.SIGCONT)
        process.communicate()
    return first, [statistics.median(column) for column in zip(*later)]


class Runner:
    """Runs a command again and again, but only during its turns, and keeps the wall time of each run."""

    def __init__(self, words, variables):
        self.words, self.variables = words, variables
        self.process = None
        self.times = []

    def take_turn(self):
        began = time.monotonic()
        if self.process:
            os.kill(self.process.pid, signal.SIGCONT)  # send_signal would reap one that ended as it was stopped
        else:
            self.process, self.elapsed = start(self.words, self.variables), 0
            self.handle = os.pidfd_open(self.process.pid)
        if not select.select([self.handle], [], [], TURN_SECONDS)[0]:
            os.kill(self.process.pid, signal.SIGSTOP)
        change = os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        self.elapsed += time.monotonic() - began
        if change.si_code != os.CLD_STOPPED:
            self.finish()

    def finish(self):
        os.close(self.handle)
        if self.process.wait():
            raise subprocess.CalledProcessError(self.process.returncode, self.process.args)
        self.process = None
        self.times.append(self.elapsed)

    def abandon(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            os.close(self.handle)


def ratios(words, base, settings, pairs):
    """For each of the settings, the median ratio of its wall time to the base's.

    The runs of a round take short turns, so that each meets the same load from the machine's other
    users. One that ends early starts again, and counts with its mean.
    """
    rounds = []
    for _ in range(pairs):
        runners = [
            Runner(words, {**(variables or {}), "MEMPROF_OUT": f"turns{n}.pb"})
            for n, variables in enumerate([base, *settings])
        ]
        try:
            while not all(runner.times for runner in runners):
                for runner in runners:
                    runner.take_turn()
        finally:
            for runner in runners:
                runner.abandon()
        first, *others = (statistics.mean(runner.times) for runner in runners)
        rounds.append([seconds / first for seconds in others])
    return [statistics.median(column) for column in zip(*rounds)]
